#include "algorithms/svm/smo.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/buffer.hpp"
#include "simd/linalg.hpp"
#include "simd/svm.hpp"
#include "simd/types.hpp"

namespace mlx::classic::svm {
namespace {

/// The number of SMO steps between pattern moves. The first move follows one step per variable.
constexpr std::int64_t kPatternMoveInterval = 64;

/// An exact line search along beta - previous_beta: the pattern move of Hooke and Jeeves (1961).
/// With a low-rank kernel, SMO steps zigzag, and their sum is a much better direction.
template <class T>
void apply_pattern_move(DualProblem& problem, std::size_t n_variables,
                        const T* const* kernel_matrix, const std::vector<double>& previous_beta) {
  std::vector<std::size_t> indices;
  std::vector<double> direction;
  std::vector<const T*> kernel_rows;
  for (std::size_t t = 0; t < n_variables; ++t) {
    if (problem.beta[t] == previous_beta[t]) continue;
    if (!problem.is_free(t)) return;
    indices.push_back(t);
    direction.push_back(problem.beta[t] - previous_beta[t]);
    kernel_rows.push_back(kernel_matrix[t]);
  }
  // With two variables, the direction is that of an SMO step, which is already optimal.
  if (indices.size() < 3) return;
  // Enforce sum(direction) = 0, since a large step would amplify its rounding error.
  direction.back() = -std::accumulate(direction.begin(), direction.end() - 1, 0.0);
  std::vector<double> kernel_product(n_variables);  // K direction
  simd::get_matrix_kernels<T>().add_weighted_rows(
      {kernel_rows.data(), kernel_rows.size(), /*first_col=*/0, n_variables}, direction.data(),
      kernel_product.data());

  const auto get_bound = [&](std::size_t i) {
    return (direction[i] > 0 ? problem.upper : problem.lower)[indices[i]];
  };
  const auto compute_max_step = [&](std::size_t i) {
    return std::abs((get_bound(i) - problem.beta[indices[i]]) / direction[i]);
  };
  double derivative = 0, curvature = 0, step_size = base::kInfinity;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    derivative += direction[i] * problem.gradient[indices[i]];
    curvature += direction[i] * kernel_product[indices[i]];
    step_size = std::min(step_size, compute_max_step(i));
  }
  if (!(derivative > 0 && curvature > 0)) return;
  step_size = std::min(step_size, derivative / curvature);
  if (step_size == base::kInfinity) return;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    double& beta = problem.beta[indices[i]];
    beta = step_size >= compute_max_step(i) * simd::kBoundSnapFraction
               ? get_bound(i)
               : beta + step_size * direction[i];
  }
  for (std::size_t t = 0; t < n_variables; ++t)
    problem.gradient[t] -= step_size * kernel_product[t];
}

}  // namespace

template <class T>
std::int64_t solve_smo(DualProblem& problem, const T* const* kernel_matrix, double tolerance,
                       std::int64_t max_steps) {
  const std::size_t n_variables = problem.size();
  while (problem.size() % simd::kMaxLanes != 0) problem.add_variable(/*row=*/0, /*signed_bound=*/0);
  const simd::DualSubproblem view{n_variables, problem.lower.data(), problem.upper.data(),
                                  problem.beta.data(), problem.gradient.data()};
  std::vector<double> previous_beta;
  for (std::int64_t n_steps = 0;;) {
    previous_beta = problem.beta;
    const std::int64_t step_limit = std::min(
        n_steps == 0 ? std::int64_t(n_variables) : kPatternMoveInterval, max_steps - n_steps);
    const auto n_new_steps = std::int64_t(
        simd::get_svm_kernels<T>().run_smo_steps(view, kernel_matrix, tolerance, step_limit));
    n_steps += n_new_steps;
    if (n_new_steps == 0 || n_new_steps < step_limit || n_steps == max_steps) return n_steps;
    apply_pattern_move(problem, n_variables, kernel_matrix, previous_beta);
  }
}

template std::int64_t solve_smo(DualProblem&, const float* const*, double, std::int64_t);
template std::int64_t solve_smo(DualProblem&, const double* const*, double, std::int64_t);

}  // namespace mlx::classic::svm
