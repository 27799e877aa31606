// The centers of labeled clusters, of shape (n_clusters, n_features). Noise is ignored. `labels`
// and `weights` have one element per row.
#pragma once

#include <cstdint>
#include <vector>

#include "distance/metric_rows.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::density {

/// Returns the weighted mean of each cluster. In a spherical space, that is the mean direction.
Matrix compute_weighted_centroids(const distance::MetricRows& rows,
                                  const std::vector<std::int64_t>& labels,
                                  const std::vector<double>& weights);

/// Returns the member of each cluster with the minimum weighted sum of distances to the others. The
/// lowest index wins ties.
Matrix compute_weighted_medoids(parallel::Executor& executor, const distance::MetricRows& rows,
                                const std::vector<std::int64_t>& labels,
                                const std::vector<double>& weights);

}  // namespace mlx::classic::density
