// The exact minimum spanning tree of the indexed points, by Boruvka's algorithm on the kd-tree
// (after March, Ram and Gray 2010). Edge weights are mutual reachability distances:
//
//     weight(i, j) = max(core_distances[i], core_distances[j], reduced_distance(i, j)).
//
// With core distances of 0, this is the spanning tree of single linkage.
#pragma once

#include <cstdint>

#include "base/buffer.hpp"
#include "graph/edge.hpp"
#include "index/search_index.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::graph {

/// How to choose among edges of equal weight.
enum class TieBreak : std::uint8_t {
  /// The edges may vary between runs, but the components that they connect up to any weight do not.
  arbitrary,
  /// The edges and their order are deterministic. Slower, because it examines every tied edge.
  by_tree_index,
};

/// Returns index.size() - 1 edges between tree indices. `core_distances` is reduced, and by tree
/// index. Connected components of precomputed distances are joined last, with infinite weights.
base::Buffer<Edge> build_mst_boruvka(parallel::Executor& executor, const index::SearchIndex& index,
                                     const base::Buffer<double>& core_distances,
                                     TieBreak tie_break);

}  // namespace mlx::classic::graph
