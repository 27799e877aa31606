// Elementwise operations on one row. The results are bitwise equal on every instruction set.
#pragma once

#include <cstddef>

namespace mlx::classic::simd {

struct RowKernels {
  /// The number of floats in a vector. A panel of doubles holds half as many points.
  std::size_t n_float_lanes;

  void (*convert_to_double)(const float* values, std::size_t count, double* out);

  /// Replaces each of `values` with its square root.
  void (*apply_sqrt)(double* values, std::size_t count);

  /// Scales `row` to unit L2 norm, after subtracting its mean if `center` is set. Returns false if
  /// the norm is zero.
  bool (*normalize_row)(double* row, std::size_t n_dims, bool center);
};

const RowKernels& get_row_kernels();

}  // namespace mlx::classic::simd
