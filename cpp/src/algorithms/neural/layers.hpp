// The memory layout of a network's dense layers, and their forward pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "mlx/classic/activation.hpp"
#include "simd/linalg.hpp"
#include "simd/neural.hpp"
#include "simd/types.hpp"

namespace mlx::classic::neural {

/// Validates its arguments, and converts them for the SIMD routines.
simd::ActivationParams make_activation_params(Activation activation, double slope);

/// The row stride of a working buffer: a multiple of simd::kMaxLanes, but not of 64 elements, at
/// which the rows would map to only a few cache sets.
constexpr std::size_t get_padded_stride(std::size_t n_cols) {
  const std::size_t stride = base::round_up(n_cols, simd::kMaxLanes);
  return stride % 64 == 0 ? stride + simd::kMaxLanes : stride;
}

/// The location of a layer in the parameter array: `n_inputs` rows of coefficients from `offset`,
/// followed by one row of intercepts.
struct Layer {
  std::size_t n_inputs, n_outputs, offset, stride;

  std::size_t end() const { return offset + (n_inputs + 1) * stride; }
};

enum class ParameterLayout : std::uint8_t {
  packed,  ///< As in Mlp::parameters.
  padded,  ///< With get_padded_stride, for training.
};

std::vector<Layer> make_layers(const std::vector<std::int64_t>& layer_sizes,
                               ParameterLayout layout);

/// A layer's inputs or outputs for some samples, with one row per sample.
template <class T>
struct ActivationBlock {
  const T* data;
  std::size_t n_rows;
  std::ptrdiff_t stride;
};

/// out = input * coefficients + intercepts, with the stride get_padded_stride(layer.n_outputs).
template <class T>
ActivationBlock<T> forward_dense(const Layer& layer, const T* parameters, ActivationBlock<T> input,
                                 T* out) {
  const T* coef = parameters + layer.offset;
  const T* intercepts = coef + layer.n_inputs * layer.stride;
  const std::size_t out_stride = get_padded_stride(layer.n_outputs);
  simd::get_matrix_kernels<T>().gemm({input.n_rows, layer.n_outputs, layer.n_inputs, input.data,
                                      input.stride, /*a_col_stride=*/1, coef, layer.stride,
                                      intercepts, /*c_stride=*/0, out, out_stride});
  return {out, input.n_rows, std::ptrdiff_t(out_stride)};
}

}  // namespace mlx::classic::neural
