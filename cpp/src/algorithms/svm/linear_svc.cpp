// Fits a linear SVM: one binary problem per class, or a single one for two classes.
#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/svm/linear_problem.hpp"
#include "algorithms/svm/sample_costs.hpp"
#include "base/checks.hpp"
#include "data/data_statistics.hpp"
#include "data/sparse.hpp"
#include "data/validation.hpp"
#include "parallel/tasks.hpp"

namespace mlx::classic {
namespace {

void check_linear_svc_options(const LinearSvcOptions& options) {
  base::check_argument(std::isfinite(options.c), "C must be finite, got ", options.c);
  base::check_argument(options.tol > 0, "tol must be greater than 0, got ", options.tol);
  base::check_at_least("max_iter", options.max_iter, 0);
  base::check_argument(options.penalty <= LinearSvcPenalty::l1,
                       "penalty must be a LinearSvcPenalty enumerator, got ", int(options.penalty));
  base::check_argument(options.loss <= LinearSvcLoss::squared_hinge,
                       "loss must be a LinearSvcLoss enumerator, got ", int(options.loss));
  base::check_argument(
      options.loss == LinearSvcLoss::squared_hinge || options.penalty == LinearSvcPenalty::l2,
      "penalty='l1' is not supported with loss='hinge'; use loss='squared_hinge'");
  base::check_argument(!options.fit_intercept || (options.intercept_scaling > 0 &&
                                                  options.intercept_scaling < data::kMaxAbsValue),
                       "intercept_scaling must be greater than 0 and less than ",
                       data::kMaxAbsValue, ", got ", options.intercept_scaling);
}

/// Both solvers converge to the same optimum. Newton's method is the fallback.
svm::LinearSolution solve_linear_problem(parallel::Executor& executor,
                                         const svm::LinearProblem& problem) {
  const MatrixView x = problem.x;
  // With few features, or many samples per feature, Newton's method is used from the start.
  const bool is_low_dimensional =
      x.cols() <= 128 || (svm::is_hessian_cheap(x) && x.rows() > 20 * x.cols());
  if (problem.has_l1_penalty() || is_low_dimensional)
    return svm::solve_newton(executor, problem, /*initial_n_iter=*/0);
  svm::LinearSolution solution = svm::solve_dual_coordinate_descent(executor, problem);
  if (solution.converged) return solution;
  return svm::solve_newton(executor, problem, solution.n_iter);
}

/// y * cost for each row. As in liblinear, class weights apply to the negative rows only if there
/// are two classes.
std::vector<double> compute_signed_costs(const svm::SampleCosts& costs, std::int32_t positive_class,
                                         double c) {
  std::vector<double> signed_costs(costs.labels.size());
  for (std::size_t row = 0; row < signed_costs.size(); ++row) {
    const std::int32_t class_index = costs.get_class_index(row);
    if (class_index < 0) continue;
    const bool is_positive = class_index == positive_class;
    const double class_weight =
        is_positive || costs.classes.size() == 2 ? costs.class_weights[class_index] : 1;
    signed_costs[row] =
        std::copysign(c * class_weight * costs.weights[row], is_positive ? 1.0 : -1.0);
  }
  return signed_costs;
}

}  // namespace

LinearSvcModel fit_linear_svc(const MatrixView& x, Span<std::int32_t> y,
                              const LinearSvcOptions& options, Span<double> sample_weight,
                              const Execution& execution) {
  parallel::Executor executor(execution);
  const svm::SampleCosts costs(x, y, options, sample_weight);
  check_linear_svc_options(options);
  data::check_query_rows(executor, x);

  const bool is_binary = costs.classes.size() == 2;
  const double bias = options.fit_intercept ? options.intercept_scaling : 0;
  std::vector<svm::LinearSolution> solutions(is_binary ? 1 : costs.classes.size());
  const std::vector<double> task_ns(solutions.size(),
                                    10 * double(x.rows()) * (data::get_mean_row_nnz(x) + 10));
  parallel::run_tasks(
      executor, "classes", task_ns,
      [&](std::size_t task, parallel::Executor& task_executor, parallel::WorkerInfo /*worker*/) {
        const auto positive_class = std::int32_t(is_binary ? 1 : task);
        solutions[task] = solve_linear_problem(
            task_executor,
            {x, options, bias, compute_signed_costs(costs, positive_class, options.c)});
      });

  LinearSvcModel model;
  model.classes = costs.classes;
  model.converged = true;
  MatrixBuilder coef(DType::float64, solutions.size(), x.cols());
  for (const svm::LinearSolution& solution : solutions) {
    base::check_argument(std::all_of(solution.weights.begin(), solution.weights.end(),
                                     [](double weight) { return std::isfinite(weight); }),
                         "the solution overflows float64 with C=", options.c,
                         "; rescale X, or lower C");
    coef.set_values(model.intercept.size(), /*first_column=*/0, solution.weights.data(), x.cols());
    model.intercept.push_back(solution.weights.back() * bias);
    model.n_iter = std::max(model.n_iter, solution.n_iter);
    model.converged &= solution.converged;
  }
  model.coef = std::move(coef);
  return model;
}

}  // namespace mlx::classic
