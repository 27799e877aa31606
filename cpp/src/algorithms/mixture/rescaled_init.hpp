// Initialization by k-means on rescaled features. k-means on the raw features splits along those of
// the largest variance, whatever its seed, so restarts need other scalings to find other optima.
#pragma once

#include <cstdint>
#include <optional>

#include "algorithms/mixture/mixture_problem.hpp"
#include "base/random.hpp"

namespace mlx::classic::mixture {

enum class FeatureScaling : std::uint8_t {
  standardized,  ///< Each feature has unit variance.
  whitened,      ///< Also decorrelated, if the components have covariance matrices.
};

/// Clusters a subsample after `scaling`, and returns the clusters' parameters in the
/// original units, not yet factorized. Empty if the scaling is nearly uniform, so that it would
/// repeat k-means on the raw features, or if there are too few samples to rank initializations.
std::optional<MixtureParams> init_from_rescaled_features(
    parallel::Executor& executor, const MixtureProblem& problem, const MixtureOptions& options,
    FeatureScaling scaling, base::Random random, const Execution& execution);

}  // namespace mlx::classic::mixture
