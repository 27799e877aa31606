// Implements simd/neural.hpp: activation functions and optimizer steps.
#pragma once

#include "simd/impl/exp_log.hpp"
#include "simd/impl/loops.hpp"
#include "simd/neural.hpp"

namespace mlx::classic::simd {
namespace {

/// Calls body(function, derivative), so that the loops in `body` do not branch on the type.
/// `function` takes the input z, and `derivative` takes the output a = function(z).
template <class T, class Body>
void dispatch_activation(ActivationParams activation, Body body) {
  using V = Vec<T>;
  using Type = ActivationParams::Type;
  const V zero{}, one = zero + 1, slope = zero + T(activation.slope);
  switch (activation.type) {
    case Type::identity: return body([](V z) { return z; }, [=](V) { return one; });
    case Type::logistic:
      return body(
          [=](V z) {
            // The exponent is never positive, so exp cannot overflow. The last case propagates NaN.
            const V e = exp(-abs(slope * z));
            return (z < 0 ? e : z >= 0 ? one : z) / (1 + e);
          },
          [=](V a) { return slope * a * (1 - a); });
    case Type::tanh: return body([](V z) { return tanh(z); }, [](V a) { return 1 - a * a; });
    case Type::relu:
      return body([=](V z) { return max(zero, z); }, [=](V a) { return a > 0 ? one : zero; });
    case Type::softplus:
      return body([=](V z) { return max(zero, z) + log1p(exp(-abs(z))); },
                  [](V a) { return 1 - exp(-a); });
    case Type::piecewise_linear:
      return body([=](V z) { return min(one, max(zero, slope * z + T(0.5))); },
                  [=](V a) { return a * (1 - a) > 0 ? slope : zero; });
    case Type::heaviside:
      return body([=](V z) { return z > 0 ? one : z <= 0 ? zero : z; }, [=](V) { return zero; });
    case Type::exponential:
      return body(
          [=](V z) {
            return z < FloatTraits<V>::kMaxExpArgument ? exp(z) : z + T(__builtin_inf());
          },
          [](V a) { return a; });
  }
}

template <class T>
void apply_activation(ActivationParams activation, T* values, std::size_t count) {
  dispatch_activation<T>(activation, [=](auto function, auto /*derivative*/) {
    for (std::size_t i = 0; i < count; i += kLanes<T>)
      store(values + i, function(load<Vec<T>>(values + i)));
  });
}

template <class T>
void apply_activation_gradient(ActivationParams activation, const T* outputs, T* deltas,
                               std::size_t count) {
  using V = Vec<T>;
  const FlushToZeroGuard guard;
  dispatch_activation<T>(activation, [=](auto /*function*/, auto derivative) {
    for (std::size_t i = 0; i < count; i += kLanes<T>)
      store(deltas + i, load<V>(deltas + i) * derivative(load<V>(outputs + i)));
  });
}

template <class T>
void apply_row_softmax(T* values, std::size_t stride, std::size_t n_rows, std::size_t n_cols,
                       T* row_maxima, T* row_sums) {
  using V = Vec<T>;
  const std::size_t padded_cols = (n_cols + kLanes<T> - 1) / kLanes<T> * kLanes<T>,
                    tail_begin = padded_cols - kLanes<T>;
  V lane_indices{};
  for (std::size_t lane = 0; lane < kLanes<T>; ++lane) lane_indices[lane] = T(lane);
  const auto tail_mask = lane_indices < T(n_cols - tail_begin);
  const auto padding = broadcast<V>(-T(__builtin_inf()));
  // Three passes over all rows let the rows' long dependency chains overlap.
  for (std::size_t i = 0; i < n_rows; ++i) {
    T* row = values + i * stride;
    V maxima = tail_mask ? load<V>(row + tail_begin) : padding;
    store(row + tail_begin, maxima);
    for (std::size_t j = 0; j < tail_begin; j += kLanes<T>) maxima = max(maxima, load<V>(row + j));
    row_maxima[i] = reduce_lanes(maxima, [](V a, V b) { return max(a, b); });
  }
  for (std::size_t i = 0; i < n_rows; ++i) {
    V total{};
    for (T *x = values + i * stride, *end = x + padded_cols; x < end; x += kLanes<T>) {
      const V shifted = load<V>(x) - row_maxima[i];
      const V exponential = shifted <= 0 ? exp(shifted) : shifted;  // Propagates NaN.
      store(x, exponential);
      total += exponential;
    }
    row_sums[i] = reduce_sum(total);
  }
  for (std::size_t i = 0; i < n_rows; ++i) {
    const T scale = 1 / row_sums[i];
    for (T *x = values + i * stride, *end = x + padded_cols; x < end; x += kLanes<T>)
      store(x, load<V>(x) * scale);
  }
}

/// Updates `velocity`, and returns the change of the weight. `step` is -learning_rate * gradient.
template <class V, class T>
MLX_INLINE V apply_momentum(V& velocity, V step, T momentum, bool nesterov) {
  velocity = momentum * velocity + step;
  return nesterov ? momentum * velocity + step : velocity;
}

template <class T>
double apply_optimizer_step(const OptimizerParams& params, const T* gradient, std::size_t count,
                            T* weights, T* first_moments, T* second_moments) {
  using V = Vec<T>;
  using Method = OptimizerParams::Method;
  const FlushToZeroGuard guard;
  const auto learning_rate = T(params.learning_rate), weight_decay = T(params.weight_decay),
             beta1 = T(params.momentum), epsilon = T(params.epsilon);
  const auto beta2 = T(params.second_momentum), one_minus_beta1 = T(1 - params.momentum),
             one_minus_beta2 = T(1 - params.second_momentum);
  const Method method = params.method;
  V sum_squares{};
  for (std::size_t i = 0; i < count; i += kLanes<T>) {
    const auto weight = load<V>(weights + i);
    const V g = load<V>(gradient + i) + weight_decay * weight;
    auto first_moment = load<V>(first_moments + i);
    sum_squares += weight * weight;
    if (method == Method::adam) {
      first_moment = beta1 * first_moment + one_minus_beta1 * g;
      const V second_moment = beta2 * load<V>(second_moments + i) + one_minus_beta2 * g * g;
      store(second_moments + i, second_moment);
      store(weights + i, weight - learning_rate * first_moment / (sqrt(second_moment) + epsilon));
    } else if (method == Method::gradient_only) {
      first_moment = g;
    } else {
      store(weights + i, weight + apply_momentum(first_moment, -learning_rate * g, beta1,
                                                 method == Method::nesterov));
    }
    store(first_moments + i, first_moment);
  }
  return reduce_sum(sum_squares);
}

template <class T>
void train_linear_unit(const BasicRowSlice<T>& x, const double* targets,
                       const double* learning_rates, LinearUnitState& unit, double* errors) {
  const std::size_t n_dims = x.n_cols;
  double *const weights = unit.weights, *const velocity = unit.velocity;
  const double *const origin = unit.origin, *const rate_scales = unit.rate_scales;
  const double momentum = unit.momentum, l2_factor = 1 - unit.l2, l1 = unit.l1;
  // Momentum and penalties change the weights even for a sample without error.
  const bool has_momentum_or_penalty = momentum > 0 || l2_factor < 1 || l1 > 0;
  for (std::size_t i = 0; i < x.n_rows; ++i) {
    const T* row = x.rows[i];
    // Alternating between two accumulators hides the latency of mul_add.
    DoubleVec total{}, next_total{};
    for_each_masked_vector(n_dims, [&](std::size_t j, auto read) {
      const DoubleVec sum =
          mul_add(read(row + j) - load<DoubleVec>(origin + j), load<DoubleVec>(weights + j), total);
      total = next_total;
      next_total = sum;
    });
    const double output = reduce_sum(total + next_total) + unit.intercept;
    const double error = !unit.is_perceptron       ? targets[i] - output
                         : targets[i] * output > 0 ? 0
                                                   : targets[i];
    errors[i] = unit.is_perceptron ? targets[i] * output : error;
    if (error == 0 && !has_momentum_or_penalty) continue;
    const double step = learning_rates[i] * error;
    unit.intercept += apply_momentum(unit.intercept_velocity, step * unit.intercept_rate_scale,
                                     momentum, /*nesterov=*/false);
    for_each_masked_vector(n_dims, [&](std::size_t j, auto read) {
      const DoubleVec direction =
          (read(row + j) - load<DoubleVec>(origin + j)) * load<DoubleVec>(rate_scales + j);
      const auto weight = load<DoubleVec>(weights + j);
      if (!has_momentum_or_penalty)
        return store(weights + j, mul_add(direction, broadcast<DoubleVec>(step), weight));
      auto lane_velocity = load<DoubleVec>(velocity + j);
      const DoubleVec updated = l2_factor * weight + apply_momentum(lane_velocity, step * direction,
                                                                    momentum, /*nesterov=*/false);
      store(velocity + j, lane_velocity);
      // Soft thresholding applies the L1 penalty.
      store(weights + j,
            updated - min(max(updated, broadcast<DoubleVec>(-l1)), broadcast<DoubleVec>(l1)));
    });
  }
}

}  // namespace
}  // namespace mlx::classic::simd
