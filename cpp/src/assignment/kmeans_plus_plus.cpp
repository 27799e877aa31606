#include "assignment/kmeans_plus_plus.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>

#include "assignment/center_distances.hpp"
#include "simd/quantization.hpp"
#include "simd/types.hpp"

namespace mlx::classic::assignment {
namespace {

/// Returns the first index in [begin, end) at which the cumulative sum of get_mass(i) exceeds
/// `target`, and subtracts the preceding masses from `target`. If rounding leaves no such index,
/// returns the last one of positive mass.
template <class GetMass>
std::size_t search_cumulative_sum(std::size_t begin, std::size_t end, double& target,
                                  const GetMass& get_mass) {
  std::size_t last_positive = begin;
  for (std::size_t i = begin; i < end; ++i) {
    const double mass = get_mass(i);
    if (target < mass) return i;
    target -= mass;
    last_positive = mass > 0 ? i : last_positive;
  }
  target = base::kInfinity;
  return last_positive;
}

/// Maintains each row's exact cost. Quantized distances find the rows whose cost a trial may
/// reduce, and usually identify the best trial, so only that trial needs exact distances.
class SeedingState {
 public:
  /// Until the first center is added, all costs are 1.
  SeedingState(parallel::Executor& executor, const distance::QuantizedMatrix& quantized,
               const data::SampleWeights& weights)
      : executor_(executor),
        quantized_(quantized),
        rows_(quantized.rows()),
        weights_(weights),
        // A dense chunk has about 65536 coordinates. Its size must fit CandidateMatch's uint16.
        schedule_(rows_.make_schedule(
            /*work_ns=*/2,
            std::clamp<std::size_t>(rows_.is_sparse() ? 512 : 65536 / rows_.n_dims(), 48, 1024))),
        costs_(rows_.size(), 1.0),
        search_radii_(rows_.size() + simd::kMaxLanes, 0.0F),
        chunk_potentials_(schedule_.n_chunks()),
        chunk_matches_(schedule_.n_chunks()),
        scratch_(executor) {
    executor_.for_each_chunk(schedule_,
                             [&](const parallel::Chunk& chunk) { update_potential(chunk); });
  }

  double compute_potential() const {
    return std::accumulate(chunk_potentials_.begin(), chunk_potentials_.end(), 0.0);
  }

  /// Draws a row in proportion to its weighted cost.
  std::size_t sample_row(base::Random& random) const {
    double target = random.uniform() * compute_potential();
    const std::size_t chunk = search_cumulative_sum(
        0, chunk_potentials_.size(), target, [&](std::size_t i) { return chunk_potentials_[i]; });
    const std::size_t begin = chunk * schedule_.grain;
    return search_cumulative_sum(begin, std::min(rows_.size(), begin + schedule_.grain), target,
                                 [&](std::size_t row) { return get_weighted_cost(row); });
  }

  void add_first_center(std::size_t center_row) {
    const data::DenseMatrix center = rows_.to_dense(data::IndexView::range(center_row, 1));
    CenterDistances distances(executor_, rows_, center);
    executor_.for_each_chunk(schedule_, [&](const parallel::Chunk& chunk) {
      const auto get_label = [](std::size_t) { return 0; };
      distances.compute_distances(chunk, /*selection=*/chunk, get_label, &costs_[chunk.begin]);
      for (std::size_t row = chunk.begin; row < chunk.end; ++row) set_cost(row, costs_[row]);
      update_potential(chunk);
    });
  }

  /// Adds the best of `trial_rows` as a center, and returns it.
  std::size_t add_best_trial(const std::vector<std::size_t>& trial_rows) {
    const data::DenseMatrix trials = rows_.to_dense(trial_rows);
    CenterDistances distances(executor_, rows_, trials);
    const std::size_t best = select_best_trial(distances, compute_gain_bounds(trials));
    executor_.for_each_chunk(schedule_, [&](const parallel::Chunk& chunk) {
      for_each_new_cost(chunk, distances, best,
                        [&](std::size_t row, double cost) { set_cost(row, cost); });
      update_potential(chunk);
    });
    return trial_rows[best];
  }

 private:
  /// A row whose cost `trial` may reduce.
  struct CandidateMatch {
    std::uint16_t index_in_chunk, trial;
  };

  /// Bounds on a trial's gain: the decrease of the potential if it is chosen.
  struct GainBounds {
    double lower = 0, upper = 0;
  };

  struct Scratch {
    distance::CodeReader code_reader;
    base::Buffer<simd::CandidatePair> pairs;
    base::Buffer<std::size_t> row_indices;
    base::Buffer<double> distances;
  };

  double get_weighted_cost(std::size_t row) const { return weights_.scaled(row) * costs_[row]; }

  void set_cost(std::size_t row, double cost) {
    costs_[row] = cost;
    search_radii_[row] = quantized_.quantizer().reduced_to_upper_bound(cost);
  }

  void update_potential(const parallel::Chunk& chunk) {
    double sums[4] = {};
    std::size_t row = chunk.begin;
    for (; row + 4 <= chunk.end; row += 4) {
      for (std::size_t i = 0; i < 4; ++i) sums[i] += get_weighted_cost(row + i);
    }
    for (; row < chunk.end; ++row) sums[0] += get_weighted_cost(row);
    chunk_potentials_[chunk.index] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// The equivalent of the kernel find_candidates_within for sparse rows.
  std::size_t find_sparse_candidates(const distance::SparseCenters& trials, std::size_t n_trials,
                                     const parallel::Chunk& chunk,
                                     simd::CandidatePair* pairs) const {
    const distance::ScalarQuantizer& quantizer = quantized_.quantizer();
    std::size_t n_pairs = 0;
    trials.for_each_row(chunk, [&](std::size_t row, auto& scanner) {
      for (std::uint32_t trial = 0; trial < n_trials; ++trial) {
        const double estimate = scanner.estimate_distance(trial);
        const double error = scanner.get_error_bound(trial);
        const double lower = std::max(estimate - error, 0.0);
        if (lower > costs_[row]) continue;
        // The factor cancels the upward rounding, which makes the first value a lower bound.
        pairs[n_pairs++] = {std::uint32_t(row - chunk.begin), trial,
                            quantizer.reduced_to_upper_bound(lower) * (1 - 0x1p-19F),
                            quantizer.reduced_to_upper_bound(estimate + error)};
      }
    });
    return n_pairs;
  }

  /// Bounds the gains of all trials in one pass over the rows, and fills chunk_matches_.
  std::vector<GainBounds> compute_gain_bounds(const data::DenseMatrix& trials) {
    const distance::ScalarQuantizer& quantizer = quantized_.quantizer();
    const std::size_t n_trials = trials.rows();
    std::optional<distance::SparseCenters> sparse_trials;
    if (rows_.is_sparse()) sparse_trials.emplace(executor_, rows_, trials);
    distance::QuantizedPanels panels(quantizer, sparse_trials ? 0 : n_trials);
    if (!sparse_trials) panels.encode_points(0, trials.get_row_pointers().data(), n_trials);

    std::vector<GainBounds> chunk_gains(schedule_.n_chunks() * n_trials);
    executor_.for_each_chunk(schedule_, [&](const parallel::Chunk& chunk) {
      Scratch& scratch = scratch_[chunk];
      simd::CandidatePair* pairs = base::ensure_capacity(scratch.pairs, chunk.size() * n_trials);
      const std::size_t n_pairs =
          sparse_trials ? find_sparse_candidates(*sparse_trials, n_trials, chunk, pairs)
                        : simd::get_quantization_kernels().find_candidates_within(
                              quantizer.params(), scratch.code_reader.read(quantized_, chunk),
                              &search_radii_[chunk.begin], chunk.size(), panels.view(), pairs);
      base::Buffer<CandidateMatch>& matches = chunk_matches_[chunk.index];
      matches.resize(n_pairs);
      std::vector<GainBounds> gains(n_trials);
      for (std::size_t i = 0; i < n_pairs; ++i) {
        const simd::CandidatePair pair = pairs[i];
        const std::size_t row = chunk.begin + pair.row;
        const double weight = weights_.scaled(row), cost = costs_[row];
        const double max_distance = quantizer.bound_to_reduced(pair.upper);
        const double min_distance = quantizer.bound_to_reduced(std::max(pair.lower, 0.0F));
        gains[pair.point].lower += weight * (cost - std::min(cost, max_distance));
        gains[pair.point].upper += weight * (cost - std::min(cost, min_distance));
        matches[i] = {std::uint16_t(pair.row), std::uint16_t(pair.point)};
      }
      std::copy(gains.begin(), gains.end(), &chunk_gains[chunk.index * n_trials]);
    });
    // The factors cover the rounding error of the sums.
    std::vector<GainBounds> gains(n_trials);
    for (std::size_t i = 0; i < chunk_gains.size(); ++i) {
      gains[i % n_trials].lower += chunk_gains[i].lower * (1 - 0x1p-26);
      gains[i % n_trials].upper += chunk_gains[i].upper * (1 + 0x1p-26);
    }
    return gains;
  }

  /// Computes exact gains only if the bounds leave several trials that could be the best.
  std::size_t select_best_trial(CenterDistances& distances, const std::vector<GainBounds>& gains) {
    double threshold = 0;
    for (const GainBounds& gain : gains) threshold = std::max(threshold, gain.lower);
    std::vector<std::size_t> remaining_trials;
    for (std::size_t trial = 0; trial < gains.size(); ++trial) {
      if (gains[trial].upper >= threshold) remaining_trials.push_back(trial);
    }
    std::size_t best = remaining_trials[0];
    if (remaining_trials.size() == 1) return best;
    double best_gain = 0;
    for (const std::size_t trial : remaining_trials) {
      const double gain = executor_.parallel_sum(schedule_, [&](const parallel::Chunk& chunk) {
        double sum = 0;
        for_each_new_cost(chunk, distances, trial, [&](std::size_t row, double cost) {
          sum += weights_.scaled(row) * (costs_[row] - cost);
        });
        return sum;
      });
      if (gain > best_gain) {
        best_gain = gain;
        best = trial;
      }
    }
    return best;
  }

  /// Calls visit(row, its cost if `trial` is chosen) for the matches of `trial`, by ascending row.
  template <class Visit>
  void for_each_new_cost(const parallel::Chunk& chunk, CenterDistances& distances,
                         std::size_t trial, const Visit& visit) {
    Scratch& scratch = scratch_[chunk];
    std::size_t* rows = base::ensure_capacity(scratch.row_indices, chunk.size() + 1);
    std::size_t count = 0;
    for (const CandidateMatch match : chunk_matches_[chunk.index]) {
      rows[count] = chunk.begin + match.index_in_chunk;
      count += std::size_t(match.trial == trial);
    }
    double* trial_distances = base::ensure_capacity(scratch.distances, count);
    const auto get_label = [&](std::size_t) { return trial; };
    distances.compute_distances(chunk, {rows, count}, get_label, trial_distances);
    for (std::size_t i = 0; i < count; ++i)
      visit(rows[i], std::min(trial_distances[i], costs_[rows[i]]));
  }

  parallel::Executor& executor_;
  const distance::QuantizedMatrix& quantized_;
  const distance::MetricRows& rows_;
  const data::SampleWeights& weights_;
  parallel::ChunkSchedule schedule_;
  base::Buffer<double> costs_;
  /// Upper bounds on costs_, in the quantizer's units.
  base::Buffer<float> search_radii_;
  std::vector<double> chunk_potentials_;
  std::vector<base::Buffer<CandidateMatch>> chunk_matches_;
  parallel::PerWorker<Scratch> scratch_;
};

}  // namespace

std::vector<std::size_t> init_kmeans_plus_plus(parallel::Executor& executor,
                                               const distance::QuantizedMatrix& quantized,
                                               const data::SampleWeights& weights,
                                               std::size_t n_clusters, base::Random random) {
  SeedingState state(executor, quantized, weights);
  std::vector<std::size_t> center_rows{state.sample_row(random)};
  state.add_first_center(center_rows[0]);
  std::vector<std::size_t> trial_rows(2 + std::size_t(std::log(double(n_clusters))));
  while (center_rows.size() < n_clusters && state.compute_potential() > 0) {
    for (std::size_t& row : trial_rows) row = state.sample_row(random);
    center_rows.push_back(state.add_best_trial(trial_rows));
    executor.report_progress("seeding", center_rows.size(), n_clusters);
  }
  center_rows.resize(n_clusters, center_rows[0]);
  return center_rows;
}

}  // namespace mlx::classic::assignment
