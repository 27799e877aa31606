#include "algorithms/svm/dual_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>
#include <utility>

#include "algorithms/svm/kernel_matrix.hpp"
#include "algorithms/svm/smo.hpp"
#include "base/checks.hpp"
#include "simd/svm.hpp"

namespace mlx::classic::svm {
namespace {

/// The kernel matrix of this many variables fits the L2 cache.
constexpr std::size_t kWorkingSetSize = 256;

enum class SolverStatus : std::uint8_t {
  converged,
  not_converged,  ///< Stopped by the step limit, or by the precision of float64.
  needs_float64,
  needs_shrinking,
};

/// The state that the float32 and float64 solvers of one problem have in common.
struct SolverState {
  parallel::Executor& executor;
  const TrainingKernel& kernel;
  const SvcOptions& options;
  CacheStorage& cache_storage;
  std::int64_t max_steps, n_steps = 0;
  /// The variance of the error that rounded kernel values cause in an element of the gradient.
  double error_variance = 0;
};

/// A variable is inactive if it is at a bound and is not part of any violating pair.
struct ShrinkingPartition {
  ShrinkingPartition(const DualProblem& problem, const GradientExtremes& extremes) {
    for (std::size_t t = 0; t < problem.size(); ++t) {
      const bool is_active = (problem.can_increase(t) && problem.gradient[t] >= extremes.min) ||
                             (problem.can_decrease(t) && problem.gradient[t] <= extremes.max);
      (is_active ? active : inactive).push_back(t);
    }
  }

  std::vector<std::size_t> active, inactive;
};

/// The variables that differ between `problem` and `subproblem`, which was extracted at `indices`.
std::vector<VariableUpdate> collect_updates(const DualProblem& problem,
                                            const std::vector<std::size_t>& indices,
                                            const DualProblem& subproblem) {
  std::vector<VariableUpdate> updates;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const double delta = subproblem.beta[i] - problem.beta[indices[i]];
    if (delta != 0)
      updates.push_back({subproblem.rows[i], delta, indices[i], subproblem.is_free(i)});
  }
  return updates;
}

/// T is the type of the kernel values.
template <class T>
class DecompositionSolver {
 public:
  explicit DecompositionSolver(SolverState& state) : state_(state) {}

  /// Reduces the maximum violation to below `tolerance`. Shrinking is a recursive call on the
  /// active variables.
  SolverStatus solve(DualProblem& problem, double tolerance) {
    for (bool has_shrunk = false;; has_shrunk = true) {
      const SolverStatus status = run_iterations(problem, tolerance, has_shrunk);
      if (status != SolverStatus::needs_shrinking) return status;
      const GradientExtremes extremes = problem.compute_gradient_extremes();
      const ShrinkingPartition partition(problem, extremes);
      DualProblem active = problem.extract_subproblem(partition.active);
      DualProblem inactive = problem.extract_subproblem(partition.inactive);
      // The active variables get a looser tolerance, since some inactive variables may have to
      // become active again.
      const SolverStatus active_status =
          solve(active, std::max(tolerance, extremes.max_violation() / 32));
      update_gradient_uncached(inactive, collect_updates(problem, partition.active, active));
      problem.merge_subproblem(partition.active, active);
      problem.merge_subproblem(partition.inactive, inactive);
      if (active_status != SolverStatus::converged) return active_status;
    }
  }

  /// Recomputes the gradient from beta, which discards its accumulated error.
  void reconstruct_gradient(DualProblem& problem) {
    std::vector<VariableUpdate> updates;
    state_.error_variance = 0;
    for (std::size_t t = 0; t < problem.size(); ++t) {
      update_error_variance(problem.rows[t], /*old_beta=*/0, problem.beta[t]);
      problem.gradient[t] = problem.upper[t] > 0 ? 1 : -1;
      if (problem.beta[t] != 0)
        updates.push_back({problem.rows[t], problem.beta[t], t, /*is_free=*/false});
    }
    if (!updates.empty()) update_gradient_uncached(problem, std::move(updates));
  }

 private:
  static constexpr bool kIsFloat32 = std::is_same_v<T, float>;

  SolverStatus run_iterations(DualProblem& problem, double tolerance, bool has_shrunk) {
    KernelMatrix<T> matrix(state_.executor, state_.kernel, problem.rows, state_.cache_storage);
    // The working set of a small problem is the entire problem.
    const bool is_small = problem.size() <= simd::kMaxSubproblemSize;
    std::vector<std::size_t> working_set(is_small ? problem.size() : 0);
    std::iota(working_set.begin(), working_set.end(), 0);
    // Shrinking discards the cache and needs a gradient update afterward. So it waits until
    // repeated updates of variables outnumber first updates.
    std::vector<char> was_updated(problem.size());
    double excess_repeats = has_shrunk ? 1 : 0;
    for (;; state_.executor.check_cancellation()) {
      // Two standard deviations of the rounding error in an element of the gradient.
      const double error = 2 * std::sqrt(std::max(state_.error_variance, 0.0));
      const double max_error = state_.options.tol / 2;
      if (kIsFloat32 && !(error < max_error)) return SolverStatus::needs_float64;
      const GradientExtremes extremes = problem.compute_gradient_extremes();
      const double violation = extremes.max_violation();
      // In float64 it also stops when the violation is indistinguishable from the rounding error.
      // That counts as convergence only if the cause is a very small `tol`.
      const double threshold = std::max(tolerance - error, kIsFloat32 ? 0 : 4 * error + 1e-11);
      if (violation < threshold)
        return error < std::max(max_error, 1e-7) ? SolverStatus::converged
                                                 : SolverStatus::not_converged;
      if (state_.n_steps >= state_.max_steps) return SolverStatus::not_converged;
      if (state_.options.shrinking && !is_small && excess_repeats > 0 &&
          2 * ShrinkingPartition(problem, extremes).active.size() < problem.size())
        return SolverStatus::needs_shrinking;

      if (!is_small)
        working_set =
            problem.select_working_set(state_.executor, extremes, working_set, kWorkingSetSize);
      // A partial working set is solved only to a tenth of the current violation, since the other
      // variables will change its optimum.
      const DualProblem subproblem = solve_working_set(
          problem, working_set, matrix, std::max(is_small ? 0 : violation / 10, threshold / 2));
      const std::vector<VariableUpdate> updates = collect_updates(problem, working_set, subproblem);
      if (updates.empty())
        return kIsFloat32 ? SolverStatus::needs_float64 : SolverStatus::not_converged;
      if (!is_small) matrix.update_gradient(updates, problem.gradient.data());
      for (std::size_t i = 0; i < working_set.size(); ++i)
        update_error_variance(subproblem.rows[i], problem.beta[working_set[i]], subproblem.beta[i]);
      problem.merge_subproblem(working_set, subproblem);
      for (const VariableUpdate& update : updates)
        excess_repeats += std::exchange(was_updated[update.index], 1) != 0 ? 1 : -1;
    }
  }

  DualProblem solve_working_set(const DualProblem& problem,
                                const std::vector<std::size_t>& working_set,
                                KernelMatrix<T>& matrix, double tolerance) {
    DualProblem subproblem = problem.extract_subproblem(working_set);
    // Bounds the SMO steps between two checks of cancellation and of the rounding error.
    const std::int64_t max_steps =
        working_set.size() == problem.size() ? 100'000 : 20 * std::int64_t(working_set.size());
    state_.n_steps += solve_smo(subproblem, matrix.compute_submatrix(working_set), tolerance,
                                std::min(max_steps, state_.max_steps - state_.n_steps));
    return subproblem;
  }

  /// The updated variables need not belong to `problem`.
  void update_gradient_uncached(DualProblem& problem, std::vector<VariableUpdate> updates) {
    for (VariableUpdate& update : updates) update.index = VariableUpdate::kNoIndex;
    CacheStorage no_cache;
    KernelMatrix<T>(state_.executor, state_.kernel, problem.rows, no_cache)
        .update_gradient(updates, problem.gradient.data());
  }

  /// Each variable contributes (error * beta)^2.
  void update_error_variance(std::size_t row, double old_beta, double new_beta) {
    const double error = state_.kernel.estimate_error(row, kDTypeOf<T>);
    state_.error_variance += (error * (new_beta - old_beta)) * (error * (new_beta + old_beta));
  }

  SolverState& state_;
};

}  // namespace

SolverResult solve_dual_problem(parallel::Executor& executor, const TrainingKernel& kernel,
                                const SvcOptions& options, CacheStorage& cache_storage,
                                DualProblem& problem) {
  const auto default_max_steps =
      std::max<std::int64_t>(20'000'000, 100 * std::int64_t(problem.size()));
  SolverState state{executor, kernel, options, cache_storage,
                    options.max_iter < 0 ? default_max_steps : options.max_iter};
  // float32 kernel values are too inaccurate for a `tol` of 1e-6 or less.
  SolverStatus status = kernel.allows_float32 && options.tol > 1e-6
                            ? DecompositionSolver<float>(state).solve(problem, options.tol)
                            : SolverStatus::needs_float64;
  const bool is_float32 = status != SolverStatus::needs_float64;
  if (!is_float32) {
    DecompositionSolver<double> solver(state);
    solver.reconstruct_gradient(problem);
    status = solver.solve(problem, options.tol);
  }
  base::check_argument(
      std::isfinite(std::accumulate(problem.gradient.begin(), problem.gradient.end(), 0.0)),
      "the solution overflows float64 with C=", options.c, "; rescale X, or lower C");
  return {state.n_steps, status == SolverStatus::converged, is_float32};
}

}  // namespace mlx::classic::svm
