// The state of an ADALINE fit, and the solvers that update it.
#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/linear/least_squares_problem.hpp"
#include "mlx/classic/linear_units.hpp"
#include "stats/outliers.hpp"

namespace mlx::classic::linear {

struct AdalineState {
  /// Borrows its arguments, and merges the moments of `x` and `y` into `initial_model`.
  AdalineState(parallel::Executor& executor, MatrixView x, MatrixView y,
               const data::SampleWeights& sample_weights, const AdalineOptions& fit_options,
               AdalineModel& initial_model);

  /// Appends `weights` to the model's path, if options.record_path is set.
  void record_path();
  /// Appends `loss` to the model's loss curve. Throws if training has diverged.
  void record_epoch(double loss);
  /// Writes `weights` and `velocity` to the model.
  void store_weights();

  /// The loss with all weights zero.
  double compute_baseline_loss() const;
  /// Throws InvalidArgument with the likely cause unless `is_stable`.
  void check_stable(bool is_stable) const;

  LeastSquaresProblem problem;
  const AdalineOptions& options;
  AdalineModel& model;
  /// An element per feature, followed by one for the intercept relative to `problem.origin`.
  std::vector<double> weights, velocity;
  /// The diagonal preconditioner, in the same layout.
  std::vector<double> rate_scales;
  /// Empty unless the solver is `online` and the learning rate is automatic.
  stats::Outliers outliers;
};

/// Implements AdalineSolver::analytic.
void solve_normal_equations(AdalineState& state);

/// Implements AdalineSolver::batch and AdalineSolver::online.
void run_gradient_descent(AdalineState& state, std::int64_t max_epochs);

}  // namespace mlx::classic::linear
