// The L1-regularized quadratic subproblem of a proximal Newton method.
#pragma once

#include <vector>

#include "data/dense_matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::optimize {

/// Approximately minimizes  gradient.d + d' hessian d / 2 + |weights + d|_1  over the step d, and
/// returns weights + d. It stops once a pass decreases that objective by at most `min_decrease`.
std::vector<double> solve_lasso_subproblem(parallel::Executor& executor,
                                           const data::DenseMatrix& hessian,
                                           std::vector<double> weights,
                                           std::vector<double> gradient, double min_decrease);

}  // namespace mlx::classic::optimize
