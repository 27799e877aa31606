// The serial loops of online training, which takes one step per sample.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "assignment/codebook.hpp"
#include "data/row_reader.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::maps {

/// Calls run_step(i) for each index i of `rows`, with prefetching and cancellation. `n_units`
/// indicates the cost of a step.
template <class RunStep>
void for_each_step(parallel::Executor& executor, MatrixView x, const std::vector<std::size_t>& rows,
                   std::size_t n_units, const RunStep& run_step) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % 32 == 0 || n_units > 1000) executor.check_cancellation();
    if (i + 4 < rows.size()) data::prefetch_row(x, rows[i + 4]);
    run_step(i);
  }
}

/// Writes each unit's learning rate, given a sample's reduced distance to each unit.
using LearningRateFunction = std::function<void(const double* distances, double* learning_rates)>;

/// Moves all units toward each of `rows` in turn.
void run_online_epoch(parallel::Executor& executor, MatrixView x,
                      const std::vector<std::size_t>& rows, assignment::Codebook& codebook,
                      const LearningRateFunction& compute_learning_rates);

}  // namespace mlx::classic::maps
