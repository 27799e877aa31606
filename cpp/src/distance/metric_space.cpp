#include "distance/metric_space.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/checks.hpp"
#include "distance/gower.hpp"
#include "linalg/cholesky.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic::distance {
namespace {

constexpr double kMeanEarthRadiusMeters = 6371008.8;

simd::DistanceParams make_distance_params(const Distance& distance, std::size_t n_features) {
  if (distance.metric != Metric::minkowski) {
    const MetricProperties& properties = get_metric_properties(distance.metric);
    return {properties.norm, properties.p, n_features};
  }
  const double p = distance.p;
  base::check_argument(p > 0, "p must be positive, got ", p);
  if (p == 1) return {simd::Norm::l1, p, n_features};
  if (p == 2) return {simd::Norm::squared_l2, p, n_features};
  return {std::isinf(p) ? simd::Norm::linf : simd::Norm::lp, p, n_features};
}

/// Returns (A + A') / 2.
data::DenseMatrix compute_symmetric_part(MatrixView a) {
  data::DenseMatrix result(a.rows(), a.rows());
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = 0; j < a.rows(); ++j) result[i][j] = (a(i, j) + a(j, i)) / 2;
  }
  return result;
}

}  // namespace

MetricSpace::MetricSpace(parallel::Executor& executor, const Distance& distance, MatrixView x)
    : metric_(distance.metric),
      n_features_(x.cols()),
      params_(make_distance_params(distance, n_features_)),
      transform_(get_transform_type(distance)) {
  if (x.is_sparse()) check_sparse_support();
  switch (transform_) {
    // The extra coordinate marks a zero row. See normalizes_rows.
    case TransformType::normalize: params_.n_dims = n_features_ + 1; break;
    case TransformType::whiten: init_whitening(executor, distance.inverse_covariance); break;
    case TransformType::geodetic: init_geodetic(); break;
    case TransformType::scale: init_scaling(distance.columns.weights); break;
    case TransformType::binarize:
    case TransformType::none: break;
  }
  if (uses_origin(transform_)) init_origin(distance.origin);
  if (metric_ == Metric::gower) {
    gower_columns_ = std::make_shared<std::vector<simd::GowerColumn>>(
        make_gower_columns(distance.columns, n_features_));
    params_.gower_columns = gower_columns_->data();
  }
}

void MetricSpace::init_geodetic() {
  base::check_argument(n_features_ == 2, "metric='", to_string(metric_),
                       "' requires 2 features, latitude and longitude, got ", n_features_);
  params_.n_dims = 3;
  if (metric_ == Metric::great_circle) {
    radians_per_unit_ = kPi / 180;
    sphere_radius_ = kMeanEarthRadiusMeters;
  }
}

void MetricSpace::init_scaling(const std::vector<double>& feature_weights) {
  const char* name = metric_ == Metric::seuclidean ? "1 / V" : "w";
  base::check_argument(feature_weights.size() == n_features_, name, " must have the shape (",
                       n_features_, ",), got (", feature_weights.size(), ",)");
  for (const double weight : feature_weights) {
    base::check_finite_at_least(name, weight, 0);
    feature_scales_.push_back(weight > 0 ? std::pow(weight, 1 / params_.p) : 0);
    base::check_argument(weight == 0 || std::isnormal(feature_scales_.back()),
                         "the p-th root of each element of ", name,
                         " must be in the range of float64, got ", weight, " with p=", params_.p);
  }
}

void MetricSpace::init_whitening(parallel::Executor& executor, MatrixView inverse_covariance) {
  base::check_argument(
      inverse_covariance.rows() == n_features_ && inverse_covariance.cols() == n_features_,
      "VI must have the shape (", n_features_, ", ", n_features_, "), got (",
      inverse_covariance.rows(), ", ", inverse_covariance.cols(), ")");
  data::check_finite(executor, inverse_covariance, "VI");
  const std::optional<data::DenseMatrix> factor =
      linalg::factorize_cholesky_pivoted(executor, compute_symmetric_part(inverse_covariance));
  if (!factor) base::throw_error("VI must be positive semi-definite");
  whitening_ = linalg::Float64Panels(*factor);
}

void MetricSpace::init_origin(const std::vector<double>& origin) {
  base::check_argument(origin.size() == n_features_, "the metric's origin must have the shape (",
                       n_features_, ",), got (", origin.size(), ",)");
  for (const double value : origin)
    base::check_argument(std::isfinite(value), "the metric's origin must be finite, got ", value);
  origin_ = origin;
}

double MetricSpace::read_ns() const {
  const auto d = static_cast<double>(n_features_);
  if (transform_ == TransformType::whiten) return 10 + d + 0.05 * d * d;
  if (transform_ == TransformType::geodetic) return 50;
  return has_transform() ? 20 + 0.6 * d : data::estimate_read_ns(n_features_);
}

double MetricSpace::estimate_pair_ns() const {
  // The time per coordinate is highest for pow, then for ratios. A geodetic pair also needs asin.
  const double coordinate_ns = params_.norm == simd::Norm::lp ? 5 : is_ratio_metric() ? 0.3 : 0.05;
  return (transform_ == TransformType::geodetic ? 15 : 1) + double(n_dims()) * coordinate_ns;
}

void MetricSpace::check_domain(parallel::Executor& executor, MatrixView x, const char* name,
                               data::InfinityPolicy infinity) const {
  if (x.is_sparse()) check_sparse_support();
  if (transform_ == TransformType::geodetic) {
    check_latitudes(x, name);
  } else if (metric_ == Metric::precomputed) {
    data::check_precomputed_distances(executor, x, name, infinity);
  } else if (metric_ == Metric::gower) {
    check_gower_values(executor, *gower_columns_, x, name);
  } else if (is_ratio_metric() && !has_transform()) {
    data::check_max_abs(executor, x, name);
  }
}

void MetricSpace::check_sparse_support() const {
  base::check_argument(
      metric_ == Metric::cosine || (!has_transform() && is_l1_or_squared_l2(params_.norm)),
      "metric='", to_string(metric_),
      "' does not support sparse input; use euclidean, cosine or manhattan, or convert the input "
      "with .toarray()");
}

void MetricSpace::check_latitudes(MatrixView x, const char* name) const {
  const double pole_latitude = kPi / 2 / radians_per_unit_;
  const double max_latitude = pole_latitude * (1 + 1e-7);  // Allows for rounding to float32.
  const char* hint = metric_ == Metric::haversine
                         ? "'haversine' takes radians; for degrees use metric='great_circle'"
                         : "the features must be latitude, then longitude";
  for (std::size_t row = 0; row < x.rows(); ++row) {
    base::check_argument(!(std::abs(x(row, 0)) > max_latitude), "the latitudes in ", name,
                         " must be in [", -pole_latitude, ", ", pole_latitude, "], got ", x(row, 0),
                         " at row ", row, ": ", hint);
  }
}

void MetricSpace::transform_rows(double* rows, std::size_t row_count,
                                 base::Buffer<double>& scratch) const {
  const std::size_t d = n_dims();
  double* const end = rows + row_count * d;
  switch (transform_) {
    case TransformType::none: break;
    case TransformType::normalize: {
      const auto normalize_row = simd::get_row_kernels().normalize_row;
      for (double* row = rows; row != end; row += d)
        row[n_features_] = normalize_row(row, n_features_, metric_ == Metric::correlation) ? 0 : 1;
      break;
    }
    case TransformType::whiten: whiten_rows(rows, row_count, scratch); break;
    case TransformType::geodetic:
      for (double* row = rows; row != end; row += d) {
        const double latitude = row[0] * radians_per_unit_, longitude = row[1] * radians_per_unit_;
        const double cos_latitude = std::cos(latitude);
        row[0] = cos_latitude * std::cos(longitude);
        row[1] = cos_latitude * std::sin(longitude);
        row[2] = std::sin(latitude);
      }
      break;
    case TransformType::scale:
      for (double* row = rows; row != end; row += d) {
        for (std::size_t j = 0; j < d; ++j) row[j] = (row[j] - origin_[j]) * feature_scales_[j];
      }
      break;
    case TransformType::binarize:
      // `0 * value` turns NaN and infinity into NaN, so that validation still detects them.
      std::transform(rows, end, rows,
                     [](double value) { return (value != 0 ? 1 : 0) + 0 * value; });
      break;
  }
}

void MetricSpace::whiten_rows(double* rows, std::size_t row_count,
                              base::Buffer<double>& scratch) const {
  const std::size_t d = n_dims(), stride = whitening_.padded_size();
  base::Buffer<const double*> row_pointers(row_count);
  for (std::size_t i = 0; i < row_count; ++i) {
    double* row = rows + i * d;
    for (std::size_t j = 0; j < d; ++j) row[j] -= origin_[j];
    row_pointers[i] = row;
  }
  double* whitened = base::ensure_capacity(scratch, row_count * stride);
  whitening_.gemm(row_pointers.data(), row_count, whitened);
  for (std::size_t i = 0; i < row_count; ++i) std::copy_n(whitened + i * stride, d, rows + i * d);
}

void MetricSpace::inverse_transform_direction(const double* direction, double* row) const {
  if (normalizes_rows()) {
    std::copy_n(direction, n_features_, row);
    simd::get_row_kernels().normalize_row(row, n_features_, /*center=*/false);
    return;
  }
  row[0] = std::atan2(direction[2], std::hypot(direction[0], direction[1])) / radians_per_unit_;
  // Longitudes are in (-180, 180] degrees, so rounding must not wrap 180 to -180.
  const double longitude = std::atan2(direction[1], direction[0]);
  row[1] = (longitude < -kPi * (1 - 0x1p-48) ? kPi : longitude) / radians_per_unit_;
}

}  // namespace mlx::classic::distance
