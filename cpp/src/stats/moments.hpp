// Weighted means and covariances in one pass. All sums are of deviations x - origin, for an origin
// near the mean, so that a large offset in the data causes no cancellation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "parallel/reduce.hpp"
#include "simd/types.hpp"

namespace mlx::classic::stats {

/// The mergeable weighted mean and variance of one variable.
struct Moments {
  double weight = 0;
  /// Must be near the values, such as one of them.
  double origin = 0;
  /// The weighted sums of x - origin and of (x - origin)^2.
  double sum_deviations = 0, sum_squares = 0;

  /// `variance` is biased: its denominator is `total_weight`.
  static Moments from_mean_and_variance(double total_weight, double mean, double variance) {
    return {total_weight, mean, /*sum_deviations=*/0, total_weight * variance};
  }

  void add_value(double value, double value_weight = 1) {
    const double deviation = value - origin;
    weight += value_weight;
    sum_deviations += value_weight * deviation;
    sum_squares += value_weight * deviation * deviation;
  }

  /// Adds the values of `other`, by expanding (x - other.origin + shift)^2. An empty accumulator
  /// takes the origin of `other`.
  void merge(const Moments& other) {
    if (other.weight == 0) return;
    if (weight == 0) origin = other.origin;
    const double shift = other.origin - origin;
    sum_squares += other.sum_squares + shift * (2 * other.sum_deviations + other.weight * shift);
    sum_deviations += other.sum_deviations + other.weight * shift;
    weight += other.weight;
  }

  /// Returns 0 if the weight is 0.
  double compute_mean() const { return weight > 0 ? origin + sum_deviations / weight : 0; }

  /// Returns the biased variance, which is never negative, or 0 if the weight is 0.
  double compute_variance() const {
    if (weight == 0) return 0;
    const double mean_offset = sum_deviations / weight;
    return std::max(sum_squares / weight - mean_offset * mean_offset, 0.0);
  }
};

/// Which second moments are accumulated.
enum class SecondMoments : std::uint8_t { variances, covariances };

/// Vectorized Moments, optionally with covariances, for several groups of samples such as the
/// components of a mixture. Its origins are fixed, so parallel::parallel_reduce merges it by
/// addition. A *term* is one of a group's sums: its total weight, a feature's weighted deviations,
/// or the weighted products of two features' deviations.
class MomentAccumulator {
 public:
  /// Borrows `origins`, of shape (n_groups, n_features).
  MomentAccumulator(std::size_t n_groups, std::size_t n_features, SecondMoments second_moments,
                    const double* origins);

  /// True for low-dimensional data, which must be passed to add_tile instead of add_rows.
  bool uses_transposed_tiles() const { return n_lanes_ > 1; }
  std::size_t size() const { return sums_.size(); }

  /// Skips the rows whose weight is at most `min_weight`.
  void add_tile(std::size_t group, const simd::TransposedTile& tile, const double* weights,
                double min_weight);
  void add_rows(std::size_t group, const simd::RowSlice& rows, const double* weights,
                base::Buffer<double>& scratch);
  /// Adds the sums [begin, end) of `other`, which must have the same origins.
  void merge(const MomentAccumulator& other, std::size_t begin, std::size_t end) {
    sums_.merge(other.sums_, begin, end);
  }

  /// The moments of feature `j`.
  Moments get_moments(std::size_t group, std::size_t j) const;
  double get_total_weight(std::size_t group) const { return sum_lanes(group, /*term=*/0); }
  /// The mean of feature `j` minus its origin. The group's total weight must be positive.
  double compute_mean_offset(std::size_t group, std::size_t j) const;
  /// The biased covariance. Requires j <= i, and j == i with SecondMoments::variances.
  double compute_covariance(std::size_t group, std::size_t i, std::size_t j) const;

  /// The number of values that serialize_group writes.
  std::size_t serialized_size() const {
    return 1 + n_features_ + (has_covariances_ ? n_features_ * (n_features_ + 1) / 2 : n_features_);
  }
  /// Writes the group's terms times `scale`, in an order that is the same on every instruction set.
  void serialize_group(std::size_t group, double scale, double* values) const;
  /// Sets the group's terms, which must be zero, to `values` times `scale`.
  void deserialize_group(std::size_t group, double scale, const double* values);

 private:
  std::size_t get_deviation_term(std::size_t j) const;
  std::size_t get_product_term(std::size_t i, std::size_t j) const;
  std::vector<std::size_t> list_serialized_terms() const;
  double sum_lanes(std::size_t group, std::size_t term) const;

  std::size_t n_features_;
  bool has_covariances_;
  const double* origins_;
  /// With transposed tiles, each term has `n_lanes_` partial sums, and the terms are in the order
  /// of the kernel add_tile_moments. Otherwise a group consists of rows of `stride_` terms: the
  /// total weight, the deviations, their squares, and then the matrix of their products.
  std::size_t n_lanes_, stride_, n_terms_;
  parallel::SumAccumulator sums_;
};

}  // namespace mlx::classic::stats
