// Dual coordinate descent with shrinking, as in liblinear. With w = sum of alpha[i] * y[i] * x[i]:
//
//   minimize  |w|^2 / 2 + sum of (D[i] * alpha[i]^2 / 2 - alpha[i])   subject to  0 <= alpha <= U
//
// The hinge loss has D = 0 and U = cost. The squared hinge has D = 1 / (2 cost) and U = infinity.
#include <algorithm>
#include <cmath>

#include "algorithms/svm/linear_problem.hpp"
#include "base/random.hpp"
#include "data/row_reader.hpp"
#include "linalg/row_block.hpp"

namespace mlx::classic::svm {
namespace {

/// The state of one coordinate. These structs are shuffled, so that a pass reads them sequentially.
struct DualVariable {
  std::size_t row;
  double signed_cost;
  double squared_norm;  ///< Of the row. Negative until it is computed.
  double alpha;
};

/// The range of the projected gradients in one pass.
struct GradientRange {
  double min = base::kInfinity, max = -base::kInfinity;
};

class CoordinateDescentSolver {
 public:
  CoordinateDescentSolver(parallel::Executor& executor, const LinearProblem& problem)
      : executor_(executor), problem_(problem), weights_(problem.x.cols() + 1) {
    for (std::size_t row = 0; row < problem.x.rows(); ++row) {
      if (problem.signed_costs[row] != 0)
        variables_.push_back({row, problem.signed_costs[row], /*squared_norm=*/-1, /*alpha=*/0});
    }
  }

  LinearSolution solve() {
    LinearSolution solution;
    base::Random random(problem_.options.seed);
    const GradientRange unbounded{-base::kInfinity, base::kInfinity};
    GradientRange shrinking_range = unbounded;
    n_active_ = variables_.size();
    std::size_t n_updates = 0;
    // Limits the passes and the work, so that Newton's method can take over. See
    // linear_problem.hpp.
    while (solution.n_iter < problem_.options.max_iter / 4 && n_updates < 50 * variables_.size() &&
           !solution.converged) {
      ++solution.n_iter;
      n_updates += n_active_;
      for (std::size_t i = 1; i < n_active_; ++i)
        std::swap(variables_[i], variables_[random.uniform_index(i + 1)]);
      const GradientRange range = run_pass(shrinking_range);
      if (std::max({range.max - range.min, range.max, -range.min}) <= problem_.options.tol) {
        solution.converged = n_active_ == variables_.size();
        n_active_ = variables_.size();
        shrinking_range = unbounded;
      } else {
        shrinking_range = {range.min < 0 ? range.min : -base::kInfinity,
                           range.max > 0 ? range.max : base::kInfinity};
      }
    }
    solution.weights = weights_;
    return solution;
  }

 private:
  /// Updates each active variable. A variable at a bound becomes inactive if its gradient points
  /// outward and is beyond `shrinking_range`.
  GradientRange run_pass(GradientRange shrinking_range) {
    const std::size_t n_features = problem_.x.cols();
    const double bias = problem_.bias;
    const bool has_squared_loss = problem_.has_squared_loss();
    linalg::RowBlock row(problem_.x);
    GradientRange range;
    std::size_t n_retained = 0;
    for (std::size_t i = 0; i < n_active_; ++i) {
      if (i % 256 == 0) executor_.check_cancellation();
      if (i + kPrefetchDistance < n_active_)
        data::prefetch_row(problem_.x, variables_[i + kPrefetchDistance].row);
      DualVariable& variable = variables_[i];
      row.read(data::IndexView::range(variable.row, 1));
      if (variable.squared_norm < 0) variable.squared_norm = row.compute_first_row_squared_norm();
      double dot_product = 0;
      row.gemv(weights_.data(), &dot_product);
      const double y = std::copysign(1.0, variable.signed_cost);
      const double cost = std::abs(variable.signed_cost);
      const double diagonal = has_squared_loss ? 0.5 / cost : 0;
      const double upper_bound = has_squared_loss ? base::kInfinity : cost;
      const double gradient =
          y * (dot_product + weights_[n_features] * bias) - 1 + diagonal * variable.alpha;
      if ((variable.alpha == 0 && gradient > shrinking_range.max) ||
          (variable.alpha == upper_bound && gradient < shrinking_range.min))
        continue;

      const double curvature = variable.squared_norm + bias * bias + diagonal;
      const double alpha = std::clamp(variable.alpha - gradient / curvature, 0.0, upper_bound);
      const double projected_gradient = alpha == variable.alpha ? 0 : gradient;
      range = {std::min(range.min, projected_gradient), std::max(range.max, projected_gradient)};
      if (const double delta = y * (alpha - variable.alpha); delta != 0) {
        row.add_scaled_rows({&delta, 1}, weights_.data());
        weights_[n_features] += delta * bias;
        variable.alpha = alpha;
      }
      std::swap(variable, variables_[n_retained++]);
    }
    n_active_ = n_retained;
    return range;
  }

  static constexpr std::size_t kPrefetchDistance = 8;

  parallel::Executor& executor_;
  const LinearProblem& problem_;
  std::vector<double> weights_;
  /// The first `n_active_` are active.
  std::vector<DualVariable> variables_;
  std::size_t n_active_ = 0;
};

}  // namespace

LinearSolution solve_dual_coordinate_descent(parallel::Executor& executor,
                                             const LinearProblem& problem) {
  return CoordinateDescentSolver(executor, problem).solve();
}

}  // namespace mlx::classic::svm
