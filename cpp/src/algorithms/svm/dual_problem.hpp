// The dual problem of a binary SVM, in the form of Bottou and Lin (2007). With y = +1 or -1:
//
//   maximize  y.beta - beta' K beta / 2   subject to  sum(beta) = 0,  lower <= beta <= upper
//
// The bounds are [0, C] for y = +1 and [-C, 0] for y = -1, and the gradient is y - K beta. The
// *maximum violation* is the highest gradient of a variable that can increase minus the lowest of
// a variable that can decrease. At the optimum it is not positive.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "parallel/executor.hpp"

namespace mlx::classic::svm {

struct GradientExtremes {
  double max_violation() const { return max - min; }

  /// Over the variables that can increase, and over those that can decrease.
  double max = -std::numeric_limits<double>::infinity(), min = -max;
  /// The same for each block of simd::kGradientBlockSize variables.
  std::vector<double> block_max, block_min;
};

struct DualProblem {
  std::size_t size() const { return rows.size(); }
  bool can_increase(std::size_t t) const { return beta[t] < upper[t]; }
  bool can_decrease(std::size_t t) const { return beta[t] > lower[t]; }
  bool is_free(std::size_t t) const { return can_increase(t) && can_decrease(t); }

  /// Appends a variable with beta = 0. `signed_bound` is y * C.
  void add_variable(std::size_t row, double signed_bound);
  DualProblem extract_subproblem(const std::vector<std::size_t>& indices) const;
  /// Copies beta and the gradient back from the result of extract_subproblem(indices).
  void merge_subproblem(const std::vector<std::size_t>& indices, const DualProblem& subproblem);

  GradientExtremes compute_gradient_extremes() const;
  double compute_intercept() const;

  /// Up to `max_size` variables to optimize next: some of `previous_set` that are still free, and
  /// those that violate the optimality conditions most.
  std::vector<std::size_t> select_working_set(parallel::Executor& executor,
                                              const GradientExtremes& extremes,
                                              const std::vector<std::size_t>& previous_set,
                                              std::size_t max_size) const;

  /// The training row of each variable.
  std::vector<std::size_t> rows;
  std::vector<double> lower, upper, beta, gradient;
};

}  // namespace mlx::classic::svm
