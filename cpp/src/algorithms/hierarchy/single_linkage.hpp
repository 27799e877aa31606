// Single linkage: its merges are the edges of a minimum spanning tree, in ascending order of
// weight.
#pragma once

#include "distance/pairwise_distance_provider.hpp"
#include "graph/boruvka.hpp"

namespace mlx::classic::hierarchy {

/// Uses Boruvka's algorithm. The edges connect point IDs.
base::Buffer<graph::Edge> compute_single_linkage(parallel::Executor& executor,
                                                 const index::SearchIndex& search_index);

/// Uses Prim's algorithm. The edges connect the points of `pairwise_distances`.
base::Buffer<graph::Edge> compute_single_linkage(
    parallel::Executor& executor, const distance::PairwiseDistanceProvider& pairwise_distances);

}  // namespace mlx::classic::hierarchy
