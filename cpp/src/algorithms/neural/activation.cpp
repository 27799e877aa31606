#include "mlx/classic/activation.hpp"

#include <algorithm>

#include "algorithms/neural/layers.hpp"
#include "data/row_reader.hpp"
#include "simd/neural.hpp"

namespace mlx::classic {
namespace {

template <class T>
Matrix activate_as(MatrixView z, simd::ActivationParams params) {
  MatrixBuilder out(z.dtype(), z.rows(), z.cols());
  base::Buffer<T> padded_row(neural::get_padded_stride(z.cols()), T{0});
  for (std::size_t i = 0; i < z.rows(); ++i) {
    data::copy_row(z, i, padded_row.data());
    simd::get_neural_kernels<T>().apply_activation(params, padded_row.data(), z.cols());
    std::copy_n(padded_row.data(), z.cols(), out.mutable_data<T>() + i * z.cols());
  }
  return out;
}

}  // namespace

Matrix activate(const MatrixView& z, Activation activation, double slope) {
  const simd::ActivationParams params = neural::make_activation_params(activation, slope);
  return z.dtype() == DType::float32 ? activate_as<float>(z, params)
                                     : activate_as<double>(z, params);
}

}  // namespace mlx::classic
