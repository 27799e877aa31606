// Expresses every metric as a transform of the rows, followed by a norm of their differences.
// Cosine, correlation, Mahalanobis and haversine transform to Euclidean space, and so share its
// fast paths.
//
// Terms:
// - A *point* is a transformed row, with n_dims() coordinates.
// - A *reduced distance* is what the kernels compute and compare. It omits the final root.
// - The *canonical* reduced distance is summed in a fixed order, and is the reference for every
//   faster estimate. See simd/distance.hpp.
// - A *norm* is the root of a reduced distance. Unlike a squared distance, it satisfies the
//   triangle inequality.
// - A *distance* is in the metric's own units, as the caller sees it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/buffer.hpp"
#include "data/row_source.hpp"
#include "data/sample_weights.hpp"
#include "data/validation.hpp"
#include "distance/metric_properties.hpp"
#include "linalg/panels.hpp"
#include "mlx/classic/metric.hpp"
#include "parallel/executor.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {

class MetricSpace final : public data::RowTransform {
 public:
  /// `distance` must have no unfitted parameters; see metric_fitting.hpp. Only the column count of
  /// `x` and whether it is sparse are used.
  MetricSpace(parallel::Executor& executor, const Distance& distance, MatrixView x);

  Metric metric() const { return metric_; }
  std::size_t n_features() const { return n_features_; }
  std::size_t n_dims() const { return params_.n_dims; }
  const simd::DistanceParams& distance_params() const { return params_; }
  bool is_ratio_metric() const { return is_ratio_norm(params_.norm); }

  /// The estimated time to read and transform one row.
  double read_ns() const;
  /// The estimated time for one element of a distance matrix.
  double estimate_pair_ns() const;

  /// Rejects values for which the metric is undefined, such as latitudes beyond a pole and negative
  /// precomputed distances. `name` is the name of `x` in error messages.
  void check_domain(parallel::Executor& executor, MatrixView x, const char* name = "X",
                    data::InfinityPolicy infinity = data::InfinityPolicy::error) const;
  /// Whether the checks on coordinates do not apply, because the rows are precomputed distances or
  /// may have missing values.
  bool needs_only_domain_check() const {
    return metric_ == Metric::precomputed || allows_nan(metric_);
  }

  // The transform.

  bool has_transform() const { return transform_ != TransformType::none; }
  /// Whether rows are scaled to unit norm. One coordinate is appended, which is 0 unless the row
  /// has zero norm. Such a row becomes (0, ..., 0, 1), which is orthogonal to all other points.
  bool normalizes_rows() const { return transform_ == TransformType::normalize; }
  /// Whether points are unit vectors.
  bool is_spherical() const { return normalizes_rows() || transform_ == TransformType::geodetic; }
  /// Converts rows to points in place. The stride of `rows` is n_dims().
  void transform_rows(double* rows, std::size_t row_count,
                      base::Buffer<double>& scratch) const override;
  /// Writes the row whose point is parallel to `direction`, which has n_dims() coordinates.
  /// Requires is_spherical().
  void inverse_transform_direction(const double* direction, double* row) const;

  // Reduced distances and their conversions, which reduced_distance.cpp defines.

  /// The canonical reduced distance between the points `a` and `b`.
  double compute_reduced_distance(const double* a, const double* b) const {
    double reduced = 0;
    simd::get_distance_kernels().compute_distances(params_, &a, &b, /*n_pairs=*/1, &reduced);
    return reduced;
  }
  /// Takes the final root of `reduced`, if the norm has one. norm_to_reduced is the inverse.
  double reduced_to_norm(double reduced) const;
  double norm_to_reduced(double norm) const;
  /// Converts `values` in place.
  void reduced_to_distance(double* values, std::size_t count) const;
  double reduced_to_distance(double reduced) const {
    reduced_to_distance(&reduced, 1);
    return reduced;
  }
  /// The inverse of reduced_to_distance, up to rounding.
  double distance_to_reduced(double distance) const;
  /// The largest value for which reduced_to_distance is at most `radius`.
  double radius_to_reduced(double radius) const;

  /// Whether a sum of powers has neither underflowed nor overflowed.
  static bool is_power_in_range(double reduced) {
    return reduced > kMinReducedDistance && reduced < 1e308;
  }
  /// Throws if `reduced`, computed for the distinct points `a` and `b`, is out of range. Input
  /// validation keeps squares in range, but not higher powers.
  void check_power_in_range(double reduced, const double* a, const double* b) const;
  /// The distance between two points whose reduced distance would underflow or overflow. Slow.
  double compute_rescaled_distance(const double* a, const double* b) const;

  /// A smaller sum of squares or powers may have lost precision to underflow.
  static constexpr double kMinReducedDistance = 1e-290;

 private:
  static constexpr double kPi = 3.14159265358979323846;

  void check_sparse_support() const;
  void check_latitudes(MatrixView x, const char* name) const;
  void init_geodetic();
  void init_scaling(const std::vector<double>& feature_weights);
  void init_whitening(parallel::Executor& executor, MatrixView inverse_covariance);
  void init_origin(const std::vector<double>& origin);
  void whiten_rows(double* rows, std::size_t row_count, base::Buffer<double>& scratch) const;

  Metric metric_;
  std::size_t n_features_;
  simd::DistanceParams params_;
  TransformType transform_;
  /// The units of a geodetic metric: radians on the unit sphere for haversine, or degrees and the
  /// Earth's radius in meters for great_circle.
  double radians_per_unit_ = 1, sphere_radius_ = 1;
  /// The rows of R, where R'R is the inverse covariance.
  linalg::Float64Panels whitening_;
  std::vector<double> origin_, feature_scales_;
  /// Shared, because every copy of `params_` points to its elements.
  std::shared_ptr<const std::vector<simd::GowerColumn>> gower_columns_;
};

/// If `radius` could be a distance that was rounded to `dtype`, returns the largest float64 that
/// rounds to it, so that a search finds that pair. Otherwise returns `radius`.
double extend_radius_for_rounding(double radius, DType dtype);

}  // namespace mlx::classic::distance
