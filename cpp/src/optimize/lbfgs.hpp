// Limited-memory BFGS (Liu and Nocedal 1989), with the weak Wolfe line search of Lewis and Overton
// (2013), which also works on nonsmooth functions.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace mlx::classic::optimize {

using Vector = std::vector<double>;
/// Returns the objective at `x`, and writes its gradient.
using ObjectiveFunction = std::function<double(const Vector& x, Vector& gradient)>;

struct LbfgsResult {
  std::int64_t n_iter = 0;
  bool converged = false;
};

/// Moves `x` toward a minimum, until no element of the gradient exceeds `tol` in magnitude or the
/// objective stops decreasing. When `on_iteration` is called, the last evaluation of `objective`
/// was at the new iterate.
LbfgsResult minimize_lbfgs(const ObjectiveFunction& objective, Vector& x, double tol,
                           std::int64_t max_iter, std::int64_t max_evaluations,
                           const std::function<void(std::int64_t n_iter)>& on_iteration);

}  // namespace mlx::classic::optimize
