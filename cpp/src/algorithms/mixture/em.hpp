// The EM loop and its restarts.
#pragma once

#include "algorithms/mixture/mixture_problem.hpp"

namespace mlx::classic::mixture {

/// Returns the restart of highest likelihood, without labels.
MixtureModel run_restarts(parallel::Executor& executor, const MixtureProblem& problem,
                          const MixtureOptions& options, const Execution& execution);

}  // namespace mlx::classic::mixture
