// The dense and the sparse implementation of pairwise_distances.
//
// Both write the distances from the validated rows `x` to `y` into `result`, which has the shape
// (x.size(), y.size()). `is_symmetric` states that `x` and `y` are the same matrix.
#pragma once

#include <cstdint>

#include "distance/metric_rows.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::distance {

/// Which elements of the result were written. The upper triangle includes the diagonal.
enum class FilledEntries : std::uint8_t { none, upper_triangle, all };

/// Densifies sparse rows block by block. Never returns FilledEntries::none.
FilledEntries fill_dense_distances(parallel::Executor& executor, const MetricRows& x,
                                   const MetricRows& y, bool is_symmetric, MatrixBuilder& result);

/// Works on the stored entries. Writes nothing if fill_dense_distances would be faster.
FilledEntries fill_sparse_distances(parallel::Executor& executor, const MetricRows& x,
                                    const MetricRows& y, bool is_symmetric, MatrixBuilder& result);

}  // namespace mlx::classic::distance
