// The centroid of each cluster, and the dispersion about it. The results are bitwise independent of
// the order of the rows.
#pragma once

#include <cstddef>
#include <vector>

#include "data/row_source.hpp"
#include "mlx/classic/labels.hpp"
#include "simd/types.hpp"

namespace mlx::classic::metrics {

struct Centroids {
  /// `labels` has an entry per row, and `cluster_sizes` an entry per cluster.
  Centroids(parallel::Executor& executor, const data::RowSource& rows, LabelView labels,
            const std::vector<std::size_t>& cluster_sizes);

  /// Returns the rows minus `origin`, stored in the two buffers.
  simd::RowPointers subtract_origin(simd::RowPointers rows, std::size_t n_rows,
                                    base::Buffer<double>& value_buffer,
                                    base::Buffer<const double*>& pointer_buffer) const;

  /// The point nearest to zero in the bounding box of the largest cluster, of shape (n_dims,).
  std::vector<double> origin;
  /// Of shape (n_clusters, n_dims). Relative to `origin`, so that a common offset cancels exactly.
  data::DenseMatrix means;
  /// For each cluster, the sums over its rows of the squared Euclidean and the Euclidean distance
  /// to its mean.
  std::vector<double> squared_distance_sums, distance_sums;
};

}  // namespace mlx::classic::metrics
