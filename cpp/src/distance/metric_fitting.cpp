#include "distance/metric_fitting.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "base/checks.hpp"
#include "data/sample_weights.hpp"
#include "data/validation.hpp"
#include "distance/gower.hpp"
#include "distance/metric_properties.hpp"
#include "linalg/cholesky.hpp"
#include "stats/covariance.hpp"

namespace mlx::classic::distance {
namespace {

/// For a feature whose offset is much larger than its range, the origin is its value nearest to
/// zero. For any other feature it is 0, so that rounding does not depend on which rows are present.
std::vector<double> compute_origin(MatrixView x, const data::SampleWeights& weights,
                                   MatrixView extra_rows) {
  constexpr double kMinOffsetToRangeRatio = 256;
  std::vector<double> minima(x.cols(), base::kInfinity), maxima(x.cols(), -base::kInfinity);
  const auto include_row = [&](MatrixView matrix, std::size_t row) {
    for (std::size_t j = 0; j < x.cols(); ++j) {
      minima[j] = std::min(minima[j], matrix(row, j));
      maxima[j] = std::max(maxima[j], matrix(row, j));
    }
  };
  for (const std::size_t row : weights.find_positive_rows()) include_row(x, row);
  // A neighbor search sees only its training rows. To match it, use `extra_rows` only if `x` is one
  // row and so has no range.
  if (x.rows() == 1) {
    for (std::size_t row = 0; row < extra_rows.rows(); ++row) include_row(extra_rows, row);
  }
  std::vector<double> origin(x.cols());
  for (std::size_t j = 0; j < x.cols(); ++j) {
    const double offset = std::clamp(0.0, minima[j], maxima[j]);
    origin[j] = std::abs(offset) > kMinOffsetToRangeRatio * (maxima[j] - minima[j]) ? offset : 0;
  }
  return origin;
}

/// Returns 1 / variance for each feature, or 0 for a constant feature.
std::vector<double> estimate_inverse_variances(parallel::Executor& executor, MatrixView x,
                                               const data::SampleWeights& weights) {
  std::vector<double> values = stats::compute_variances(executor, x, weights);
  for (double& value : values) value = value > 0 ? 1 / value : 0;
  return values;
}

Matrix estimate_inverse_covariance(parallel::Executor& executor, MatrixView x,
                                   const data::SampleWeights& weights) {
  if (weights.n_positive() > x.cols()) {
    const std::optional<data::DenseMatrix> inverse =
        linalg::invert_positive_definite(executor, stats::compute_covariance(executor, x, weights));
    if (inverse) return Matrix(inverse->view());
  }
  base::throw_error(
      "metric='mahalanobis' cannot invert the covariance of X, which has the shape (", x.rows(),
      ", ", x.cols(),
      "); drop constant or linearly dependent features, rescale extreme ones, or pass VI");
}

bool needs_variances(const Distance& distance) {
  return distance.metric == Metric::seuclidean && distance.columns.weights.empty();
}

bool needs_inverse_covariance(const Distance& distance) {
  return distance.metric == Metric::mahalanobis && distance.inverse_covariance.rows() == 0;
}

}  // namespace

bool has_unfitted_params(const Distance& distance) {
  if (distance.metric == Metric::gower) return needs_column_statistics(distance.columns);
  return needs_variances(distance) || needs_inverse_covariance(distance) ||
         (uses_origin(get_transform_type(distance)) && distance.origin.empty());
}

Distance fit_metric_params(parallel::Executor& executor, Distance distance, MatrixView x,
                           Span<double> sample_weight, MatrixView extra_rows) {
  if (x.is_sparse()) return distance;  // No metric that supports sparse input has such parameters.
  if (distance.metric == Metric::gower) {
    return Distance(fit_gower_params(executor, std::move(distance.columns), x,
                                     {sample_weight, x.rows()}, extra_rows));
  }
  if (distance.metric == Metric::nan_euclidean) {
    data::check_max_abs(executor, x);
    data::check_min_abs(executor, x);
  }
  if (!has_unfitted_params(distance)) return distance;

  data::check_finite(executor, x);
  const data::SampleWeights weights(sample_weight, x.rows());
  if (distance.origin.empty()) distance.origin = compute_origin(x, weights, extra_rows);
  if (needs_variances(distance))
    distance.columns.weights = estimate_inverse_variances(executor, x, weights);
  if (needs_inverse_covariance(distance))
    distance.inverse_covariance = estimate_inverse_covariance(executor, x, weights);
  return distance;
}

}  // namespace mlx::classic::distance
