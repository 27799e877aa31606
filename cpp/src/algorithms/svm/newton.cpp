// Minimizes  penalty(w) + loss(w)  by Newton's method with a backtracking line search. For the
// hinge loss, that is the inner loop of the method of multipliers (smoothed_hinge_loss.hpp).
#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/svm/linear_problem.hpp"
#include "algorithms/svm/loss_hessian.hpp"
#include "algorithms/svm/smoothed_hinge_loss.hpp"
#include "base/checks.hpp"
#include "linalg/symmetric_solver.hpp"
#include "optimize/lasso.hpp"

namespace mlx::classic::svm {
namespace {

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// In this class, `gradient` is that of the loss without the penalty, and `min_decrease` is the
/// smallest decrease of the objective that counts as progress.
class NewtonSolver {
 public:
  NewtonSolver(parallel::Executor& executor, const LinearProblem& problem)
      : executor_(executor),
        problem_(problem),
        loss_(executor, problem),
        hessian_(executor, problem, loss_),
        weights_(problem.x.cols() + 1) {}

  LinearSolution solve(std::int64_t initial_n_iter) {
    LinearSolution solution{/*weights=*/{}, initial_n_iter};
    while (!solution.converged && minimize_objective(solution.n_iter)) {
      solution.converged =
          problem_.has_squared_loss() || loss_.update_multipliers() <= problem_.options.tol;
      hessian_.invalidate();
    }
    solution.weights = weights_;
    return solution;
  }

 private:
  /// Runs with the multipliers fixed. Returns false if it stalls, or is stopped by max_iter or by
  /// the floating-point precision.
  bool minimize_objective(std::int64_t& n_iter) {
    constexpr double kArmijoFactor = 0.01;
    const LinearSvcOptions& options = problem_.options;
    const bool is_l1 = problem_.has_l1_penalty();
    double objective = compute_penalty(weights_) + loss_.compute_value(/*step_size=*/0);
    base::check_argument(std::isfinite(objective), "C=", options.c,
                         " times the sample weights overflows float64; lower C");
    for (int stall_count = 0; n_iter < options.max_iter && stall_count < 20;) {
      ++n_iter;
      const double min_decrease = std::max(options.tol * options.tol, 1e-14) * objective;
      const std::vector<double> gradient = loss_.compute_gradient();
      const std::vector<double> step = compute_newton_step(gradient, min_decrease);
      // The first-order estimate of the decrease in the objective from the full step.
      const double predicted_decrease =
          -dot(step, gradient) +
          (is_l1 ? compute_penalty(weights_) -
                       compute_penalty(make_trial_weights(step, /*step_size=*/1))
                 : -dot(step, weights_));

      loss_.set_direction(step);
      double step_size = 1, trial_objective = compute_trial_objective(step, step_size);
      // Backtracks until the Armijo condition holds, or the decrease is below the rounding error.
      while (!(trial_objective <= objective - kArmijoFactor * step_size * predicted_decrease) &&
             step_size * predicted_decrease > 1e-16 * objective) {
        step_size /= 2;
        trial_objective = compute_trial_objective(step, step_size);
      }
      const bool converged =
          predicted_decrease <= min_decrease && (!is_l1 || is_near_l1_optimum(gradient));
      if (!(trial_objective < objective)) return converged;
      objective = trial_objective;
      weights_ = make_trial_weights(step, step_size);
      loss_.apply_step(step_size);
      if (converged) return true;
      // With the L1 penalty, 20 consecutive steps of negligible relative decrease are a stall.
      stall_count = predicted_decrease < 1e-6 * objective && is_l1 ? stall_count + 1 : 0;
    }
    return false;
  }

  /// A loose test of |gradient| <= 1. The L1 step is inexact, so a small predicted decrease alone
  /// does not prove convergence.
  bool is_near_l1_optimum(const std::vector<double>& gradient) const {
    return std::all_of(gradient.begin(), gradient.end(), [&](double element) {
      return std::abs(element) < 1.1 + 100 * problem_.options.tol;
    });
  }

  std::vector<double> make_trial_weights(const std::vector<double>& step, double step_size) const {
    std::vector<double> weights = weights_;
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] += step_size * step[j];
    return weights;
  }

  double compute_penalty(const std::vector<double>& weights) const {
    double sum = 0;
    for (const double weight : weights)
      sum += problem_.has_l1_penalty() ? std::abs(weight) : weight * weight / 2;
    return sum;
  }

  /// `step` must be the search direction of `loss_`.
  double compute_trial_objective(const std::vector<double>& step, double step_size) const {
    return compute_penalty(make_trial_weights(step, step_size)) + loss_.compute_value(step_size);
  }

  std::vector<double> compute_newton_step(const std::vector<double>& gradient,
                                          double min_decrease) {
    if (problem_.has_l1_penalty()) return compute_l1_step(gradient, min_decrease);
    return is_hessian_cheap(problem_.x) ? compute_cholesky_step(gradient)
                                        : compute_conjugate_gradient_step(gradient, min_decrease);
  }

  /// Solves  (H + I) step = -(gradient + w)  directly.
  std::vector<double> compute_cholesky_step(const std::vector<double>& gradient) {
    data::DenseMatrix system = hessian_.update(select_working_set(gradient));
    std::vector<double> step(weights_.size());
    for (std::size_t j = 0; j < step.size(); ++j) {
      system[j][j] += 1;
      step[j] = -gradient[j] - weights_[j];
    }
    linalg::SymmetricSolver(executor_, system).solve(step.data());
    return step;
  }

  /// Solves the same system approximately, without forming H.
  std::vector<double> compute_conjugate_gradient_step(const std::vector<double>& gradient,
                                                      double min_decrease) {
    const std::size_t n = weights_.size();
    std::vector<double> step(n), residual(n);
    for (std::size_t j = 0; j < n; ++j) residual[j] = -gradient[j] - weights_[j];
    std::vector<double> direction = residual;
    // No eigenvalue is below 1, so the squared residual bounds the remaining decrease.
    double squared_residual = dot(residual, residual), total_decrease = 0;
    // It stops when that bound is a twentieth of the decrease so far, or of `min_decrease`.
    for (int i = 0; i < 500 && squared_residual > std::max(min_decrease, total_decrease) / 20;
         ++i) {
      std::vector<double> product = loss_.multiply_hessian(direction);
      for (std::size_t j = 0; j < n; ++j) product[j] += direction[j];
      const double alpha = squared_residual / dot(direction, product);
      for (std::size_t j = 0; j < n; ++j) {
        step[j] += alpha * direction[j];
        residual[j] -= alpha * product[j];
      }
      total_decrease += alpha * squared_residual;
      const double previous_squared_residual = squared_residual;
      squared_residual = dot(residual, residual);
      const double beta = squared_residual / previous_squared_residual;
      for (std::size_t j = 0; j < n; ++j) direction[j] = residual[j] + beta * direction[j];
    }
    return step;
  }

  /// The proximal Newton step over the working set.
  std::vector<double> compute_l1_step(const std::vector<double>& gradient, double min_decrease) {
    std::vector<double> step(weights_.size());
    const std::vector<std::size_t> features = select_working_set(gradient);
    if (features.empty()) return step;
    std::vector<double> selected_weights(features.size()), selected_gradient(features.size());
    for (std::size_t j = 0; j < features.size(); ++j) {
      selected_weights[j] = weights_[features[j]];
      selected_gradient[j] = gradient[features[j]];
    }
    const std::vector<double> new_weights =
        optimize::solve_lasso_subproblem(executor_, hessian_.update(features), selected_weights,
                                         selected_gradient, min_decrease / 100);
    for (std::size_t j = 0; j < features.size(); ++j)
      step[features[j]] = new_weights[j] - selected_weights[j];
    return step;
  }

  /// The features to update, in ascending order. With the L1 penalty and many features, those with
  /// nonzero weights and those that violate |gradient| <= 1 most. Otherwise all of them.
  std::vector<std::size_t> select_working_set(const std::vector<double>& gradient) const {
    constexpr std::size_t kBaseSize = 128;
    std::vector<std::size_t> features(weights_.size());
    std::iota(features.begin(), features.end(), 0);
    if (!problem_.has_l1_penalty() || features.size() <= kBaseSize) return features;
    const auto nonzero_end = std::stable_partition(features.begin(), features.end(),
                                                   [&](std::size_t j) { return weights_[j] != 0; });
    const auto violators_end = std::stable_partition(
        nonzero_end, features.end(), [&](std::size_t j) { return std::abs(gradient[j]) > 1; });
    std::stable_sort(nonzero_end, violators_end, [&](std::size_t a, std::size_t b) {
      return std::abs(gradient[a]) > std::abs(gradient[b]);
    });
    const auto max_violators = std::max<std::ptrdiff_t>(kBaseSize, nonzero_end - features.begin());
    features.erase(nonzero_end + std::min(violators_end - nonzero_end, max_violators),
                   features.end());
    std::sort(features.begin(), features.end());
    return features;
  }

  parallel::Executor& executor_;
  const LinearProblem& problem_;
  SmoothedHingeLoss loss_;
  LossHessian hessian_;
  std::vector<double> weights_;
};

}  // namespace

LinearSolution solve_newton(parallel::Executor& executor, const LinearProblem& problem,
                            std::int64_t initial_n_iter) {
  return NewtonSolver(executor, problem).solve(initial_n_iter);
}

}  // namespace mlx::classic::svm
