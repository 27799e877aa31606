#include "algorithms/hierarchy/condensed_matrix.hpp"

#include "base/system_limits.hpp"

namespace mlx::classic::hierarchy {
namespace {

/// Reduces first[j] and second[j] into first[j]. In a mean, second[j] has the coefficient
/// get_fraction(j).
template <class GetFraction>
void reduce_distances(DistanceReduction reduction, double* first, const double* second,
                      std::size_t count, const GetFraction& get_fraction) {
  if (reduction == DistanceReduction::max) {
    for (std::size_t j = 0; j < count; ++j) first[j] = std::max(first[j], second[j]);
  } else {
    for (std::size_t j = 0; j < count; ++j) first[j] += get_fraction(j) * (second[j] - first[j]);
  }
}

}  // namespace

CondensedMatrix::CondensedMatrix(std::size_t n, double extra_bytes) {
  check_fits_in_memory(n, extra_bytes);
  values_.resize(n * (n - 1) / 2);
}

void CondensedMatrix::check_fits_in_memory(std::size_t n, double extra_bytes) {
  base::check_memory_limit(double(n) * double(n - 1) / 2 * sizeof(double) + extra_bytes,
                           "the distance matrix of this linkage",
                           "use single, ward, centroid or median linkage, which need no matrix");
}

void fill_cluster_distances(parallel::Executor& executor,
                            const distance::PairwiseDistanceProvider& pairwise_distances,
                            const InitialClusters& clusters, DistanceReduction reduction,
                            CondensedMatrix& matrix) {
  using distance::PairwiseDistanceProvider;
  constexpr std::size_t kBlockRows = PairwiseDistanceProvider::kBlockRows;
  constexpr std::size_t kBlockColumns = PairwiseDistanceProvider::kBlockTargets;
  const std::size_t n = clusters.first_points.size(), n_two_point = clusters.second_points.size();
  const PairwiseDistanceProvider::PackedTargets first_targets(pairwise_distances,
                                                              clusters.first_points);
  const PairwiseDistanceProvider::PackedTargets second_targets(pairwise_distances,
                                                               clusters.second_points);
  struct Scratch {
    base::Buffer<double> to_first, to_second;
  };
  parallel::PerWorker<Scratch> scratch(executor);

  const parallel::ChunkSchedule schedule(
      base::ceil_div(n, kBlockRows),
      kBlockRows * double(n) * pairwise_distances.estimate_pair_ns() / 2, /*max_grain=*/1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const std::size_t row_begin = task.index * kBlockRows;
    const std::size_t row_end = std::min(n, row_begin + kBlockRows), n_rows = row_end - row_begin;
    // The first points of these rows, followed by their second points.
    std::size_t points[2 * kBlockRows], n_points = 0;
    for (std::size_t i = row_begin; i < row_end; ++i) points[n_points++] = clusters.first_points[i];
    for (std::size_t i = row_begin; i < std::min(row_end, n_two_point); ++i)
      points[n_points++] = clusters.second_points[i];

    for (std::size_t begin = 0; begin + 1 < row_end; begin += kBlockColumns) {
      const std::size_t end = std::min(begin + kBlockColumns, row_end - 1);
      const PairwiseDistanceProvider::DistanceBlock block = pairwise_distances.compute_block(
          {points, n_points}, first_targets, begin, end, scratch[task].to_first);
      // Reduce over the two points of each column, and then over those of each row.
      if (const std::size_t two_point_end = std::min(end, n_two_point); begin < two_point_end) {
        const PairwiseDistanceProvider::DistanceBlock second_block =
            pairwise_distances.compute_block({points, n_points}, second_targets, begin,
                                             two_point_end, scratch[task].to_second);
        const double* fractions = &clusters.second_fractions[begin];
        for (std::size_t i = 0; i < n_points; ++i) {
          reduce_distances(reduction, block[i], second_block[i], two_point_end - begin,
                           [&](std::size_t j) { return fractions[j]; });
        }
      }
      for (std::size_t i = std::max(row_begin, begin + 1); i < row_end; ++i) {
        double* distances = block[i - row_begin];
        const std::size_t count = std::min(end, i) - begin;
        if (i < n_two_point) {
          const double fraction = clusters.second_fractions[i];
          reduce_distances(reduction, distances, block[n_rows + i - row_begin], count,
                           [fraction](std::size_t /*j*/) { return fraction; });
        }
        std::copy_n(distances, count, matrix.row(i) + begin);
      }
      executor.check_cancellation(task);
    }
  });
}

}  // namespace mlx::classic::hierarchy
