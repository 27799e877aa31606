#include "algorithms/metrics/centroids.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/metrics/reproducible_sum.hpp"
#include "base/tie_breaking.hpp"
#include "data/labels.hpp"
#include "data/row_reader.hpp"
#include "parallel/reduce.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::metrics {
namespace {

/// Element-wise maxima, as an accumulator for parallel_reduce.
struct MaxAccumulator : base::Buffer<double> {
  explicit MaxAccumulator(std::size_t count) : base::Buffer<double>(count, -base::kInfinity) {}

  void merge(const MaxAccumulator& other, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) (*this)[i] = std::max((*this)[i], other[i]);
  }
};

/// Calls add_block(row pointers, first row, row count, accumulator) on blocks that cover `rows`,
/// and returns the merged accumulator.
template <class Accumulator, class AddBlock>
Accumulator reduce_blocks(parallel::Executor& executor, const data::RowSource& rows,
                          std::size_t n_clusters, const Accumulator& identity,
                          const AddBlock& add_block) {
  const parallel::ChunkSchedule schedule = parallel::make_reduction_schedule(
      rows.size(), /*row_ns=*/2 + double(rows.n_dims()), /*min_grain=*/256 + 8 * n_clusters);
  return parallel::parallel_reduce(
      executor, schedule, identity, [&](const parallel::Chunk& chunk, Accumulator& accumulator) {
        data::RowReader().for_each_block(
            rows, chunk, [&](simd::RowPointers block, std::size_t offset, std::size_t n_rows) {
              add_block(block, chunk.begin + offset, n_rows, accumulator);
              // Check for cancellation about once per 64 rows.
              if (offset % 64 < n_rows) executor.check_cancellation(chunk);
            });
      });
}

/// The bounding box of each cluster.
class ClusterBounds {
 public:
  ClusterBounds(parallel::Executor& executor, const data::RowSource& rows, LabelView labels,
                std::size_t n_clusters)
      : n_dims_(rows.n_dims()), maxima_(2 * n_clusters * n_dims_) {
    const auto add_block = [labels, d = n_dims_](simd::RowPointers block, std::size_t first_row,
                                                 std::size_t n_rows, MaxAccumulator& maxima) {
      for (std::size_t i = 0; i < n_rows; ++i) {
        const std::int32_t label = labels[first_row + i];
        if (label == data::kNoise) continue;
        double* box = &maxima[2 * d * label];
        for (std::size_t j = 0; j < d; ++j) {
          box[j] = std::max(box[j], -block[i][j]);
          box[d + j] = std::max(box[d + j], block[i][j]);
        }
      }
    };
    maxima_ = reduce_blocks(executor, rows, n_clusters, maxima_, add_block);
  }

  double get_min(std::size_t cluster, std::size_t j) const {
    return -maxima_[2 * n_dims_ * cluster + j];
  }
  double get_max(std::size_t cluster, std::size_t j) const {
    return maxima_[2 * n_dims_ * cluster + n_dims_ + j];
  }

 private:
  std::size_t n_dims_;
  /// For each cluster, the negated minima followed by the maxima.
  MaxAccumulator maxima_;
};

data::DenseMatrix compute_means(parallel::Executor& executor, const data::RowSource& rows,
                                LabelView labels, const std::vector<std::size_t>& cluster_sizes,
                                const ClusterBounds& bounds, const double* origin) {
  const std::size_t k = cluster_sizes.size(), d = rows.n_dims();
  std::vector<SummationGrid> grids(k * d);
  for (std::size_t c = 0; c < k; ++c) {
    for (std::size_t j = 0; j < d; ++j) {
      const double max_abs =
          std::max(origin[j] - bounds.get_min(c, j), bounds.get_max(c, j) - origin[j]);
      grids[c * d + j] = {max_abs, cluster_sizes[c]};
    }
  }

  // For each cluster, the d high parts of its sums followed by the d low parts.
  const auto add_block = [&](simd::RowPointers block, std::size_t first_row, std::size_t n_rows,
                             parallel::SumAccumulator& sums) {
    for (std::size_t i = 0; i < n_rows; ++i) {
      const std::int32_t label = labels[first_row + i];
      if (label == data::kNoise) continue;
      const SummationGrid* grid = &grids[d * label];
      double* sum = &sums[2 * d * label];
      for (std::size_t j = 0; j < d; ++j)
        grid[j].add_term(block[i][j] - origin[j], sum[j], sum[d + j]);
    }
  };
  const parallel::SumAccumulator totals =
      reduce_blocks(executor, rows, k, parallel::SumAccumulator(2 * k * d), add_block);

  data::DenseMatrix means(k, d);
  for (std::size_t c = 0; c < k; ++c) {
    if (cluster_sizes[c] == 0) continue;
    const double* sum = &totals[2 * d * c];
    for (std::size_t j = 0; j < d; ++j) {
      // Clamping to the bounds makes the mean of equal values exact. It propagates a NaN mean.
      const double mean = (sum[j] + sum[d + j]) / double(cluster_sizes[c]);
      means[c][j] = std::min(std::max(mean, bounds.get_min(c, j) - origin[j]),
                             bounds.get_max(c, j) - origin[j]);
    }
  }
  return means;
}

}  // namespace

Centroids::Centroids(parallel::Executor& executor, const data::RowSource& rows, LabelView labels,
                     const std::vector<std::size_t>& cluster_sizes)
    : origin(rows.n_dims()) {
  const std::size_t k = cluster_sizes.size(), d = rows.n_dims();
  const ClusterBounds bounds(executor, rows, labels, k);
  const std::size_t largest = base::find_argmax(cluster_sizes);
  for (std::size_t j = 0; j < d; ++j)
    origin[j] = std::min(std::max(0.0, bounds.get_min(largest, j)), bounds.get_max(largest, j));
  means = compute_means(executor, rows, labels, cluster_sizes, bounds, origin.data());

  // The diagonal of a cluster's bounding box bounds every distance to its mean.
  std::vector<SummationGrid> squared_distance_grids(k), distance_grids(k);
  for (std::size_t c = 0; c < k; ++c) {
    double squared_diagonal = 0;
    for (std::size_t j = 0; j < d; ++j) {
      const double width = (bounds.get_max(c, j) - origin[j]) - (bounds.get_min(c, j) - origin[j]);
      squared_diagonal += width * width;
    }
    // The factor 2 is a margin for the rounding error of the distances.
    squared_distance_grids[c] = {2 * squared_diagonal, cluster_sizes[c]};
    distance_grids[c] = {2 * std::sqrt(squared_diagonal), cluster_sizes[c]};
  }

  // For each cluster, the high and low parts of its two sums.
  const auto add_block = [&](simd::RowPointers block, std::size_t first_row, std::size_t n_rows,
                             parallel::SumAccumulator& sums) {
    const double* row_means[data::RowReader::kMaxBlockRows];
    double squared_distances[data::RowReader::kMaxBlockRows];
    base::Buffer<double> value_buffer;
    base::Buffer<const double*> pointer_buffer;
    // A noise row uses cluster 0 as a placeholder, and its distance is ignored below.
    for (std::size_t i = 0; i < n_rows; ++i)
      row_means[i] = means[std::max(labels[first_row + i], 0)];
    simd::get_distance_kernels().compute_distances(
        {simd::Norm::squared_l2, /*p=*/2, d},
        subtract_origin(block, n_rows, value_buffer, pointer_buffer), row_means, n_rows,
        squared_distances);
    for (std::size_t i = 0; i < n_rows; ++i) {
      const std::int32_t label = labels[first_row + i];
      if (label == data::kNoise) continue;
      double* sum = &sums[4 * std::size_t(label)];
      squared_distance_grids[label].add_term(squared_distances[i], sum[0], sum[1]);
      distance_grids[label].add_term(std::sqrt(squared_distances[i]), sum[2], sum[3]);
    }
  };
  const parallel::SumAccumulator totals =
      reduce_blocks(executor, rows, k, parallel::SumAccumulator(4 * k), add_block);
  for (std::size_t c = 0; c < k; ++c) {
    squared_distance_sums.push_back(totals[4 * c] + totals[4 * c + 1]);
    distance_sums.push_back(totals[4 * c + 2] + totals[4 * c + 3]);
  }
}

simd::RowPointers Centroids::subtract_origin(simd::RowPointers rows, std::size_t n_rows,
                                             base::Buffer<double>& value_buffer,
                                             base::Buffer<const double*>& pointer_buffer) const {
  const std::size_t d = origin.size();
  const double* offsets = origin.data();
  double* values = base::ensure_capacity(value_buffer, n_rows * d);
  const double** pointers = base::ensure_capacity(pointer_buffer, n_rows);
  for (std::size_t i = 0; i < n_rows; ++i, values += d) {
    for (std::size_t j = 0; j < d; ++j) values[j] = rows[i][j] - offsets[j];
    pointers[i] = values;
  }
  return pointers;
}

}  // namespace mlx::classic::metrics
