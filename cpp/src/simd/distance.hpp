// Distances between rows, in double precision.
//
// A *reduced* distance omits the final root: the squared distance, for the Euclidean metric. The
// *canonical* distance is computed from direct differences, without fused multiply-add and in a
// fixed summation order. It is bitwise equal on every instruction set and decides every comparison.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/types.hpp"

namespace mlx::classic::simd {

/// The formula of a reduced distance. The kernels depend on the order of the enumerators.
///
/// The values from `gower` on are *ratio metrics*, which are not a sum or maximum over coordinate
/// differences. Only the kernels of this header and SearchKernels::find_points_within support all
/// of them.
enum class Norm : std::uint8_t {
  squared_l2,
  l1,
  linf,
  lp,
  hamming,
  gower,
  canberra,
  bray_curtis,
  nan_euclidean,
  russell_rao,
  yule
};

/// The maximum number of sums that DistanceKernels::compute_ratio_sums writes.
constexpr std::size_t kMaxRatioSums = 3;

/// The distance of two rows whose ratio metric has a zero denominator: the largest float32.
constexpr double kMaxDistance = 0x1.fffffep127;

/// One column's terms in Gower's distance between the values a and b.
///
/// The numerator gains min(|a - b| * scale, max_difference). The denominator gains `weight` if
/// a + b > presence_threshold. If a or b is NaN, they gain `missing_difference` and
/// `missing_weight` instead.
struct GowerColumn {
  double scale, max_difference, weight, presence_threshold;
  double missing_difference = 0, missing_weight = 0;
};

struct DistanceParams {
  Norm norm;
  double p;  ///< The exponent of Norm::lp, or the weight of differences in Norm::bray_curtis.
  std::size_t n_dims;
  const GowerColumn* gower_columns = nullptr;  ///< `n_dims` entries, for Norm::gower.
};

/// Computes the reduced distances from `n_rows` rows to `n_points` points in panels of doubles. The
/// rows of `out` are `out_stride` apart and padded.
using DistanceMatrixKernel = void (*)(const DistanceParams& params, RowPointers rows,
                                      std::size_t n_rows, const double* panels,
                                      std::size_t n_points, double* out, std::size_t out_stride);

struct DistanceKernels {
  /// Sets out[i] to the canonical reduced distance between a[i] and b[i].
  void (*compute_distances)(const DistanceParams& params, RowPointers a, RowPointers b,
                            std::size_t n_pairs, double* out);

  /// Canonical reduced distances.
  DistanceMatrixKernel compute_distance_matrix;

  /// Like compute_distance_matrix, but faster for Norm::squared_l2, with a relative error of at
  /// most (n_dims + 2) * 2^-52 from the canonical distances.
  DistanceMatrixKernel estimate_distance_matrix;

  /// Writes up to kMaxRatioSums partial sums of a ratio metric over one block of coordinates, so
  /// that high-dimensional rows can be processed in blocks. The summation order is not canonical.
  /// Supports neither Norm::gower nor Norm::nan_euclidean.
  void (*compute_ratio_sums)(const DistanceParams& params, const double* a, const double* b,
                             double* sums);

  /// Returns the distance, given the totals of compute_ratio_sums over all blocks.
  double (*combine_ratio_sums)(const DistanceParams& params, const double* sums);
};

const DistanceKernels& get_distance_kernels();

}  // namespace mlx::classic::simd
