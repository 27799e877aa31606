// The initial prototypes of a self-organizing map.
#pragma once

#include "algorithms/maps/training_set.hpp"
#include "data/dense_matrix.hpp"
#include "mlx/classic/som.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::maps {

/// Under SomInit::pca, the lattice spans the principal axes of a subsample, with the same variance.
/// Its longer side follows the first axis. A side that wraps takes two axes and forms a circle.
data::DenseMatrix init_som_prototypes(parallel::Executor& executor, const TrainingSet& training_set,
                                      const SomOptions& options);

}  // namespace mlx::classic::maps
