#include "optimize/lasso.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/symmetric_solver.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic::optimize {
namespace {

struct LassoSolver {
  /// Sets weights[j] to `weight`, and updates `gradient` to match.
  void set_weight(std::size_t j, double weight) {
    const double delta = weight - std::exchange(weights[j], weight), *hessian_row = hessian[j];
    if (delta != 0)
      simd::get_matrix_kernels<double>().add_weighted_rows(
          {&hessian_row, /*n_rows=*/1, /*first_col=*/0, weights.size()}, &delta, gradient.data());
  }

  /// Minimizes along each coordinate in turn, and returns the approximate decrease. The pivot is
  /// the weight with the largest weights[j]^2 * hessian[j][j]. It moves with each coordinate, along
  /// a direction that is conjugate to its axis. That removes the component that all features have
  /// in common.
  double run_coordinate_pass() {
    const auto compute_importance = [&](std::size_t j) {
      return weights[j] * weights[j] * hessian[j][j];
    };
    std::size_t pivot = 0;
    for (std::size_t j = 1; j < weights.size(); ++j)
      pivot = compute_importance(j) > compute_importance(pivot) ? j : pivot;
    double decrease = 0;
    for (std::size_t j = 0; j < weights.size(); ++j) {
      const double pivot_ratio = j != pivot && compute_importance(pivot) > 0
                                     ? hessian[j][pivot] / hessian[pivot][pivot]
                                     : 0;
      // The second derivative along the direction. The constants keep it positive for collinear
      // features.
      const double curvature =
          std::max(hessian[j][j] * (1 + 1e-14) - pivot_ratio * hessian[j][pivot], 1e-12);
      // The minimizer is soft_threshold(z, 1) / curvature.
      const double z = curvature * weights[j] - gradient[j] +
                       pivot_ratio * (gradient[pivot] + std::copysign(1.0, weights[pivot]));
      const double minimizer = std::copysign(std::max(std::abs(z) - 1, 0.0), z) / curvature;
      if (minimizer == weights[j]) continue;
      // The pivot may shrink to zero, but must not change its sign.
      const double pivot_shrinkage =
          pivot_ratio == 0 ? 0 : pivot_ratio * (minimizer - weights[j]) / weights[pivot];
      const double delta = (minimizer - weights[j]) / std::max(pivot_shrinkage, 1.0);
      decrease += curvature * delta * delta;
      set_weight(j, weights[j] + delta);
      if (pivot_ratio != 0) set_weight(pivot, weights[pivot] * std::max(1 - pivot_shrinkage, 0.0));
    }
    return decrease;
  }

  /// Steps toward the optimum over the nonzero weights with their signs fixed, since coordinate
  /// descent is slow on correlated features. Returns false if a weight became zero first.
  bool solve_active_set(parallel::Executor& executor) {
    std::vector<std::size_t> active;
    for (std::size_t j = 0; j < weights.size(); ++j) {
      if (weights[j] != 0) active.push_back(j);
    }
    data::DenseMatrix active_hessian(active.size(), active.size());
    std::vector<double> step(active.size());
    for (std::size_t i = 0; i < active.size(); ++i) {
      for (std::size_t j = 0; j < active.size(); ++j)
        active_hessian[i][j] = hessian[active[i]][active[j]];
      step[i] = -gradient[active[i]] - std::copysign(1.0, weights[active[i]]);
    }
    linalg::SymmetricSolver(executor, active_hessian).solve(step.data());
    const auto compute_zero_crossing = [&](std::size_t i) { return -weights[active[i]] / step[i]; };
    double step_size = 1;
    for (std::size_t i = 0; i < active.size(); ++i) {
      if (compute_zero_crossing(i) > 0) step_size = std::min(step_size, compute_zero_crossing(i));
    }
    for (std::size_t i = 0; i < active.size(); ++i) {
      const bool becomes_zero = compute_zero_crossing(i) == step_size;
      set_weight(active[i], becomes_zero ? 0 : weights[active[i]] + step_size * step[i]);
    }
    return step_size == 1;
  }

  const data::DenseMatrix& hessian;
  std::vector<double> weights, gradient;
};

}  // namespace

std::vector<double> solve_lasso_subproblem(parallel::Executor& executor,
                                           const data::DenseMatrix& hessian,
                                           std::vector<double> weights,
                                           std::vector<double> gradient, double min_decrease) {
  LassoSolver solver{hessian, std::move(weights), std::move(gradient)};
  const std::size_t n = hessian.rows();
  // Alternates coordinate descent with active-set steps. The solution may be inexact, so descent
  // also stops at a thousandth of the first pass's decrease.
  for (int iteration = 0; iteration < 4; ++iteration) {
    double decrease = solver.run_coordinate_pass();
    if (iteration == 0) min_decrease = std::max(min_decrease, 1e-3 * decrease);
    for (std::size_t pass = 1; pass < 10 + n / 4 && decrease > min_decrease; ++pass) {
      decrease = solver.run_coordinate_pass();
      executor.check_cancellation();
    }
    // An active-set step costs as much as n / 3 passes, so the number of steps falls with n^2, and
    // is 0 for n > 1024. Each step either reaches the active set's optimum or zeroes a weight.
    bool is_solved = false;
    for (std::size_t i = 0; i <= (1 << 20) / (n * n) && n <= 1024 && !is_solved; ++i)
      is_solved = solver.solve_active_set(executor);
    if (decrease <= min_decrease) break;
  }
  return solver.weights;
}

}  // namespace mlx::classic::optimize
