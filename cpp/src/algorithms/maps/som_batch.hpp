// Batch training of a self-organizing map. Each epoch assigns every sample i to its best-matching
// unit b(i), and moves prototype u to sum_i w_i h(u, b(i)) x_i / sum_i w_i h(u, b(i)).
#pragma once

#include <cstddef>
#include <cstdint>

#include "algorithms/maps/training_set.hpp"
#include "mlx/classic/som.hpp"

namespace mlx::classic::maps {

constexpr std::int64_t kDefaultSomEpochs = 10;

/// The update step of one epoch. `sums` is in the format of UnitSums::accumulate.
void update_som_prototypes(parallel::Executor& executor, const SomOptions& options,
                           std::size_t epoch, std::size_t n_epochs, const data::DenseMatrix& sums,
                           const double* origin, data::DenseMatrix& prototypes);

/// Trains from the initial `prototypes`, and stores the result in `model`.
void train_som_batch(parallel::Executor& executor, const TrainingSet& training_set,
                     const SomOptions& options, data::DenseMatrix prototypes, SomModel& model);

}  // namespace mlx::classic::maps
