// Linkage::median_pairwise: the cost of two clusters is the weighted median of all distances
// between their members.
#pragma once

#include <memory>

#include "algorithms/hierarchy/cluster_set.hpp"
#include "algorithms/hierarchy/condensed_matrix.hpp"

namespace mlx::classic::hierarchy {

/// Requires initial clusters of one point each. Borrows `pairwise_distances`.
std::unique_ptr<ClusterSet> make_median_cluster_set(
    parallel::Executor& executor, const distance::PairwiseDistanceProvider& pairwise_distances,
    const InitialClusters& initial_clusters);

}  // namespace mlx::classic::hierarchy
