// One binary problem of a linear SVM, and its solvers. With y = +1 or -1:
//
//   minimize  penalty(w) + sum over i of cost[i] * loss(1 - y[i] * w.(x[i], bias))
#pragma once

#include <cstdint>
#include <vector>

#include "mlx/classic/svm.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::svm {

struct LinearProblem {
  bool has_l1_penalty() const { return options.penalty == LinearSvcPenalty::l1; }
  bool has_squared_loss() const { return options.loss == LinearSvcLoss::squared_hinge; }

  MatrixView x;
  const LinearSvcOptions& options;
  /// The value of the constant feature that is appended to each row. 0 without an intercept.
  double bias;
  /// y * cost for each row.
  std::vector<double> signed_costs;
};

struct LinearSolution {
  /// One weight per feature, followed by that of the constant feature.
  std::vector<double> weights;
  /// The number of passes over the data.
  std::int64_t n_iter = 0;
  bool converged = false;
};

/// Dual coordinate descent (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008), for the L2 penalty.
/// It is fast if the rows are nearly orthogonal, and can be very slow otherwise. So it stops after
/// the work of 50 full passes, or after max_iter / 4 passes.
LinearSolution solve_dual_coordinate_descent(parallel::Executor& executor,
                                             const LinearProblem& problem);

/// Newton's method (Keerthi and DeCoste 2005; for the L1 penalty, Yuan, Ho and Lin 2012).
/// `initial_n_iter` passes already count toward max_iter.
LinearSolution solve_newton(parallel::Executor& executor, const LinearProblem& problem,
                            std::int64_t initial_n_iter);

/// Whether computing and factorizing the Hessian costs at most a few hundred passes over `x`.
inline bool is_hessian_cheap(MatrixView x) {
  const auto d = double(x.cols());
  // Relative to one pass, the Gram matrix costs O(d), and its factorization O(d^2 / n_samples).
  return d <= 256 || (!x.is_sparse() && d * (1 + 10 * d / double(x.rows())) < 3000);
}

}  // namespace mlx::classic::svm
