#include "optimize/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include "simd/linalg.hpp"

namespace mlx::classic::optimize {
namespace {

double dot(const Vector& a, const Vector& b) {
  const double* row = a.data();
  double product = 0;
  simd::get_linalg_kernels().gemv({&row, /*n_rows=*/1, /*first_col=*/0, a.size()}, b.data(),
                                  &product);
  return product;
}

/// y += a * x.
void axpy(double a, const Vector& x, Vector& y) {
  const double* row = x.data();
  simd::get_matrix_kernels<double>().add_weighted_rows(
      {&row, /*n_rows=*/1, /*first_col=*/0, y.size()}, &a, y.data());
}

/// The approximation of the inverse Hessian by the most recent correction pairs.
class InverseHessian {
 public:
  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  /// `s` is a step, and `y` is the resulting change in the gradient.
  void add_correction_pair(Vector s, Vector y) {
    const double curvature = dot(s, y);
    if (!(curvature > 0)) return;
    if (pairs_.size() == kMaxPairs) pairs_.pop_back();
    pairs_.push_front({std::move(s), std::move(y), curvature});
  }

  /// The two-loop recursion. Without correction pairs, it normalizes `q`.
  Vector multiply_vector(Vector q) const {
    double alphas[kMaxPairs];
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      alphas[i] = dot(pairs_[i].s, q) / pairs_[i].curvature;
      axpy(-alphas[i], pairs_[i].y, q);
    }
    const double scale =
        empty() ? 1 / std::sqrt(dot(q, q)) : pairs_[0].curvature / dot(pairs_[0].y, pairs_[0].y);
    for (double& element : q) element *= scale;
    for (std::size_t i = pairs_.size(); i-- > 0;)
      axpy(alphas[i] - dot(pairs_[i].y, q) / pairs_[i].curvature, pairs_[i].s, q);
    return q;
  }

 private:
  static constexpr std::size_t kMaxPairs = 10;

  struct CorrectionPair {
    Vector s, y;
    double curvature;  ///< s.y
  };
  std::deque<CorrectionPair> pairs_;  ///< The newest is first.
};

struct LineSearchPoint {
  Vector x, gradient;
  double value;
};

/// Searches along -ascent_direction for a point that meets the weak Wolfe conditions. Returns
/// `initial` if it fails.
LineSearchPoint run_line_search(const ObjectiveFunction& objective, const LineSearchPoint& initial,
                                const Vector& ascent_direction) {
  constexpr double kArmijoFactor = 1e-4, kCurvatureFactor = 0.9;
  constexpr int kMaxTrials = 40, kMaxCurvatureTrials = 20;
  const double derivative = dot(initial.gradient, ascent_direction);
  LineSearchPoint trial = initial;
  double step_size = 1, lower = 0, upper = std::numeric_limits<double>::infinity();
  for (int n_trials = 0; n_trials < kMaxTrials; ++n_trials) {
    trial.x = initial.x;
    axpy(-step_size, ascent_direction, trial.x);
    trial.value = objective(trial.x, trial.gradient);
    const double decrease = initial.value - trial.value;
    if (!(decrease >= kArmijoFactor * step_size * derivative)) {
      upper = step_size;
    } else if (dot(trial.gradient, ascent_direction) > kCurvatureFactor * derivative &&
               n_trials < kMaxCurvatureTrials) {
      lower = step_size;
    } else {
      return trial;
    }
    // Backtrack by quadratic interpolation until there is a lower bound, and then bisect. Without
    // an upper bound, triple the step.
    const double linear_decrease = step_size * derivative;
    const double fraction =
        lower > 0 || !std::isfinite(decrease)
            ? 0.5
            : std::clamp(linear_decrease / (linear_decrease - decrease) / 2, 0.1, 0.5);
    step_size = std::isinf(upper) ? 3 * step_size : lower + fraction * (upper - lower);
  }
  return initial;
}

}  // namespace

LbfgsResult minimize_lbfgs(const ObjectiveFunction& objective, Vector& x, double tol,
                           std::int64_t max_iter, std::int64_t max_evaluations,
                           const std::function<void(std::int64_t n_iter)>& on_iteration) {
  std::int64_t n_evaluations = 0;
  const ObjectiveFunction evaluate_objective = [&](const Vector& point, Vector& gradient) {
    ++n_evaluations;
    return objective(point, gradient);
  };
  LineSearchPoint current{x, /*gradient=*/x, /*value=*/0};
  current.value = evaluate_objective(current.x, current.gradient);
  const auto is_stationary = [&] {
    return std::all_of(current.gradient.begin(), current.gradient.end(),
                       [&](double element) { return std::abs(element) <= tol; });
  };
  // The first step sizes are guesses, so a lack of progress counts as convergence only after this
  // many iterations.
  constexpr std::int64_t kWarmupIterations = 3;
  std::int64_t stall_count = 0;
  InverseHessian inverse_hessian;
  LbfgsResult result{/*n_iter=*/0, is_stationary()};
  while (!result.converged && result.n_iter < max_iter && n_evaluations < max_evaluations) {
    LineSearchPoint next = run_line_search(evaluate_objective, current,
                                           inverse_hessian.multiply_vector(current.gradient));
    const double decrease = current.value - next.value;
    if (!(decrease > 0)) {
      if (inverse_hessian.empty()) {  // Even steepest descent has failed.
        result.converged = result.n_iter > kWarmupIterations;
        break;
      }
      inverse_hessian.clear();
      continue;
    }
    Vector s = next.x, y = next.gradient;
    axpy(-1, current.x, s);
    axpy(-1, current.gradient, y);
    inverse_hessian.add_correction_pair(std::move(s), std::move(y));
    current = std::move(next);
    on_iteration(++result.n_iter);
    // The relative tolerance is close to the default `ftol` of SciPy's L-BFGS-B, 2.2e-9.
    stall_count = decrease <= 2e-9 * current.value ? stall_count + 1 : 0;
    result.converged = is_stationary() || stall_count == kWarmupIterations;
  }
  x = current.x;
  return result;
}

}  // namespace mlx::classic::optimize
