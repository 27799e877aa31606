// Kernel functions and sequential minimal optimization (SMO) for support vector machines.
//
// The dual problem is: maximize y.beta - beta' K beta / 2, subject to sum(beta) = 0 and
// lower <= beta <= upper. Its gradient is y - K beta. The *maximum violation* is the highest
// gradient of a variable that can increase minus the lowest of a variable that can decrease.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mlx::classic::simd {

/// A kernel function K(a, b).
struct KernelParams {
  enum class Type : std::uint8_t {
    polynomial,  ///< (gamma * a.b + coef0)^degree
    sigmoid,     ///< tanh(gamma * a.b + coef0)
    rbf          ///< exp(-gamma * |a - b|^2)
  } type;
  double gamma, coef0;
  std::uint64_t degree;
  std::size_t n_dims;
};

constexpr std::size_t kMaxSubproblemSize = 512;

/// A dual problem of at most kMaxSubproblemSize variables. The arrays are padded to a multiple of
/// kMaxLanes with variables whose bounds are both zero.
struct DualSubproblem {
  std::size_t size;
  const double *lower, *upper;
  double *beta, *gradient;
};

/// The number of variables per block in WorkingSetKernels::compute_gradient_extremes.
constexpr std::size_t kGradientBlockSize = 32;

/// A step that covers this fraction of a variable's distance to a bound sets it to that bound.
/// Otherwise a rounding error could leave the variable free, which would shift the intercept.
constexpr double kBoundSnapFraction = 1 - 1e-14;

template <class T>
struct SvmKernels {
  /// Evaluates the kernel function between `n_rows` rows and `n_points` points in panels. Each row
  /// of `out` is padded.
  void (*compute_kernel_matrix)(const KernelParams& params, const T* const* rows,
                                std::size_t n_rows, const T* panels, std::size_t n_points,
                                T* const* out);

  /// Runs up to `max_steps` SMO steps, until the maximum violation is below `tolerance`. Returns
  /// the number of steps.
  std::size_t (*run_smo_steps)(const DualSubproblem& problem, const T* const* kernel_matrix,
                               double tolerance, std::size_t max_steps);
};

struct WorkingSetKernels {
  /// For each block of kGradientBlockSize variables, writes the highest gradient of a variable that
  /// can increase and the lowest gradient of a variable that can decrease.
  void (*compute_gradient_extremes)(std::size_t n_blocks, const double* lower, const double* upper,
                                    const double* beta, const double* gradient,
                                    double* max_gradients, double* min_gradients);
};

/// T is float or double.
template <class T>
const SvmKernels<T>& get_svm_kernels();

const WorkingSetKernels& get_working_set_kernels();

}  // namespace mlx::classic::simd
