// Matrix products, transposition, and row and column sums.
#pragma once

#include <cstddef>

#include "simd/types.hpp"

namespace mlx::classic::simd {

/// The operands of out = A * B + C, where A is n_rows x depth and B is depth x n_cols. Strides are
/// in elements. The rows of `out` are padded.
template <class T>
struct GemmParams {
  std::size_t n_rows, n_cols, depth;
  const T* a;
  std::ptrdiff_t a_row_stride, a_col_stride;
  const T* b;
  std::size_t b_stride;
  const T* c;  ///< Null for a zero matrix.
  std::size_t c_stride;
  T* out;
  std::size_t out_stride;
};

/// The kernels that exist for both float and double.
template <class T>
struct MatrixKernels {
  /// The number of T in a vector, and so of points in a panel.
  std::size_t n_lanes;

  /// Converts the rows of `x` to panels. The last row is repeated to fill the last panel.
  void (*pack_panels)(const BasicRowSlice<T>& x, T* panels);

  /// Writes the transpose of `x`. The rows of `out` are `out_stride` apart and padded.
  void (*transpose_rows)(const BasicRowSlice<T>& x, T* out, std::size_t out_stride);

  /// Adds weights[i] times row i of `x` to `sums`, for every i.
  void (*add_weighted_rows)(const BasicRowSlice<T>& x, const double* weights, double* sums);

  void (*gemm)(const GemmParams<T>& params);
};

/// The kernels that exist only for double.
struct LinalgKernels {
  /// Sets out[i] to the dot product of row i of `x` with `weights`. A row's result does not depend
  /// on the other rows or on its position in `x`.
  void (*gemv)(const RowSlice& x, const double* weights, double* out);

  /// Computes the dot products of `n_rows` rows with `n_points` points in panels. The rows of `out`
  /// are `out_stride` apart and padded.
  void (*compute_dot_matrix)(std::size_t n_dims, RowPointers rows, std::size_t n_rows,
                             const double* panels, std::size_t n_points, double* out,
                             std::size_t out_stride);

  /// Adds the row sums of a row-major block to `row_sums`, and its column sums to `column_sums`,
  /// which is padded or null.
  void (*add_block_sums)(const double* block, std::size_t stride, std::size_t n_rows,
                         std::size_t n_cols, double* row_sums, double* column_sums);
};

/// T is float or double.
template <class T>
const MatrixKernels<T>& get_matrix_kernels();

const LinalgKernels& get_linalg_kernels();

}  // namespace mlx::classic::simd
