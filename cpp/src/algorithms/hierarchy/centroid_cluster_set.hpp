// Ward, centroid and median linkage in linear memory. Each cluster is a center and a weight, and a
// search index of the centers finds the nearest cluster.
#pragma once

#include <memory>
#include <vector>

#include "algorithms/hierarchy/cluster_set.hpp"
#include "distance/metric_rows.hpp"
#include "mlx/classic/agglomerative.hpp"

namespace mlx::classic::hierarchy {

/// Starts with one cluster for each of the `points`, whose metric must be Euclidean.
std::unique_ptr<ClusterSet> make_centroid_cluster_set(parallel::Executor& executor,
                                                      const distance::MetricRows& points,
                                                      std::vector<double> weights, Linkage linkage);

}  // namespace mlx::classic::hierarchy
