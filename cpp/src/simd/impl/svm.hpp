// Implements simd/svm.hpp: kernel matrices and SMO steps.
#pragma once

#include "simd/impl/exp_log.hpp"
#include "simd/impl/norms.hpp"
#include "simd/impl/register_tile.hpp"
#include "simd/svm.hpp"

namespace mlx::classic::simd {
namespace {

/// A sink of the register tile that stores the results of row i at out[i].
template <class T>
struct RowPointerSink {
  T* const* out;

  template <std::size_t Width>
  MLX_INLINE void operator()(std::size_t row, std::size_t first_point,
                             const Vec<T> (&values)[Width]) const {
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      store(out[row] + first_point + w * kLanes<T>, values[w]);
    }
  }
};

/// base^degree, by repeated squaring.
template <class V>
MLX_INLINE V compute_integer_power(V base, std::uint64_t degree) {
  V power = V{} + 1;
  for (; degree > 1; degree /= 2, base *= base) {
    if (degree % 2 == 1) power *= base;
  }
  return degree == 1 ? power * base : power;
}

template <class T>
void compute_kernel_matrix(const KernelParams& params, const T* const* rows, std::size_t n_rows,
                           const T* panels, std::size_t n_points, T* const* out) {
  using V = Vec<T>;
  // `function` is applied in a separate pass, because the register tile needs every register.
  const auto fill_matrix = [&](auto op, auto function) {
    for (std::size_t begin = 0; begin < n_rows; begin += kRegisterTileRows) {
      const std::size_t batch_size = min(kRegisterTileRows, n_rows - begin);
      RowPointerSink<T> sink{out + begin};
      compute_all_pairs(op, rows + begin, batch_size, panels, n_points, params.n_dims, sink);
      for (std::size_t row = begin; row < begin + batch_size; ++row) {
        for (T *values = out[row], *end = values + n_points; values < end; values += kLanes<T>)
          store(values, function(load<V>(values)));
      }
    }
  };
  const auto gamma = T(params.gamma), coef0 = T(params.coef0);
  const std::uint64_t degree = params.degree;
  switch (params.type) {
    case KernelParams::Type::polynomial:
      return fill_matrix(TileOp<DotProductOp, V>{},
                         [=](V dot) { return compute_integer_power(dot * gamma + coef0, degree); });
    case KernelParams::Type::sigmoid:
      return fill_matrix(TileOp<DotProductOp, V>{},
                         [=](V dot) { return tanh(dot * gamma + coef0); });
    case KernelParams::Type::rbf:
      return fill_matrix(TileOp<SquaredL2Op, V>{},
                         [=](V squared_distance) { return exp(squared_distance * -gamma); });
  }
}

void compute_gradient_extremes(std::size_t n_blocks, const double* lower, const double* upper,
                               const double* beta, const double* gradient, double* max_gradients,
                               double* min_gradients) {
  const auto infinity = broadcast<DoubleVec>(__builtin_inf());
  for (std::size_t block = 0; block < n_blocks; ++block) {
    DoubleVec maxima = -infinity, minima = infinity;
    for (std::size_t t = block * kGradientBlockSize; t < (block + 1) * kGradientBlockSize;
         t += kDoubleLanes) {
      const auto betas = load<DoubleVec>(beta + t), gradients = load<DoubleVec>(gradient + t);
      maxima = max(betas < load<DoubleVec>(upper + t) ? gradients : -infinity, maxima);
      minima = min(betas > load<DoubleVec>(lower + t) ? gradients : infinity, minima);
    }
    max_gradients[block] = reduce_max(maxima);
    min_gradients[block] = reduce_min(minima);
  }
}

/// Finds the index of the maximum of consecutive vectors in one pass, by replacing each value's low
/// bits with its index.
class RunningArgmax {
 public:
  MLX_INLINE RunningArgmax() {
    for (std::size_t lane = 0; lane < kDoubleLanes; ++lane) indices_[lane] = lane;
  }

  MLX_INLINE void add_values(DoubleVec values) {
    maxima_ =
        max(bit_cast<DoubleVec>((bit_cast<UInt64Vec>(values) & ~kIndexMask) | indices_), maxima_);
    indices_ += kDoubleLanes;
  }
  MLX_INLINE std::size_t get_index() const {
    return kIndexMask & bit_cast<std::uint64_t>(reduce_max(maxima_));
  }

 private:
  static constexpr std::uint64_t kIndexMask = kMaxSubproblemSize - 1;

  DoubleVec maxima_ = broadcast<DoubleVec>(-__builtin_inf());
  UInt64Vec indices_{};
};

/// SMO with second-order working set selection (Fan, Chen and Lin 2005). Each step increases
/// beta[i] and decreases beta[j] by the same amount.
template <class T>
std::size_t run_smo_steps(const DualSubproblem& problem, const T* const* kernel_matrix,
                          double tolerance, std::size_t max_steps) {
  // kMinCurvature replaces a curvature that is not positive, like TAU in libsvm.
  constexpr double kBoundPenalty = 1e300, kMinCurvature = 1e-200;
  const std::size_t size = problem.size;
  const std::size_t padded_size = (size + kDoubleLanes - 1) / kDoubleLanes * kDoubleLanes;
  double *const beta = problem.beta, *const gradient = problem.gradient;
  // Adding a penalty to the gradient excludes a variable at that bound from the selection.
  alignas(kVectorBytes) double upper_penalty[kMaxSubproblemSize], lower_penalty[kMaxSubproblemSize],
      diagonal[kMaxSubproblemSize];
  const auto update_penalties = [&](std::size_t t) {
    upper_penalty[t] = beta[t] < problem.upper[t] ? 0 : -kBoundPenalty;
    lower_penalty[t] = beta[t] > problem.lower[t] ? 0 : kBoundPenalty;
  };
  for (std::size_t t = 0; t < padded_size; ++t) {
    update_penalties(t);
    diagonal[t] = t < size ? kernel_matrix[t][t] : 0;
  }

  const T *row_i = kernel_matrix[0], *row_j = kernel_matrix[0];
  double step = 0;
  for (std::size_t n_steps = 0;; ++n_steps) {
    // Apply the previous step to the gradient, and select i by the highest gradient.
    RunningArgmax gradient_argmax;
    auto min_gradients = broadcast<DoubleVec>(kBoundPenalty);
    for (std::size_t t = 0; t < padded_size; t += kDoubleLanes) {
      const DoubleVec gradients =
          mul_add(load_as_doubles(row_j + t) - load_as_doubles(row_i + t),
                  broadcast<DoubleVec>(step), load<DoubleVec>(gradient + t));
      store(gradient + t, gradients);
      gradient_argmax.add_values(gradients + load<DoubleVec>(upper_penalty + t));
      min_gradients = min(gradients + load<DoubleVec>(lower_penalty + t), min_gradients);
    }
    const std::size_t i = gradient_argmax.get_index();
    const double max_gradient = gradient[i] + upper_penalty[i];
    const double max_violation = max_gradient - reduce_min(min_gradients);
    if (!(max_violation >= tolerance) || n_steps == max_steps || i >= size) return n_steps;

    // Select j by the highest gain in the objective.
    row_i = kernel_matrix[i];
    RunningArgmax gain_argmax;
    for (std::size_t t = 0; t < padded_size; t += kDoubleLanes) {
      const DoubleVec violations =
          max(max_gradient - (load<DoubleVec>(gradient + t) + load<DoubleVec>(lower_penalty + t)),
              DoubleVec{});
      const DoubleVec curvatures =
          diagonal[i] + load<DoubleVec>(diagonal + t) - 2 * load_as_doubles(row_i + t);
      gain_argmax.add_values(violations * violations /
                             max(curvatures, broadcast<DoubleVec>(kMinCurvature)));
    }
    const std::size_t j = gain_argmax.get_index();
    const double violation = max_gradient - (gradient[j] + lower_penalty[j]);
    if (!(violation > 0) || j >= size) return n_steps;

    row_j = kernel_matrix[j];
    const double max_increase = problem.upper[i] - beta[i],
                 max_decrease = beta[j] - problem.lower[j];
    step = min(violation / max(diagonal[i] + diagonal[j] - 2 * double(row_i[j]), kMinCurvature),
               min(max_increase, max_decrease));
    beta[i] = step >= max_increase * kBoundSnapFraction ? problem.upper[i] : beta[i] + step;
    beta[j] = step >= max_decrease * kBoundSnapFraction ? problem.lower[j] : beta[j] - step;
    update_penalties(i);
    update_penalties(j);
  }
}

}  // namespace
}  // namespace mlx::classic::simd
