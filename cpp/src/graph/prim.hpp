// The minimum spanning tree by Prim's (1957) algorithm, from all pairwise distances.
#pragma once

#include "base/buffer.hpp"
#include "data/index_view.hpp"
#include "distance/pairwise_distance_provider.hpp"
#include "graph/edge.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::graph {

/// Returns a spanning tree of `point_ids`, which are indices into `pairwise_distances` and
/// `core_distances`. Unless `core_distances` is empty, edge weights are mutual reachabilities:
///
///     weight(i, j) = max(core_distances[i], core_distances[j], distance(i, j)).
///
/// Ties are broken by position in `point_ids`: first of the edge's new point, then of its tree
/// point.
base::Buffer<Edge> build_mst_prim(parallel::Executor& executor,
                                  const distance::PairwiseDistanceProvider& pairwise_distances,
                                  data::IndexView point_ids, Span<double> core_distances = {});

}  // namespace mlx::classic::graph
