// The decision values of a block of rows, and the classes that they predict.
//
// `values` is column-major: output k of row i is values[k * stride + i].
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlx/classic/matrix.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linalg {

/// Computes rows * coef' + intercept. `coef` is float64, of shape (n_outputs, n_features).
void compute_decision_values(const simd::RowSlice& rows, MatrixView coef, const double* intercept,
                             double* values, std::size_t stride);

/// Reports a value that is not finite as an overflow, so the caller must rule out non-finite input.
void check_finite_decision_values(const double* values, std::size_t n_outputs, std::size_t n_rows,
                                  std::size_t stride);

/// The lowest k that maximizes values[k * stride].
template <class T>
std::size_t find_argmax_strided(const T* values, std::size_t count, std::size_t stride) {
  std::size_t best = 0;
  for (std::size_t k = 1; k < count; ++k)
    best = values[k * stride] > values[best * stride] ? k : best;
  return best;
}

/// The index of the predicted class, where `values` points to one row's first output. Two classes
/// share one output, which is positive for the second.
inline std::size_t predict_class_index(const double* values, std::size_t n_classes,
                                       std::size_t stride) {
  return n_classes == 2 ? std::size_t(*values > 0) : find_argmax_strided(values, n_classes, stride);
}

/// Transposes `values` into `n_rows` rows of the float64 matrix `out`, from `first_row` on.
void write_decision_values(const double* values, std::size_t stride, std::size_t first_row,
                           std::size_t n_rows, MatrixBuilder& out);

/// Throws InvalidArgument unless `classes` is non-empty, non-negative and strictly increasing.
void check_class_ids(const std::vector<std::int32_t>& classes);

}  // namespace mlx::classic::linalg
