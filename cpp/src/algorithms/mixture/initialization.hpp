// The initial parameters of EM.
#pragma once

#include <cstddef>
#include <vector>

#include "algorithms/mixture/mixture_problem.hpp"

namespace mlx::classic::mixture {

/// Returns one or more candidate initializations for the restart with index `restart`.
std::vector<MixtureParams> make_init_candidates(parallel::Executor& executor,
                                                const MixtureProblem& problem,
                                                const MixtureOptions& options, std::size_t restart,
                                                const Execution& execution);

}  // namespace mlx::classic::mixture
