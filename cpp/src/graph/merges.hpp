// Builds a Dendrogram from a list of merges, and computes properties of its nodes.
#pragma once

#include <cstddef>

#include "base/buffer.hpp"
#include "graph/edge.hpp"
#include "mlx/classic/dendrogram.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::graph {

/// Applies `merges` in their order. Each is an edge between samples, with the height as its weight.
Dendrogram build_dendrogram(parallel::Executor& executor, const base::Buffer<Edge>& merges);

/// A stable sort in ascending order.
base::Buffer<Edge> sort_edges_by_weight(parallel::Executor& executor, base::Buffer<Edge> edges);

/// Returns the number of leaves under each node.
base::Buffer<std::size_t> compute_subtree_sizes(const Dendrogram& tree);

/// Returns the position of each node's first leaf in the left-to-right order of the leaves.
base::Buffer<std::size_t> compute_leaf_offsets(const Dendrogram& tree);

/// Returns 0 for a single leaf.
double compute_max_height(const Dendrogram& tree);

/// Throws InvalidArgument if a divisive fit stopped before `tree` was complete. `quantity` names
/// the result that requires the full tree.
void check_fully_resolved(const Dendrogram& tree, const char* quantity);

}  // namespace mlx::classic::graph
