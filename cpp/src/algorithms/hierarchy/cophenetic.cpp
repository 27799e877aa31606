// The cophenetic correlation: Pearson's r, over all pairs of leaves, between their distance and the
// height of their lowest common ancestor (their cophenetic distance).
//
// Both variables are scaled by a large value and shifted by a typical one before they are summed,
// which avoids overflow and cancellation.
#include <algorithm>
#include <cmath>

#include "base/checks.hpp"
#include "distance/pairwise_distance_provider.hpp"
#include "graph/merges.hpp"
#include "index/training_data.hpp"
#include "mlx/classic/dendrogram.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

using distance::PairwiseDistanceProvider;

/// The cophenetic distances in linear memory. The lowest common ancestor of the leaves at positions
/// i < j of `leaf_order` is the maximum of boundary_merges[i + 1], ..., boundary_merges[j].
struct CopheneticDistances {
  CopheneticDistances(const Dendrogram& dendrogram, double max_height, double n_pairs)
      : leaf_order(dendrogram.n_leaves()),
        boundary_merges(dendrogram.n_leaves()),
        centered_heights(dendrogram.heights.size()) {
    const base::Buffer<std::size_t> sizes = graph::compute_subtree_sizes(dendrogram);
    const base::Buffer<std::size_t> offsets = graph::compute_leaf_offsets(dendrogram);
    const std::size_t n_merges = dendrogram.heights.size();
    // For each merge, the fraction of all pairs whose lowest common ancestor it is.
    std::vector<double> pair_fractions(n_merges);
    double mean = 0;
    for (std::size_t i = 0; i < n_merges; ++i) {
      const std::size_t left = dendrogram.children[2 * i], right = dendrogram.children[2 * i + 1];
      boundary_merges[offsets[right]] = i;
      pair_fractions[i] = double(sizes[left]) * double(sizes[right]) / n_pairs;
      mean += pair_fractions[i] * dendrogram.heights[i] / max_height;
    }
    for (std::size_t i = 0; i < n_merges; ++i) {
      centered_heights[i] = dendrogram.heights[i] / max_height - mean;
      variance += pair_fractions[i] * centered_heights[i] * centered_heights[i];
    }
    for (std::size_t leaf = 0; leaf < leaf_order.size(); ++leaf) leaf_order[offsets[leaf]] = leaf;
  }

  std::vector<std::size_t> leaf_order;
  /// Entry j is the lowest common ancestor of the leaves at positions j - 1 and j.
  std::vector<std::size_t> boundary_merges;
  /// For each merge, height / max_height minus its mean over all pairs.
  std::vector<double> centered_heights;
  /// The variance of that value over all pairs.
  double variance = 0;
};

/// Sums over pairs of leaves of d, d^2 and d * h, for their distance d and centered height h.
struct CorrelationSums {
  double distances = 0, squares = 0, products = 0;

  void operator+=(const CorrelationSums& other) {
    distances += other.distances;
    squares += other.squares;
    products += other.products;
  }
};

CorrelationSums sum_over_leaf_pairs(parallel::Executor& executor,
                                    const PairwiseDistanceProvider& pairwise_distances,
                                    const CopheneticDistances& cophenetic) {
  constexpr std::size_t kBlockRows = PairwiseDistanceProvider::kBlockRows;
  const std::size_t n = pairwise_distances.size();
  const std::vector<std::size_t>& leaves = cophenetic.leaf_order;
  const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances, leaves);

  // The first leaf's distances provide the scale and the shift.
  base::Buffer<double> first_row_buffer;
  const double* first_row = pairwise_distances.compute_block({leaves.data(), 1}, targets,
                                                             /*begin=*/0, n, first_row_buffer)[0];
  // The minimum of 1e-300 keeps 1 / scale finite.
  const double scale = std::max(*std::max_element(first_row, first_row + n), 1e-300);
  double shift = 0;
  for (std::size_t j = 1; j < n; ++j) shift += first_row[j] / scale / double(n - 1);

  const parallel::ChunkSchedule schedule(
      base::ceil_div(n, kBlockRows), kBlockRows * double(n) * pairwise_distances.estimate_pair_ns(),
      /*max_grain=*/1);
  std::vector<CorrelationSums> task_sums(schedule.n_chunks());
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const std::size_t row_begin = task.index * kBlockRows;
    const std::size_t n_rows = std::min(kBlockRows, n - row_begin);
    // The targets are packed in panels, so a block starts at a multiple of kMaxLanes.
    const std::size_t aligned_begin = row_begin / simd::kMaxLanes * simd::kMaxLanes;
    // For each row, its lowest common ancestor with the last column so far.
    std::size_t ancestors[kBlockRows] = {};
    pairwise_distances.for_each_block(
        {&leaves[row_begin], n_rows}, targets, aligned_begin, n, scratch[task],
        [&](std::size_t i, std::size_t begin, const double* distances, std::size_t count) {
          CorrelationSums sums;
          std::size_t ancestor = ancestors[i];
          for (std::size_t j = std::max(begin, row_begin + i + 1); j < begin + count; ++j) {
            ancestor = std::max(ancestor, cophenetic.boundary_merges[j]);
            const double d = distances[j - begin] * (1 / scale) - shift;
            sums += {d, d * d, d * cophenetic.centered_heights[ancestor]};
          }
          ancestors[i] = ancestor;
          task_sums[task.index] += sums;
          if (i == 0) executor.check_cancellation(task);
        });
  });
  CorrelationSums totals;
  for (const CorrelationSums& sums : task_sums) totals += sums;
  return totals;
}

double compute_cophenetic_correlation(parallel::Executor& executor, const Dendrogram& dendrogram,
                                      const PairwiseDistanceProvider& pairwise_distances) {
  const std::size_t n = dendrogram.n_leaves();
  base::check_argument(pairwise_distances.size() == n, "X must have n_leaves=", n, " samples, got ",
                       pairwise_distances.size());
  graph::check_fully_resolved(dendrogram, "the cophenetic correlation");
  const double max_height = graph::compute_max_height(dendrogram);
  base::check_argument(
      std::any_of(dendrogram.heights.begin(), dendrogram.heights.end(),
                  [&](double height) { return height < max_height; }),
      "the cophenetic correlation is undefined, since all merge heights are equal");

  const double n_pairs = double(n) * double(n - 1) / 2;
  const CopheneticDistances cophenetic(dendrogram, max_height, n_pairs);
  const CorrelationSums sums = sum_over_leaf_pairs(executor, pairwise_distances, cophenetic);
  const double mean = sums.distances / n_pairs, variance = sums.squares / n_pairs - mean * mean;
  // The distances are scaled to about 1, so a standard deviation below 1e-14 is rounding error.
  base::check_argument(variance > 1e-28 && std::isfinite(variance),
                       "the cophenetic correlation is undefined, since all distances are equal");
  return std::clamp(sums.products / n_pairs / std::sqrt(variance * cophenetic.variance), -1.0, 1.0);
}

}  // namespace

double Dendrogram::cophenetic_correlation(const MatrixView& x, const Distance& distance,
                                          const Execution& execution) const {
  parallel::Executor executor(execution);
  const distance::MetricSpace space(executor,
                                    index::borrow_training_data(executor, x, distance).distance, x);
  return compute_cophenetic_correlation(
      executor, *this, PairwiseDistanceProvider(executor, distance::MetricRows(x, space)));
}

double Dendrogram::cophenetic_correlation(Span<double> condensed,
                                          const Execution& execution) const {
  parallel::Executor executor(execution);
  return compute_cophenetic_correlation(executor, *this,
                                        PairwiseDistanceProvider(executor, condensed));
}

}  // namespace mlx::classic
