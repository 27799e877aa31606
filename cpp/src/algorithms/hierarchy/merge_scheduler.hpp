// The main loop of agglomerative clustering, which selects the merges on any ClusterSet.
#pragma once

#include <cstddef>
#include <vector>

#include "algorithms/hierarchy/cluster_set.hpp"
#include "mlx/classic/agglomerative.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::hierarchy {

/// Returns disjoint pairs of reciprocal nearest neighbors: clusters that have no lower cost with
/// any other cluster. `clusters` must be ascending, and `nearest` is indexed by cluster.
std::vector<Merge> find_reciprocal_pairs(parallel::Executor& executor,
                                         const base::Buffer<std::size_t>& clusters,
                                         const NearestCluster* nearest);

/// Merges until one cluster remains. Each returned merge follows those that created its clusters.
///
/// If is_reducible(linkage), all reciprocal nearest neighbors can merge in one round, and the
/// caller must sort the merges by cost. Otherwise they are in dendrogram order.
std::vector<Merge> merge_all_clusters(parallel::Executor& executor, ClusterSet& clusters,
                                      Linkage linkage);

}  // namespace mlx::classic::hierarchy
