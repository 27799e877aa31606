// A RowSource that applies a metric's transform, so that its rows are points of a MetricSpace.
#pragma once

#include <cstddef>

#include "data/row_reader.hpp"
#include "data/row_source.hpp"
#include "data/validation.hpp"
#include "distance/metric_space.hpp"
#include "simd/distance.hpp"
#include "simd/types.hpp"

namespace mlx::classic::distance {

/// Borrows the matrix, the space and the row indices.
class MetricRows : public data::RowSource {
 public:
  MetricRows(MatrixView x, const MetricSpace& space)
      : MetricRows(x, space, data::IndexView::range(0, x.rows())) {}
  /// Row i of the source is row `row_indices[i]` of `x`.
  MetricRows(MatrixView x, const MetricSpace& space, data::IndexView row_indices)
      : data::RowSource(x, row_indices,
                        {space.has_transform() ? &space : nullptr, space.n_dims(), space.read_ns(),
                         space.normalizes_rows()}),
        space_(&space) {}

  const MetricSpace& space() const { return *space_; }

 private:
  const MetricSpace* space_;
};

/// Sets out[i] to the canonical reduced distance from row selection[i] to get_point(i).
template <class GetPoint>
void compute_paired_distances(data::RowReader& reader, const MetricRows& rows,
                              data::IndexView selection, const GetPoint& get_point, double* out) {
  reader.for_each_block(
      rows, selection, [&](simd::RowPointers points, std::size_t offset, std::size_t row_count) {
        const double* paired_points[data::RowReader::kMaxBlockRows];
        for (std::size_t i = 0; i < row_count; ++i) paired_points[i] = get_point(offset + i);
        simd::get_distance_kernels().compute_distances(rows.space().distance_params(), points,
                                                       paired_points, row_count, out + offset);
      });
}

/// Runs all checks on the training rows of a search. Returns the maximum absolute coordinate, or 0
/// if the rows are precomputed distances or may have missing values.
double check_training_rows(parallel::Executor& executor, const MetricRows& rows,
                           data::InfinityPolicy infinity = data::InfinityPolicy::error);

}  // namespace mlx::classic::distance
