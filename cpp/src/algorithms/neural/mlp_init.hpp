// Validates the arguments of an MLP fit, and creates the model that training starts from.
#pragma once

#include "algorithms/neural/mlp_training_data.hpp"
#include "mlx/classic/mlp.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::neural {

/// Returns a copy of `warm_start_model`, whose architecture must match the arguments. If that is
/// default-constructed, returns a model with random parameters (Glorot and Bengio 2010).
Mlp init_mlp(parallel::Executor& executor, const MlpTrainingData& training_data,
             const MlpOptions& options, const Mlp& warm_start_model);

}  // namespace mlx::classic::neural
