// Reduced distances between sparse rows, under the squared L2 or the L1 norm.
#pragma once

#include "data/sparse_row.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {

// InvertedIndex and SparseCenters estimate a distance by subtracting from the sum of two norms.

/// Bounds the absolute error of such an estimate that is due to squares that underflow.
constexpr double kUnderflowError = 0x1p-1000;
/// An estimate below this fraction of the sum of the norms has lost too many digits to
/// cancellation.
constexpr double kCancellationThreshold = 1e-4;

/// The reduced distance from the origin. It may round differently from the canonical distance.
inline double compute_reduced_norm(const data::SparseRow& row, const simd::DistanceParams& params) {
  return params.norm == simd::Norm::squared_l2 ? row.compute_squared_norm() : row.compute_l1_norm();
}

/// The canonical reduced distance, bitwise equal to that of the dense kernels.
double compute_reduced_distance(const data::SparseRow& a, const data::SparseRow& b,
                                const simd::DistanceParams& params);

}  // namespace mlx::classic::distance
