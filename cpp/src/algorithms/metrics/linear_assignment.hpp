// The linear assignment problem, by the Hungarian method with shortest augmenting paths.
#pragma once

#include <cstdint>
#include <vector>

#include "data/dense_matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::metrics {

/// Returns a distinct column c[i] for each row i that maximizes sum_i weights[i][c[i]]. Requires
/// weights.rows() <= weights.cols().
std::vector<std::int64_t> solve_max_weight_assignment(parallel::Executor& executor,
                                                      const data::DenseMatrix& weights);

}  // namespace mlx::classic::metrics
