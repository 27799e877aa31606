// The pointer representation (Sibson 1973) of a single-linkage hierarchy. Unlike a spanning tree or
// a binary dendrogram, it is unique even if heights are tied.
#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "graph/edge.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::graph {

/// A cluster is represented by its lowest sample index. At heights[i], the cluster of sample i is
/// merged into one that parents[i] < i represents. Clusters that are merged at one height all have
/// the same parent. Sample 0 is its own parent, at infinity.
struct PointerRepresentation {
  std::vector<std::int64_t> parents;
  std::vector<double> heights;
  /// The edges from each sample but 0 to its parent, sorted by (height, parent, sample).
  base::Buffer<Edge> merges;
};

/// `edges` is a spanning tree of the samples, with heights as weights.
PointerRepresentation build_pointer_representation(parallel::Executor& executor,
                                                   base::Buffer<Edge> edges);

}  // namespace mlx::classic::graph
