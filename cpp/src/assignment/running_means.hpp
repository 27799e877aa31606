// The center update of mini-batch k-means, for dense or sparse rows.
#pragma once

#include <cstdint>
#include <vector>

#include "data/data_statistics.hpp"
#include "data/dense_matrix.hpp"
#include "data/sample_weights.hpp"
#include "distance/metric_rows.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::assignment {

/// Adds each row i of `batch` to means[labels[i]], which so far is a mean over the weight
/// total_weights[labels[i]]. For the cosine and correlation metrics, the updated means are
/// normalized. The range in `statistics` must include all values of `batch`.
void update_running_means(parallel::Executor& executor, const distance::MetricRows& batch,
                          const data::SampleWeights& weights,
                          const data::DataStatistics& statistics,
                          const std::vector<std::int32_t>& labels, data::DenseMatrix& means,
                          std::vector<double>& total_weights);

}  // namespace mlx::classic::assignment
