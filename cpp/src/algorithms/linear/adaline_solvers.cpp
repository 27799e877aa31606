// ADALINE's three solvers: the normal equations, batch gradient descent and the online LMS rule.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/linear/adaline_state.hpp"
#include "algorithms/linear/online_training.hpp"
#include "base/system_limits.hpp"
#include "optimize/early_stopping.hpp"
#include "optimize/normal_equations.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linear {
namespace {

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Batch gradient descent. With an automatic learning rate, it uses an exact line search, and
/// conjugate directions unless there is momentum.
class BatchSolver {
 public:
  explicit BatchSolver(AdalineState& state)
      : state_(state), current_(state.problem.evaluate_loss(state.weights)) {}

  double loss() const { return current_.loss; }

  /// Takes one step, and returns the loss after it.
  double run_epoch() {
    const AdalineOptions& options = state_.options;
    const std::size_t n = state_.weights.size();
    std::vector<double> direction(n);
    for (std::size_t j = 0; j < n; ++j)
      direction[j] = state_.rate_scales[j] * current_.negative_gradient[j];
    if (!options.learning_rate && options.momentum == 0) make_conjugate(direction);
    const double learning_rate =
        options.learning_rate ? *options.learning_rate : compute_optimal_step(direction);
    for (std::size_t j = 0; j < n; ++j)
      state_.velocity[j] = options.momentum * state_.velocity[j] + learning_rate * direction[j];
    const double step_size =
        options.learning_rate || options.momentum == 0 ? 1 : compute_optimal_step(state_.velocity);
    for (std::size_t j = 0; j < n; ++j) state_.weights[j] += step_size * state_.velocity[j];
    state_.record_path();
    current_ = state_.problem.evaluate_loss(state_.weights);
    return current_.loss;
  }

 private:
  /// Turns a preconditioned gradient into a conjugate direction (Polak and Ribiere). Steepest
  /// descent stalls on almost collinear features, which one outlier is enough to cause.
  void make_conjugate(std::vector<double>& direction) {
    const double norm = dot(direction, current_.negative_gradient);
    const double beta = previous_norm_ > 0
                            ? (norm - dot(direction, previous_.negative_gradient)) / previous_norm_
                            : 0;
    for (std::size_t j = 0; j < direction.size() && beta > 0; ++j)
      direction[j] += beta * previous_direction_[j];
    previous_norm_ = norm;
    previous_ = current_;
    previous_direction_ = direction;
  }

  /// The step size that minimizes the loss along `direction`.
  double compute_optimal_step(const std::vector<double>& direction) const {
    const double curvature = state_.problem.compute_curvature(direction);
    return curvature > 0 ? dot(direction, current_.negative_gradient) / curvature : 0;
  }

  AdalineState& state_;
  LossEvaluation current_, previous_;
  std::vector<double> previous_direction_;
  /// The squared norm of the previous gradient, in the metric of the preconditioner.
  double previous_norm_ = 0;
};

class OnlineSolver {
 public:
  /// A step grows with the squared distance, so Mallows weights of power 3 remove the influence of
  /// a distant outlier.
  explicit OnlineSolver(AdalineState& state)
      : state_(state),
        sampler_(state.problem.sample_weights, state.options,
                 state.outliers.compute_mallows_weights(state.problem.x.rows(), /*power=*/3)),
        max_learning_rate_(state.options.learning_rate ? 0 : compute_max_learning_rate()) {}

  std::size_t steps_per_epoch() const { return sampler_.size(); }

  /// Returns the mean of the samples' losses, each taken before its step.
  double run_epoch() {
    const LeastSquaresProblem& problem = state_.problem;
    const AdalineOptions& options = state_.options;
    const std::size_t d = problem.x.cols();
    OnlineUnit unit(d, options.fit_intercept);
    std::copy(problem.origin.begin(), problem.origin.end(), unit.origin.begin());
    std::copy_n(state_.rate_scales.begin(), d, unit.rate_scales.begin());
    std::copy_n(state_.weights.begin(), d, unit.weights.begin());
    std::copy_n(state_.velocity.begin(), d, unit.velocity.begin());
    unit.state.intercept = state_.weights.back();
    unit.state.intercept_velocity = state_.velocity.back();
    unit.state.momentum = options.momentum;
    const auto copy_unit_to_state = [&] {
      std::copy_n(unit.weights.begin(), d, state_.weights.begin());
      std::copy_n(unit.velocity.begin(), d, state_.velocity.begin());
      state_.weights.back() = unit.state.intercept;
      state_.velocity.back() = unit.state.intercept_velocity;
    };
    std::int64_t& n_steps = state_.model.n_steps;
    double squared_error_sum = 0, base_rate = compute_learning_rate();
    unit.run_epoch(
        problem.executor, problem.x, sampler_.sample_epoch(n_steps),
        options.record_path ? 1 : OnlineUnit::kMaxBlockRows,
        [&](std::size_t row, double& target, double& learning_rate) {
          target = problem.y(row, 0);
          learning_rate = base_rate * sampler_.get_step_factor(row);
        },
        [&](std::size_t row, double error) {
          squared_error_sum += sampler_.get_step_factor(row) * error * error;
          if (++n_steps % OnlineUnit::kMaxBlockRows == 0) base_rate = compute_learning_rate();
        },
        [&] {
          if (!options.record_path) return;
          copy_unit_to_state();
          state_.record_path();
        });
    copy_unit_to_state();
    return squared_error_sum / 2 / double(sampler_.size());
  }

 private:
  /// The highest rate at which no sample's step overshoots its target.
  double compute_max_learning_rate() const {
    const LeastSquaresProblem& problem = state_.problem;
    const std::size_t d = problem.x.cols();
    // The change in each sample's output per unit of error and learning rate.
    std::vector<double> step_gains(problem.x.rows());
    problem.reduce_blocks(
        /*n_sums=*/0, [&](const simd::RowSlice& block, std::size_t first,
                          const double* /*normalized_weights*/, double* /*sums*/) {
          std::vector<double> scaled_row(d);
          for (std::size_t i = 0; i < block.n_rows; ++i) {
            const std::size_t row = first + i;
            if (problem.sample_weights[row] == 0) continue;
            for (std::size_t j = 0; j < d; ++j)
              scaled_row[j] = block.rows[i][j] * state_.rate_scales[j];
            double squared_norm = 0;
            simd::get_linalg_kernels().gemv({block.rows + i, /*n_rows=*/1, /*first_col=*/0, d},
                                            scaled_row.data(), &squared_norm);
            // The 1 is the squared input of the intercept.
            step_gains[row] = (squared_norm + 1) * sampler_.get_step_factor(row);
          }
        });
    return 1 / *std::max_element(step_gains.begin(), step_gains.end());
  }

  /// The automatic rate decays, so that the gradient noise of single samples averages out.
  double compute_learning_rate() const {
    const auto n_weights = double(state_.weights.size());
    // Starts at 0.5 / n_weights, and decays as 1 / sqrt(n_steps) after about 2 * n_weights steps.
    const double decayed_rate =
        0.5 / n_weights / std::sqrt(1 + double(state_.model.n_steps) / (2 * n_weights));
    return state_.options.learning_rate.value_or((1 - state_.options.momentum) *
                                                 std::min(max_learning_rate_, decayed_rate));
  }

  AdalineState& state_;
  EpochSampler sampler_;
  double max_learning_rate_;
};

/// Calls solver.run_epoch() until the loss stops improving.
template <class Solver>
void run_epochs(AdalineState& state, Solver& solver, double initial_loss,
                std::size_t steps_per_epoch, std::int64_t max_epochs) {
  const AdalineOptions& options = state.options;
  AdalineModel& model = state.model;
  // With momentum the loss oscillates, and a transient minimum must not stop the training.
  // So the limit is extended by 20 time constants of the velocity, each 1 / (1 - momentum) steps.
  const double oscillation_epochs =
      options.momentum > 0 ? 20 / (1 - options.momentum) / double(steps_per_epoch) : 0;
  const double max_stall_count = double(options.n_iter_no_change) + oscillation_epochs;
  const double tol = options.tol.value_or(0);
  optimize::EarlyStopping early_stopping;
  while (model.n_iter < max_epochs && !model.converged) {
    const double loss = solver.run_epoch();
    state.record_epoch(loss);
    // The minimum improvement is relative to the loss, plus tol^2 * initial_loss in case that tends
    // to 0.
    const auto stall_count = double(early_stopping.update(loss, tol * (loss + tol * initial_loss)));
    model.converged = options.tol && (stall_count >= max_stall_count || loss == 0);
    state.problem.executor.report_progress("epochs", model.n_iter, max_epochs);
  }
}

}  // namespace

void solve_normal_equations(AdalineState& state) {
  const LeastSquaresProblem& problem = state.problem;
  const auto d = double(problem.x.cols());
  // Allows for 4 float64 matrices of shape (d, d), plus one per thread.
  base::check_memory_limit(8 * d * d * double(4 + problem.executor.n_threads()),
                           "the normal equations", "use solver='batch'");
  const optimize::NormalEquationsSolver solver(problem.executor, problem.compute_hessian(),
                                               optimize::SolutionNorm::scaled);
  // The normal equations square the condition number. Iterative refinement restores the accuracy.
  LossEvaluation current = problem.evaluate_loss(state.weights);
  for (int iteration = 0; iteration < 3; ++iteration) {
    std::vector<double>& step = current.negative_gradient;
    solver.solve(step.data());
    for (std::size_t j = 0; j < step.size(); ++j) state.weights[j] += step[j];
    current = problem.evaluate_loss(state.weights);
  }
  state.record_epoch(current.loss);
  state.record_path();
  state.model.converged = true;
}

void run_gradient_descent(AdalineState& state, std::int64_t max_epochs) {
  const bool is_batch = state.options.solver == AdalineSolver::batch;
  if (is_batch) {
    BatchSolver solver(state);
    run_epochs(state, solver, solver.loss(), /*steps_per_epoch=*/1, max_epochs);
  } else {
    OnlineSolver solver(state);
    run_epochs(state, solver, state.problem.evaluate_loss(state.weights).loss,
               solver.steps_per_epoch(), max_epochs);
  }
  // A final loss above that of zero weights means divergence. The factors allow for rounding error
  // in batch training, and for gradient noise in online training.
  if (state.options.learning_rate && max_epochs > 1)
    state.check_stable(state.model.loss_curve.back() <=
                       (is_batch ? 1 + 1e-9 : 2) * state.compute_baseline_loss());
}

}  // namespace mlx::classic::linear
