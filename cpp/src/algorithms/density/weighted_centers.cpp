#include "algorithms/density/weighted_centers.hpp"

#include <functional>
#include <numeric>

#include "base/tie_breaking.hpp"
#include "data/dense_matrix.hpp"
#include "data/labels.hpp"
#include "data/row_reader.hpp"
#include "distance/pairwise_distance_provider.hpp"
#include "simd/types.hpp"

namespace mlx::classic::density {
namespace {

/// `mean` must be zero-initialized.
void compute_arithmetic_mean(MatrixView x, const std::vector<std::size_t>& members,
                             const std::vector<double>& weights, double* mean) {
  // Summing differences from one member avoids a loss of precision at a large offset.
  const std::size_t origin_row = members.front();
  double total_weight = 0;
  for (const std::size_t row : members) {
    total_weight += weights[row];
    for (std::size_t j = 0; j < x.cols(); ++j)
      mean[j] += weights[row] * (x(row, j) - x(origin_row, j));
  }
  for (std::size_t j = 0; j < x.cols(); ++j) mean[j] = x(origin_row, j) + mean[j] / total_weight;
}

void compute_spherical_mean(const distance::MetricRows& rows,
                            const std::vector<std::size_t>& members,
                            const std::vector<double>& weights, double* mean) {
  std::vector<double> direction(rows.n_dims());
  data::RowReader().for_each_block(
      rows, members, [&](simd::RowPointers points, std::size_t offset, std::size_t n_points) {
        for (std::size_t i = 0; i < n_points; ++i) {
          const double weight = weights[members[offset + i]];
          for (std::size_t j = 0; j < direction.size(); ++j) direction[j] += weight * points[i][j];
        }
      });
  rows.space().inverse_transform_direction(direction.data(), mean);
}

}  // namespace

Matrix compute_weighted_centroids(const distance::MetricRows& rows,
                                  const std::vector<std::int64_t>& labels,
                                  const std::vector<double>& weights) {
  const auto clusters = data::group_rows_by_label(labels);
  const MatrixView x = rows.matrix();
  data::DenseMatrix centroids(clusters.size(), x.cols());
  for (std::size_t c = 0; c < clusters.size(); ++c) {
    if (rows.space().is_spherical()) {
      compute_spherical_mean(rows, clusters[c], weights, centroids[c]);
    } else {
      compute_arithmetic_mean(x, clusters[c], weights, centroids[c]);
    }
  }
  return {centroids.view(), x.dtype()};
}

Matrix compute_weighted_medoids(parallel::Executor& executor, const distance::MetricRows& rows,
                                const std::vector<std::int64_t>& labels,
                                const std::vector<double>& weights) {
  using distance::PairwiseDistanceProvider;
  const auto clusters = data::group_rows_by_label(labels);
  const MatrixView x = rows.matrix();
  data::DenseMatrix medoids(clusters.size(), x.cols());
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  for (std::size_t c = 0; c < clusters.size(); ++c) {
    const std::vector<std::size_t>& members = clusters[c];
    const std::size_t n_members = members.size();
    const PairwiseDistanceProvider pairwise_distances(
        executor, distance::MetricRows(x, rows.space(), members));
    const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances,
                                                          data::IndexView::range(0, n_members));
    std::vector<double> distance_sums(n_members);
    const parallel::ChunkSchedule schedule(
        n_members, double(n_members) * pairwise_distances.estimate_pair_ns(),
        PairwiseDistanceProvider::kBlockRows);
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      const auto accumulate_block = [&](std::size_t i, std::size_t first_target,
                                        const double* distances, std::size_t n_targets) {
        distance_sums[chunk.begin + i] += std::transform_reduce(
            distances, distances + n_targets, &members[first_target], 0.0, std::plus(),
            [&](double distance, std::size_t row) { return distance * weights[row]; });
      };
      pairwise_distances.for_each_block(chunk, targets, /*begin=*/0, n_members, scratch[chunk],
                                        accumulate_block);
    });
    data::copy_row(x, members[base::find_argmin(distance_sums)], medoids[c]);
  }
  return {medoids.view(), x.dtype()};
}

}  // namespace mlx::classic::density
