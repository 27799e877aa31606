// The conversions of MetricSpace between reduced distances, norms and distances.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/checks.hpp"
#include "distance/metric_space.hpp"
#include "simd/distance.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic::distance {

double MetricSpace::reduced_to_norm(double reduced) const {
  if (params_.norm == simd::Norm::squared_l2) return std::sqrt(reduced);
  return params_.norm == simd::Norm::lp ? std::pow(reduced, 1 / params_.p) : reduced;
}

double MetricSpace::norm_to_reduced(double norm) const {
  if (params_.norm == simd::Norm::squared_l2) return norm * norm;
  return params_.norm == simd::Norm::lp ? std::pow(norm, params_.p) : norm;
}

void MetricSpace::reduced_to_distance(double* values, std::size_t count) const {
  const auto map_values = [&](auto convert) {
    std::transform(values, values + count, values, convert);
  };
  if (metric_ == Metric::sqeuclidean) return;
  // For unit vectors, |a - b|^2 = 2 (1 - cos(a, b)).
  if (normalizes_rows())
    return map_values([](double squared_chord) { return std::min(squared_chord / 2, 2.0); });
  if (metric_ == Metric::hamming)
    return map_values([&](double mismatches) { return mismatches / double(n_features_); });
  if (metric_ == Metric::rogerstanimoto) {
    return map_values([&](double mismatches) {
      return mismatches < HUGE_VAL ? 2 * mismatches / (double(n_features_) + mismatches)
                                   : mismatches;
    });
  }
  if (params_.norm == simd::Norm::lp)
    return map_values([&](double reduced) { return reduced_to_norm(reduced); });
  if (params_.norm == simd::Norm::squared_l2) simd::get_row_kernels().apply_sqrt(values, count);
  if (transform_ == TransformType::geodetic) {
    map_values(
        [&](double chord) { return 2 * sphere_radius_ * std::asin(std::min(chord / 2, 1.0)); });
  }
}

double MetricSpace::distance_to_reduced(double distance) const {
  if (metric_ == Metric::sqeuclidean) return distance;
  // Hamming is m / n_features for m mismatches, and Rogers-Tanimoto is 2 m / (n_features + m). The
  // divisor of its inverse stays at 1 for a `distance` above the metric's maximum of 1.
  if (metric_ == Metric::hamming) return distance * double(n_features_);
  if (metric_ == Metric::rogerstanimoto)
    return distance * double(n_features_) / std::max(2 - distance, 1.0);
  if (normalizes_rows()) return 2 * distance;
  if (transform_ != TransformType::geodetic) return norm_to_reduced(distance);
  const double angle = distance / sphere_radius_;
  // The chord of `angle`. From pi on it is extended linearly, so that it keeps increasing.
  return norm_to_reduced(angle < kPi ? 2 * std::sin(angle / 2) : 2 * angle / kPi);
}

double MetricSpace::radius_to_reduced(double radius) const {
  if (reduced_to_distance(base::kInfinity) <= radius) return base::kInfinity;
  // Binary search on the bit pattern: non-negative doubles have the same order as their bits.
  std::uint64_t result_bits = 0;
  double result = 0;
  for (int bit = 62; bit >= 0; --bit) {
    const std::uint64_t candidate_bits = result_bits | std::uint64_t{1} << bit;
    double candidate = 0;
    std::memcpy(&candidate, &candidate_bits, sizeof candidate);
    if (std::isfinite(candidate) && reduced_to_distance(candidate) <= radius) {
      result_bits = candidate_bits;
      result = candidate;
    }
  }
  return result;
}

void MetricSpace::check_power_in_range(double reduced, const double* a, const double* b) const {
  base::check_argument(is_power_in_range(reduced) || std::equal(a, a + n_dims(), b),
                       "with p=", params_.p,
                       ", the powers of some differences are outside the range of float64; rescale "
                       "X, or use metric='chebyshev'");
}

double MetricSpace::compute_rescaled_distance(const double* a, const double* b) const {
  if (is_ratio_metric()) return compute_reduced_distance(a, b);
  double max_difference = 0;
  simd::get_distance_kernels().compute_distances({simd::Norm::linf, /*p=*/0, n_dims()}, &a, &b,
                                                 /*n_pairs=*/1, &max_difference);
  if (max_difference == 0 || std::isinf(max_difference)) return max_difference;
  double scaled_reduced = 0;
  for (std::size_t j = 0; j < n_dims(); ++j)
    scaled_reduced += norm_to_reduced(std::abs(a[j] - b[j]) / max_difference);
  const double norm = max_difference * reduced_to_norm(scaled_reduced);
  if (metric_ == Metric::sqeuclidean) return norm * norm;
  // On a sphere only a very short chord is out of range, and its length equals that of its arc.
  return normalizes_rows() ? norm * norm / 2 : norm * sphere_radius_;
}

double extend_radius_for_rounding(double radius, DType dtype) {
  if (dtype == DType::float64 || !(radius > 0 && radius < simd::kMaxDistance)) return radius;
  const auto rounded = float(radius);
  if (rounded != radius) return radius;
  const double midpoint = (radius + double(std::nextafter(rounded, HUGE_VALF))) / 2;
  // The midpoint rounds to the even float32, which may be the one above `radius`.
  return float(midpoint) == rounded ? midpoint : std::nextafter(midpoint, 0.0);
}

}  // namespace mlx::classic::distance
