// The center update of k-medians.
#pragma once

#include <cstdint>
#include <vector>

#include "data/dense_matrix.hpp"
#include "data/sample_weights.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::kmeans {

/// Sets the center of each of `clusters` to the weighted median of its rows in every feature. If
/// the weight splits evenly between two values, the median is their midpoint. The center of an
/// empty cluster does not change.
void update_medians(parallel::Executor& executor, MatrixView x, const data::SampleWeights& weights,
                    const std::vector<std::int32_t>& labels,
                    const std::vector<std::int32_t>& clusters, data::DenseMatrix& centers);

}  // namespace mlx::classic::kmeans
