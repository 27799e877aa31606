// Each feature's lowest distinct values. The result does not depend on the order of the rows, or on
// how they are split among threads, batches and chunks.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "base/buffer.hpp"
#include "simd/statistics.hpp"
#include "simd/types.hpp"
#include "stats/resolution.hpp"

namespace mlx::classic::naive_bayes {

class LowestValues {
 public:
  explicit LowestValues(std::size_t n_features)
      : n_features_(n_features),
        stride_(base::round_up(n_features, simd::kMaxLanes) + simd::kMaxLanes / 2),
        values_(simd::kLowestValueCount * stride_, HUGE_VAL) {}

  /// The columns of `rows` are the features from `first_feature`. NaN and zero weights are skipped.
  void add_rows(const simd::RowSlice& rows, const double* weights, std::size_t first_feature) {
    simd::get_statistics_kernels().update_lowest_values(rows, weights, &values_[first_feature],
                                                        stride_);
  }

  /// `other` is a result of get_values.
  void merge(const std::vector<double>& other) { merge_rows(other.data(), n_features_); }
  void merge(const LowestValues& other) { merge_rows(other.values_.data(), stride_); }

  /// Returns the values in the layout of GaussianStatistics::lowest_values.
  std::vector<double> get_values() const {
    std::vector<double> values(simd::kLowestValueCount * n_features_);
    for (std::size_t rank = 0; rank < simd::kLowestValueCount; ++rank)
      std::copy_n(&values_[rank * stride_], n_features_, values.data() + rank * n_features_);
    return values;
  }

 private:
  void merge_rows(const double* data, std::size_t stride) {
    const double* rows[simd::kLowestValueCount];
    for (std::size_t rank = 0; rank < simd::kLowestValueCount; ++rank)
      rows[rank] = data + rank * stride;
    add_rows({rows, simd::kLowestValueCount, /*first_col=*/0, n_features_}, /*weights=*/nullptr,
             /*first_feature=*/0);
  }

  /// `stride_` includes padding for the kernel's last vector.
  std::size_t n_features_, stride_;
  base::Buffer<double> values_;
};

/// The smallest difference among a feature's `lowest_values`. Differences of the size of rounding
/// error count only if there is no other. 0 if there is no difference at all.
inline double find_smallest_step(const std::vector<double>& lowest_values, std::size_t feature) {
  const std::size_t stride = lowest_values.size() / simd::kLowestValueCount;
  double step = HUGE_VAL, rounding_step = 0;
  for (std::size_t index = feature + stride; index < lowest_values.size(); index += stride) {
    const double lower = lowest_values[index - stride], upper = lowest_values[index];
    if (!std::isfinite(upper)) break;
    if (stats::exceeds_rounding_error(lower, upper)) {
      step = std::min(step, upper - lower);
    } else {
      rounding_step = upper - lower;
    }
  }
  return std::isfinite(step) ? step : rounding_step;
}

}  // namespace mlx::classic::naive_bayes
