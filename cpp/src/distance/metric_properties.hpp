// The properties of each metric and norm. Code that branches on a group of them uses a predicate
// from this file, never the order of the enumerators.
#pragma once

#include <cstdint>
#include <string_view>

#include "mlx/classic/metric.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {

/// What is applied to each row before the norm of the differences is taken.
enum class TransformType : std::uint8_t {
  none,
  normalize,  ///< Scales to unit L2 norm. Correlation subtracts the row's mean first.
  whiten,     ///< Multiplies by a square root of the inverse covariance.
  geodetic,   ///< Maps (latitude, longitude) to the unit sphere in three dimensions.
  scale,      ///< Multiplies each feature by a factor.
  binarize,   ///< Maps nonzero values to 1.
};

/// A metric is `transform` followed by `norm`. For Metric::minkowski, the parameters in Distance
/// override `transform`, `norm` and `p`.
struct MetricProperties {
  Metric metric;
  std::string_view name;
  TransformType transform;
  simd::Norm norm;
  double p;  ///< See simd::DistanceParams::p.
};

/// One entry per Metric, in the order in which error messages list their names.
inline constexpr MetricProperties kMetricProperties[] = {
    {Metric::euclidean, "euclidean", TransformType::none, simd::Norm::squared_l2, 2},
    {Metric::sqeuclidean, "sqeuclidean", TransformType::none, simd::Norm::squared_l2, 2},
    {Metric::manhattan, "manhattan", TransformType::none, simd::Norm::l1, 1},
    {Metric::chebyshev, "chebyshev", TransformType::none, simd::Norm::linf, 0},
    {Metric::minkowski, "minkowski", TransformType::none, simd::Norm::lp, 2},
    {Metric::cosine, "cosine", TransformType::normalize, simd::Norm::squared_l2, 2},
    {Metric::correlation, "correlation", TransformType::normalize, simd::Norm::squared_l2, 2},
    {Metric::mahalanobis, "mahalanobis", TransformType::whiten, simd::Norm::squared_l2, 2},
    {Metric::hamming, "hamming", TransformType::none, simd::Norm::hamming, 0},
    {Metric::haversine, "haversine", TransformType::geodetic, simd::Norm::squared_l2, 2},
    {Metric::great_circle, "great_circle", TransformType::geodetic, simd::Norm::squared_l2, 2},
    {Metric::gower, "gower", TransformType::none, simd::Norm::gower, 0},
    {Metric::precomputed, "precomputed", TransformType::none, simd::Norm::l1, 1},
    {Metric::seuclidean, "seuclidean", TransformType::scale, simd::Norm::squared_l2, 2},
    {Metric::canberra, "canberra", TransformType::none, simd::Norm::canberra, 0},
    {Metric::braycurtis, "braycurtis", TransformType::none, simd::Norm::bray_curtis, 1},
    {Metric::nan_euclidean, "nan_euclidean", TransformType::none, simd::Norm::nan_euclidean, 0},
    {Metric::jaccard, "jaccard", TransformType::binarize, simd::Norm::bray_curtis, 2},
    {Metric::dice, "dice", TransformType::binarize, simd::Norm::bray_curtis, 1},
    {Metric::sokalsneath, "sokalsneath", TransformType::binarize, simd::Norm::bray_curtis, 4},
    {Metric::rogerstanimoto, "rogerstanimoto", TransformType::binarize, simd::Norm::hamming, 0},
    {Metric::russellrao, "russellrao", TransformType::binarize, simd::Norm::russell_rao, 0},
    {Metric::yule, "yule", TransformType::binarize, simd::Norm::yule, 0},
};

/// Throws InvalidArgument if `metric` is not an enumerator.
const MetricProperties& get_metric_properties(Metric metric);

inline TransformType get_transform_type(const Distance& distance) {
  const bool is_weighted =
      distance.metric == Metric::minkowski && !distance.columns.weights.empty();
  return is_weighted ? TransformType::scale : get_metric_properties(distance.metric).transform;
}

/// Whether the transform subtracts Distance::origin.
constexpr bool uses_origin(TransformType transform) {
  return transform == TransformType::whiten || transform == TransformType::scale;
}

/// Whether NaN is a missing value.
constexpr bool allows_nan(Metric metric) {
  return metric == Metric::gower || metric == Metric::nan_euclidean;
}

/// Whether the metric only distinguishes zero from nonzero values.
inline bool is_boolean_metric(Metric metric) {
  return get_metric_properties(metric).transform == TransformType::binarize;
}

/// Whether a pair's denominator can be zero. Such a pair is at simd::kMaxDistance.
inline bool has_undefined_distances(Metric metric) {
  const simd::Norm norm = get_metric_properties(metric).norm;
  return norm == simd::Norm::bray_curtis || norm == simd::Norm::nan_euclidean;
}

/// Whether the distance involves a ratio, and is not a sum or maximum over coordinate differences.
constexpr bool is_ratio_norm(simd::Norm norm) {
  using simd::Norm;
  return norm == Norm::gower || norm == Norm::canberra || norm == Norm::bray_curtis ||
         norm == Norm::nan_euclidean || norm == Norm::russell_rao || norm == Norm::yule;
}

/// Whether the distance is a plain sum of squared or absolute differences. Only these norms support
/// sparse rows, and only they are certain to propagate a NaN to the result.
constexpr bool is_l1_or_squared_l2(simd::Norm norm) {
  return norm == simd::Norm::l1 || norm == simd::Norm::squared_l2;
}

/// Whether the search kernels can bound the distance from a point to a bounding box from below.
constexpr bool has_box_lower_bound(simd::Norm norm) {
  using simd::Norm;
  return norm != Norm::nan_euclidean && norm != Norm::russell_rao && norm != Norm::yule;
}

}  // namespace mlx::classic::distance
