// Solves a DualProblem by decomposition with shrinking (Joachims 1999). Each iteration runs SMO on
// a working set of a few hundred variables, whose kernel values fit the CPU cache, and then updates
// the full gradient. Kernel values are float32 while their rounding errors are well below `tol`.
#pragma once

#include <cstdint>

#include "algorithms/svm/dual_problem.hpp"
#include "algorithms/svm/kernel_function.hpp"
#include "algorithms/svm/row_cache.hpp"

namespace mlx::classic::svm {

struct SolverResult {
  /// The number of SMO steps.
  std::int64_t n_steps = 0;
  bool converged = false;
  /// Whether float32 kernel values were accurate enough.
  bool is_float32 = false;
};

/// Leaves the solution in `problem`.
SolverResult solve_dual_problem(parallel::Executor& executor, const TrainingKernel& kernel,
                                const SvcOptions& options, CacheStorage& cache_storage,
                                DualProblem& problem);

}  // namespace mlx::classic::svm
