// The linkages that have an update formula (Lance and Williams 1967), on a matrix of merge costs.
#pragma once

#include <memory>

#include "algorithms/hierarchy/cluster_set.hpp"
#include "algorithms/hierarchy/condensed_matrix.hpp"
#include "mlx/classic/agglomerative.hpp"

namespace mlx::classic::hierarchy {

/// The Euclidean linkages require initial clusters of one point each.
std::unique_ptr<ClusterSet> make_matrix_cluster_set(
    parallel::Executor& executor, const distance::PairwiseDistanceProvider& pairwise_distances,
    const InitialClusters& initial_clusters, Linkage linkage);

}  // namespace mlx::classic::hierarchy
