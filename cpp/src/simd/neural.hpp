// Activation functions and optimizer steps of neural networks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/types.hpp"

namespace mlx::classic::simd {

struct ActivationParams {
  /// The values equal those of mlx::classic::Activation.
  enum class Type : std::uint8_t {
    identity,
    logistic,
    tanh,
    relu,
    softplus,
    piecewise_linear,
    heaviside,
    exponential
  } type;
  double slope;  ///< Scales the input of Type::logistic and Type::piecewise_linear.
};

struct OptimizerParams {
  /// `gradient_only` leaves the weights unchanged and stores the gradient as the first moment.
  enum class Method : std::uint8_t { adam, momentum, nesterov, gradient_only } method;
  double learning_rate = 0;
  double momentum = 0;         ///< Also Adam's beta_1.
  double second_momentum = 0;  ///< Adam's beta_2.
  double epsilon = 0;
  double weight_decay = 0;  ///< weight_decay * weight is added to the gradient.
};

/// A linear unit with the output weights.(x - origin) + intercept, trained one sample at a time.
struct LinearUnitState {
  double *weights, *velocity;
  const double* origin;
  const double* rate_scales;  ///< The factor on the learning rate of each weight.
  double intercept_rate_scale, intercept = 0, intercept_velocity = 0;
  /// Each step multiplies the weights by 1 - l2, and soft-thresholds them by l1.
  double momentum = 0, l2 = 0, l1 = 0;
  /// If set, the targets are +1 or -1, and only samples with target * output <= 0 have an error.
  bool is_perceptron = false;
};

/// Arrays of weights and activations are padded.
template <class T>
struct NeuralKernels {
  void (*apply_activation)(ActivationParams activation, T* values, std::size_t count);

  /// Multiplies `deltas` by the derivative of the activation, computed from its `outputs`.
  void (*apply_activation_gradient)(ActivationParams activation, const T* outputs, T* deltas,
                                    std::size_t count);

  /// Replaces each value with exp(value - row_maxima[row]) / row_sums[row], and writes both of
  /// those arrays. The rows of `values` are `stride` apart.
  void (*apply_row_softmax)(T* values, std::size_t stride, std::size_t n_rows, std::size_t n_cols,
                            T* row_maxima, T* row_sums);

  /// Updates `weights` and the moments. Returns the sum of the squared weights before the update.
  double (*apply_optimizer_step)(const OptimizerParams& params, const T* gradient,
                                 std::size_t count, T* weights, T* first_moments,
                                 T* second_moments);

  /// Updates `unit` once per row of `x`. Writes each row's error before its update: target -
  /// output, or the margin target * output for a perceptron.
  void (*train_linear_unit)(const BasicRowSlice<T>& x, const double* targets,
                            const double* learning_rates, LinearUnitState& unit, double* errors);
};

/// T is float or double.
template <class T>
const NeuralKernels<T>& get_neural_kernels();

}  // namespace mlx::classic::simd
