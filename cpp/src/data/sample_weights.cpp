#include "data/sample_weights.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"

namespace mlx::classic::data {

SampleWeights::SampleWeights(Span<double> values, std::size_t n_samples)
    : values_(values), n_samples_(n_samples), total_(double(n_samples)), n_positive_(n_samples) {
  if (values.empty()) return;
  check_sample_count("sample_weight", values.size(), n_samples);
  total_ = 0;
  n_positive_ = 0;
  min_positive_ = base::kInfinity;
  double max_weight = 0;
  for (std::size_t row = 0; row < n_samples; ++row) {
    const double weight = values[row];
    base::check_argument(weight >= 0 && std::isfinite(weight),
                         "sample_weight must be finite and not negative, got ", weight, " at row ",
                         row);
    if (weight == 0) continue;
    total_ += weight;
    ++n_positive_;
    min_positive_ = std::min(min_positive_, weight);
    if (weight > max_weight) {
      max_weight = weight;
      max_weight_row_ = row;
    }
  }
  base::check_argument(total_ > 0,
                       "sample_weight must contain at least one non-zero weight, got all zeros");
  base::check_argument(std::isnormal(max_weight) && std::isfinite(total_), "sample_weight sums to ",
                       total_, ", which is outside the normal range of float64; rescale it");
  scale_ = std::ldexp(1.0, -std::ilogb(max_weight));
}

std::vector<std::size_t> SampleWeights::find_positive_rows() const {
  std::vector<std::size_t> row_indices;
  row_indices.reserve(n_positive_);
  for (std::size_t row = 0; row < n_samples_; ++row) {
    if ((*this)[row] > 0) row_indices.push_back(row);
  }
  return row_indices;
}

bool SampleWeights::are_small_integers() const {
  // Repetition may produce 8 rows per sample of positive weight, plus a fixed 65536.
  return total_ <= 65536 + 8 * double(n_positive_) &&
         std::all_of(values_.begin(), values_.end(),
                     [](double weight) { return weight == std::floor(weight); });
}

double unscale_inertia(double scaled_inertia, const SampleWeights& weights) {
  const double inertia = scaled_inertia / weights.scale();
  base::check_argument(std::isfinite(inertia),
                       "the inertia is too large for float64; rescale X or sample_weight");
  return inertia;
}

WeightedSampler::WeightedSampler(const SampleWeights& weights) : n_samples_(weights.size()) {
  if (!weights.has_values()) return;
  cumulative_weights_.reserve(n_samples_);
  double total = 0;
  for (std::size_t row = 0; row < n_samples_; ++row) {
    total += weights.scaled(row);
    cumulative_weights_.push_back(total);
  }
}

std::vector<std::size_t> WeightedSampler::sample(std::size_t count, base::Random& random) const {
  std::vector<std::size_t> row_indices(count);
  const auto begin = cumulative_weights_.begin(), end = cumulative_weights_.end();
  for (std::size_t& row : row_indices) {
    if (cumulative_weights_.empty()) {
      row = random.uniform_index(n_samples_);
    } else {
      row = std::upper_bound(begin, end, random.uniform() * cumulative_weights_.back()) - begin;
    }
  }
  return row_indices;
}

std::vector<std::size_t> sample_without_replacement(const SampleWeights& weights, std::size_t count,
                                                    base::Random& random) {
  // Each row draws a key from an exponential distribution whose rate is its weight. The reservoir
  // is a max-heap of the `count` lowest (key, row) pairs.
  std::priority_queue<std::pair<double, std::size_t>> reservoir;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] == 0) continue;
    const double rate = weights.scaled(row);
    const double u = random.uniform();
    // -log(1 - u) >= u, so most rows are rejected without computing the logarithm.
    if (reservoir.size() == count && u >= reservoir.top().first * rate) continue;
    reservoir.emplace(-std::log1p(-u) / rate, row);
    if (reservoir.size() > count) reservoir.pop();
  }
  std::vector<std::size_t> row_indices(count);
  const std::size_t n_distinct = reservoir.size();
  for (; !reservoir.empty(); reservoir.pop())
    row_indices[reservoir.size() - 1] = reservoir.top().second;
  for (std::size_t i = n_distinct; i < count; ++i) row_indices[i] = row_indices[i - n_distinct];
  return row_indices;
}

}  // namespace mlx::classic::data
