#include "algorithms/svm/dual_problem.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "base/buffer.hpp"
#include "simd/svm.hpp"

namespace mlx::classic::svm {
namespace {

using simd::kGradientBlockSize;

using KeyIndexPair = std::pair<double, std::size_t>;

/// Retains the `count` lowest pairs. If any were removed, the last is the highest that remains.
void retain_lowest(std::vector<KeyIndexPair>& pairs, std::size_t count) {
  if (pairs.size() <= count) return;
  std::nth_element(pairs.begin(), pairs.begin() + std::ptrdiff_t(count) - 1, pairs.end());
  pairs.resize(count);
}

/// The `count` variables with the lowest finite get_key(t), in ascending order. It searches only
/// the blocks with the lowest get_block_min(block). Up to `n_excluded` of those minima may come
/// from variables that are excluded by an infinite key.
template <class GetBlockMin, class GetKey>
std::vector<KeyIndexPair> find_lowest_keys(std::size_t n_variables, std::size_t count,
                                           std::size_t n_excluded, const GetBlockMin& get_block_min,
                                           const GetKey& get_key) {
  std::vector<KeyIndexPair> blocks(base::ceil_div(n_variables, kGradientBlockSize));
  for (std::size_t b = 0; b < blocks.size(); ++b) blocks[b] = {get_block_min(b), b};
  const bool skips_blocks = blocks.size() > count + n_excluded;
  retain_lowest(blocks, count + n_excluded);
  const double threshold = std::min(skips_blocks ? blocks.back().first : base::kInfinity,
                                    std::numeric_limits<double>::max());
  std::vector<KeyIndexPair> candidates;
  for (const KeyIndexPair& block : blocks) {
    double keys[kGradientBlockSize];
    std::size_t indices[kGradientBlockSize], n_candidates = 0;
    const std::size_t begin = block.second * kGradientBlockSize;
    const std::size_t end = std::min(n_variables, begin + kGradientBlockSize);
    for (std::size_t t = begin; t < end; ++t) {
      keys[n_candidates] = get_key(t);
      indices[n_candidates] = t;
      n_candidates += static_cast<std::size_t>(keys[n_candidates] <= threshold);
    }
    for (std::size_t i = 0; i < n_candidates; ++i) candidates.emplace_back(keys[i], indices[i]);
  }
  retain_lowest(candidates, count);
  std::sort(candidates.begin(), candidates.end());
  return candidates;
}

}  // namespace

void DualProblem::add_variable(std::size_t row, double signed_bound) {
  rows.push_back(row);
  lower.push_back(std::min(signed_bound, 0.0));
  upper.push_back(std::max(signed_bound, 0.0));
  beta.push_back(0);
  gradient.push_back(std::copysign(1.0, signed_bound));
}

DualProblem DualProblem::extract_subproblem(const std::vector<std::size_t>& indices) const {
  const auto gather = [&](const auto& values) {
    std::decay_t<decltype(values)> selected(indices.size());
    for (std::size_t i = 0; i < selected.size(); ++i) selected[i] = values[indices[i]];
    return selected;
  };
  return {gather(rows), gather(lower), gather(upper), gather(beta), gather(gradient)};
}

void DualProblem::merge_subproblem(const std::vector<std::size_t>& indices,
                                   const DualProblem& subproblem) {
  for (std::size_t i = 0; i < indices.size(); ++i) {
    beta[indices[i]] = subproblem.beta[i];
    gradient[indices[i]] = subproblem.gradient[i];
  }
}

GradientExtremes DualProblem::compute_gradient_extremes() const {
  const std::size_t n_blocks = base::ceil_div(size(), kGradientBlockSize);
  const std::size_t n_full_blocks = size() / kGradientBlockSize;
  GradientExtremes extremes;
  extremes.block_max.assign(n_blocks, -base::kInfinity);
  extremes.block_min.assign(n_blocks, base::kInfinity);
  double *block_max = extremes.block_max.data(), *block_min = extremes.block_min.data();
  simd::get_working_set_kernels().compute_gradient_extremes(n_full_blocks, lower.data(),
                                                            upper.data(), beta.data(),
                                                            gradient.data(), block_max, block_min);
  for (std::size_t t = n_full_blocks * kGradientBlockSize; t < size(); ++t) {
    if (can_increase(t)) block_max[n_full_blocks] = std::max(block_max[n_full_blocks], gradient[t]);
    if (can_decrease(t)) block_min[n_full_blocks] = std::min(block_min[n_full_blocks], gradient[t]);
  }
  for (std::size_t b = 0; b < n_blocks; ++b) {
    extremes.max = std::max(extremes.max, block_max[b]);
    extremes.min = std::min(extremes.min, block_min[b]);
  }
  return extremes;
}

double DualProblem::compute_intercept() const {
  double gradient_sum = 0, n_free = 0;
  for (std::size_t t = 0; t < size(); ++t) {
    if (!is_free(t)) continue;
    gradient_sum += gradient[t];
    ++n_free;
  }
  if (n_free > 0) return gradient_sum / n_free;
  const GradientExtremes extremes = compute_gradient_extremes();
  return (extremes.max + extremes.min) / 2;
}

std::vector<std::size_t> DualProblem::select_working_set(
    parallel::Executor& executor, const GradientExtremes& extremes,
    const std::vector<std::size_t>& previous_set, std::size_t max_size) const {
  std::vector<std::size_t> working_set;
  std::vector<char> is_selected(size());
  const auto select_variable = [&](std::size_t t) {
    if (std::exchange(is_selected[t], 1) == 0) working_set.push_back(t);
  };
  // Retain the most recently added variables, which are last.
  for (auto t = previous_set.rbegin();
       t != previous_set.rend() && working_set.size() < max_size / 2; ++t) {
    if (is_free(*t)) select_variable(*t);
  }
  std::reverse(working_set.begin(), working_set.end());

  // Direction 0 has the variables that should increase, and direction 1 those that should decrease.
  const std::size_t count_per_direction = (max_size - working_set.size()) / 2;
  // A lookup table, since a branch on whether a variable is at its bound is unpredictable.
  constexpr double kKeyOffsets[] = {base::kInfinity, 0};
  std::vector<KeyIndexPair> violators[2];
  executor.parallel_for(
      parallel::ChunkSchedule(/*iteration_count=*/2, /*iteration_ns=*/5e3 + 0.5 * double(size()),
                              /*max_grain=*/1),
      [&](std::size_t direction) {
        const double* block_extremes =
            (direction == 0 ? extremes.block_max : extremes.block_min).data();
        const double* bounds = (direction == 0 ? upper : lower).data();
        const double sign = direction == 0 ? -1 : 1;
        violators[direction] = find_lowest_keys(
            size(), count_per_direction, working_set.size(),
            [&](std::size_t b) { return sign * block_extremes[b]; },
            [&](std::size_t t) {
              const bool can_move = sign * (beta[t] - bounds[t]) > 0;
              return kKeyOffsets[int(can_move) > is_selected[t] ? 1 : 0] + sign * gradient[t];
            });
      });
  for (const std::vector<KeyIndexPair>& pairs : violators) {
    for (const auto& [key, t] : pairs) select_variable(t);
  }
  return working_set;
}

}  // namespace mlx::classic::svm
