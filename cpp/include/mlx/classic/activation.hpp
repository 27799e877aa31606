// The activation functions of neural networks.
#pragma once

#include <cstdint>

#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// A function of the pre-activation z.
enum class Activation : std::uint8_t {
  identity,          ///< z
  logistic,          ///< 1 / (1 + exp(-slope z))
  tanh,              ///< tanh(z)
  relu,              ///< max(z, 0)
  softplus,          ///< ln(1 + exp(z))
  piecewise_linear,  ///< 1/2 + slope z, clamped to [0, 1]
  heaviside,         ///< 1 if z > 0, and otherwise 0. It has no gradient.
  exponential,       ///< exp(z)
};

/// Applies an activation function elementwise.
/// @param z Dense pre-activations.
/// @param activation The function.
/// @param slope The parameter of `logistic` and `piecewise_linear`, in (0, 1e30).
/// @return A matrix with the shape and dtype of `z`.
/// @throws InvalidArgument if `activation` or `slope` is out of range.
Matrix activate(const MatrixView& z, Activation activation, double slope = 1);

}  // namespace mlx::classic
