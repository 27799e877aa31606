// The loss term of a LinearProblem in a differentiable form, for Newton's method.
//
// It is an augmented Lagrangian, with multipliers lambda and the penalty parameter rho. The
// *shifted violation* of row i is  u[i] = lambda[i] + rho * (1 - y[i] * w.x[i]),  and the
// derivative of its loss is cost[i] times u[i] clamped to [0, 1]. As the multipliers converge, the
// minimizer tends to that of the hinge loss. The squared hinge is the special case with lambda = 0,
// rho = 2 and no upper clamp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "algorithms/svm/linear_problem.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::svm {

/// Tracks the loss at the current weights, which start at zero, and along one search direction.
class SmoothedHingeLoss {
 public:
  /// Borrows its arguments.
  SmoothedHingeLoss(parallel::Executor& executor, const LinearProblem& problem);

  /// Whether the row is in the quadratic part of its loss, and so contributes to the Hessian.
  bool is_active(std::size_t row) const {
    return shifted_violations_[row] > 0 && shifted_violations_[row] < max_derivative_ &&
           get_cost(row) > 0;
  }
  /// The second derivative of the loss of an active row.
  double get_curvature(std::size_t row) const { return penalty_parameter_ * get_cost(row); }

  std::vector<double> compute_gradient() const;
  /// The Hessian times `vector`, which becomes the search direction.
  std::vector<double> multiply_hessian(const std::vector<double>& vector);

  void set_direction(const std::vector<double>& direction);
  /// The loss at the current weights plus `step_size` times the search direction.
  double compute_value(double step_size) const;
  /// Adds `step_size` times the search direction to the current weights.
  void apply_step(double step_size);

  /// Updates the multipliers and increases rho, which invalidates the Hessian. Returns the maximum
  /// violation of the optimality conditions before the update.
  double update_multipliers();

 private:
  double get_cost(std::size_t row) const { return std::abs(problem_.signed_costs[row]); }
  /// The derivative of a row's loss divided by its cost.
  double compute_derivative(double u) const {
    // (u + |u|) / 2 is max(u, 0).
    return std::min((u + std::abs(u)) / 2, max_derivative_);
  }
  /// The sum of get_factor(row) * (x[row], bias) over all rows.
  template <class GetFactor>
  std::vector<double> sum_scaled_rows(const GetFactor& get_factor) const;

  parallel::Executor& executor_;
  const LinearProblem& problem_;
  MatrixView x_;
  parallel::ChunkSchedule reduction_schedule_;
  double penalty_parameter_ = 2, max_derivative_;
  std::vector<double> shifted_violations_;
  /// The decrease in each shifted violation for a unit step along the search direction.
  std::vector<double> violation_decreases_;
  std::vector<double> multipliers_;
};

}  // namespace mlx::classic::svm
