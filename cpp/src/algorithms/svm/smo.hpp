// Sequential minimal optimization (SMO) of a dual problem whose kernel matrix is stored in full.
#pragma once

#include <cstdint>

#include "algorithms/svm/dual_problem.hpp"

namespace mlx::classic::svm {

/// Updates pairs of variables until the maximum violation is below `tolerance`, and returns the
/// number of steps. The rows of `kernel_matrix` must be padded to a multiple of simd::kMaxLanes.
/// `problem` is padded likewise, with variables that are fixed at zero.
template <class T>
std::int64_t solve_smo(DualProblem& problem, const T* const* kernel_matrix, double tolerance,
                       std::int64_t max_steps);

}  // namespace mlx::classic::svm
