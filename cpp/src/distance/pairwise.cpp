#include "mlx/classic/pairwise.hpp"

#include <algorithm>
#include <optional>

#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/data_statistics.hpp"
#include "data/row_order.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "distance/metric_fitting.hpp"
#include "distance/pairwise_fill.hpp"

namespace mlx::classic::distance {
namespace {

Matrix borrow_precomputed_distances(parallel::Executor& executor, MatrixView x,
                                    std::size_t n_samples_y) {
  data::check_dense_nonempty(x);
  base::check_argument(x.cols() == n_samples_y, "precomputed distances must have the shape (",
                       x.rows(), ", ", n_samples_y, "), got (", x.rows(), ", ", x.cols(), ")");
  data::check_precomputed_distances(executor, x);
  return Matrix::wrap(x, /*owner=*/nullptr);
}

/// Requires the caller to pass VI or V. As in scikit-learn, they are not estimated from two
/// matrices.
void check_params_for_two_inputs(const Distance& distance) {
  base::check_argument(
      distance.metric != Metric::mahalanobis || distance.inverse_covariance.rows() > 0,
      "metric='mahalanobis' requires the parameter VI when Y is passed");
  base::check_argument(distance.metric != Metric::seuclidean || !distance.columns.weights.empty(),
                       "metric='seuclidean' requires the parameter V when Y is passed");
}

/// Estimates the metric's parameters from `y`, as a neighbor search of `y` would, and Gower's
/// statistics from `x` too. If one matrix's rows are a subset of the other's, only the other is
/// used, so that a slice of the input gives a slice of the full result.
MetricSpace fit_pairwise_space(parallel::Executor& executor, const Distance& distance, MatrixView x,
                               MatrixView y, bool is_symmetric) {
  if (x.is_sparse() || y.is_sparse()) return {executor, distance, x.is_sparse() ? x : y};
  MatrixView training_rows = x, extra_rows;
  if (!is_symmetric && has_unfitted_params(distance)) {
    if (x.rows() <= y.rows() && data::contains_all_rows(executor, y, x)) {
      training_rows = y;
    } else if (y.rows() > x.rows() || !data::contains_all_rows(executor, x, y)) {
      training_rows = y;
      extra_rows = x;
    }
  }
  return {executor,
          fit_metric_params(executor, distance, training_rows, /*sample_weight=*/{}, extra_rows),
          x};
}

/// Copies the upper triangle of an n x n matrix to the lower triangle, in cache-sized tiles.
template <class T>
void mirror_upper_triangle(parallel::Executor& executor, T* matrix, std::size_t n) {
  constexpr std::size_t kTileSize = 32;
  const parallel::ChunkSchedule schedule(n, double(n), kTileSize);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& rows) {
    for (std::size_t first_col = 0; first_col < rows.end; first_col += kTileSize) {
      for (std::size_t i = rows.begin; i < rows.end; ++i) {
        for (std::size_t j = first_col; j < std::min(i, first_col + kTileSize); ++j)
          matrix[i * n + j] = matrix[j * n + i];
      }
    }
  });
}

/// Without `optional_y`, computes the distances among the rows of `x`.
Matrix compute_pairwise_distances(MatrixView x, std::optional<MatrixView> optional_y,
                                  const Distance& distance, const Execution& execution) {
  const bool is_symmetric = !optional_y;
  const MatrixView y = optional_y.value_or(x);
  parallel::Executor executor(execution);
  if (distance.metric == Metric::precomputed)
    return borrow_precomputed_distances(executor, x, y.rows());

  data::check_shape(x, x.cols());
  data::check_shape(y, x.cols(), "Y");
  const DType dtype = x.dtype() == y.dtype() ? x.dtype() : DType::float64;
  base::check_memory_limit(double(x.rows()) * double(y.rows()) * double(get_itemsize(dtype)),
                           "the distance matrix", "pass slices of X, each against all of Y");
  if (!allows_nan(distance.metric)) {
    data::check_finite(executor, x);
    if (!is_symmetric) data::check_finite(executor, y, "Y");
  }
  if (!is_symmetric) check_params_for_two_inputs(distance);
  const MetricSpace space = fit_pairwise_space(executor, distance, x, y, is_symmetric);
  space.check_domain(executor, x);
  if (!is_symmetric) space.check_domain(executor, y, "Y");

  MatrixBuilder result(dtype, x.rows(), y.rows());
  const MetricRows x_rows(x, space), y_rows(y, space);
  FilledEntries filled = FilledEntries::none;
  if (x.is_sparse() || y.is_sparse()) {
    // The sparse implementation does not rescale, so reject values whose squares are out of range.
    check_training_rows(executor, x_rows);
    if (!is_symmetric)
      data::compute_data_statistics(executor, y_rows, data::SampleWeights(/*values=*/{}, y.rows()),
                                    "Y");
    filled = fill_sparse_distances(executor, x_rows, y_rows, is_symmetric, result);
  }
  if (filled == FilledEntries::none)
    filled = fill_dense_distances(executor, x_rows, y_rows, is_symmetric, result);
  if (filled == FilledEntries::upper_triangle) {
    dtype == DType::float32
        ? mirror_upper_triangle(executor, result.mutable_data<float>(), x.rows())
        : mirror_upper_triangle(executor, result.mutable_data<double>(), x.rows());
  }
  return result;
}

}  // namespace
}  // namespace mlx::classic::distance

namespace mlx::classic {

Matrix pairwise_distances(const MatrixView& x, const Distance& distance,
                          const Execution& execution) {
  return distance::compute_pairwise_distances(x, std::nullopt, distance, execution);
}

Matrix pairwise_distances(const MatrixView& x, const MatrixView& y, const Distance& distance,
                          const Execution& execution) {
  return distance::compute_pairwise_distances(x, y, distance, execution);
}

}  // namespace mlx::classic
