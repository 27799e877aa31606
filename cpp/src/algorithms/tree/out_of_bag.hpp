// Out-of-bag estimates: each training sample is predicted by the trees that did not draw it.
#pragma once

#include <cstdint>

#include "data/sample_weights.hpp"
#include "mlx/classic/forest.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

/// Sets the oob_* fields of `forest` that `options` requests.
void compute_oob_estimates(parallel::Executor& executor, MatrixView x, Span<std::int32_t> y,
                           const data::SampleWeights& weights, const ForestOptions& options,
                           ForestModel& forest);

}  // namespace mlx::classic::tree
