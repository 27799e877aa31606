// Implements simd/row_ops.hpp. No operation is fused, and sums use the canonical order.
#pragma once

#include "simd/impl/loops.hpp"
#include "simd/impl/norms.hpp"

namespace mlx::classic::simd {
namespace {

void convert_to_double(const float* values, std::size_t count, double* out) {
  std::size_t j = 0;
  for (; j + kDoubleLanes <= count; j += kDoubleLanes) store(out + j, load_as_doubles(values + j));
  for (; j < count; ++j) out[j] = values[j];
}

void apply_sqrt(double* values, std::size_t count) {
  // A short array was just written by scalar stores, which cannot be forwarded to a vector load.
  if (count < 32) {
    for (std::size_t j = 0; j < count; ++j) values[j] = sqrt(values[j]);
    return;
  }
  for_each_vector_then_scalar(count, [&](std::size_t j, auto tag) {
    store(values + j, sqrt(load<decltype(tag)>(values + j)));
  });
}

bool normalize_row(double* row, std::size_t n_dims, bool center) {
  const auto load_column = [&](std::size_t j, auto tag) { return load<decltype(tag)>(row + j); };
  const auto transform_row = [&](const auto& function) {
    for_each_vector_then_scalar(
        n_dims, [&](std::size_t j, auto tag) { store(row + j, function(load_column(j, tag))); });
  };
  const auto compute_squared_norm = [&] {
    return reduce_canonical<SquaredL2Op>(n_dims, [&](std::size_t j, auto tag) {
      return SquaredL2Op::compute_term(load_column(j, tag));
    });
  };

  double squared_norm = compute_squared_norm();
  // Rescale by a power of two if the squares may have underflowed or overflowed.
  if (squared_norm < 0x1p-800 || squared_norm > 0x1p800) {
    const double factor = squared_norm < 1 ? 0x1p700 : 0x1p-700;
    transform_row([&](auto x) { return x * factor; });
    squared_norm = compute_squared_norm();
  }
  if (center) {
    // Subtracting row[0] first cancels a common offset exactly, so a constant row becomes zero.
    const double offset = row[0];
    // reduce_canonical uses only the Op's `combine`, so this is a plain sum.
    const double mean =
        reduce_canonical<SquaredL2Op>(
            n_dims, [&](std::size_t j, auto tag) { return load_column(j, tag) - offset; }) /
        static_cast<double>(n_dims);
    transform_row([&](auto x) { return x - offset - mean; });
    squared_norm = compute_squared_norm();
  }
  if (squared_norm == 0) return false;
  const double factor = 1 / sqrt(squared_norm);
  transform_row([&](auto x) { return x * factor; });
  return true;
}

}  // namespace
}  // namespace mlx::classic::simd
