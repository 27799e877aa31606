#include "graph/merges.hpp"

#include <algorithm>
#include <cstdint>

#include "base/checks.hpp"
#include "parallel/radix_sort.hpp"

namespace mlx::classic::graph {

Dendrogram build_dendrogram(parallel::Executor& executor, const base::Buffer<Edge>& merges) {
  const std::size_t n_leaves = merges.size() + 1;
  Dendrogram tree{base::make_large_vector<std::int64_t>(2 * n_leaves - 2),
                  base::make_large_vector<double>(n_leaves - 1)};
  // Union by size, because single linkage tends to grow one large cluster a sample at a time.
  struct UnionFindEntry {
    std::size_t parent, size;
    std::int64_t node;  ///< In a root: the dendrogram node of its cluster.
  };
  base::Buffer<UnionFindEntry> entries(n_leaves);
  for (std::size_t leaf = 0; leaf < n_leaves; ++leaf)
    entries[leaf] = {leaf, /*size=*/1, static_cast<std::int64_t>(leaf)};
  const auto find_root = [&](std::size_t leaf) {
    std::size_t root = entries[entries[leaf].parent].parent;
    while (entries[root].parent != root) root = entries[root].parent;
    entries[leaf].parent = root;
    return &entries[root];
  };
  for (std::size_t i = 0; i < merges.size(); ++i) {
    const Edge& lookahead = merges[std::min(i + 16, merges.size() - 1)];
    __builtin_prefetch(&entries[lookahead.from]);
    __builtin_prefetch(&entries[lookahead.to]);
    UnionFindEntry* a = find_root(merges[i].from);
    UnionFindEntry* b = find_root(merges[i].to);
    tree.children[2 * i] = std::min(a->node, b->node);
    tree.children[2 * i + 1] = std::max(a->node, b->node);
    tree.heights[i] = merges[i].weight;
    UnionFindEntry* larger = a->size < b->size ? b : a;
    UnionFindEntry* smaller = a->size < b->size ? a : b;
    smaller->parent = larger->parent;
    larger->size += smaller->size;
    larger->node = static_cast<std::int64_t>(n_leaves + i);
    if (i % 16384 == 0) executor.check_cancellation();
  }
  return tree;
}

base::Buffer<Edge> sort_edges_by_weight(parallel::Executor& executor, base::Buffer<Edge> edges) {
  parallel::radix_sort(executor, edges, [](const Edge& edge) { return edge.weight; });
  return edges;
}

base::Buffer<std::size_t> compute_subtree_sizes(const Dendrogram& tree) {
  base::Buffer<std::size_t> sizes(2 * tree.n_leaves() - 1, 1);
  for (std::size_t i = 0; i < tree.heights.size(); ++i)
    sizes[tree.n_leaves() + i] = sizes[tree.children[2 * i]] + sizes[tree.children[2 * i + 1]];
  return sizes;
}

base::Buffer<std::size_t> compute_leaf_offsets(const Dendrogram& tree) {
  const base::Buffer<std::size_t> sizes = compute_subtree_sizes(tree);
  base::Buffer<std::size_t> offsets(sizes.size(), 0);
  for (std::size_t i = tree.heights.size(); i-- > 0;) {
    const std::size_t left = tree.children[2 * i], right = tree.children[2 * i + 1];
    offsets[left] = offsets[tree.n_leaves() + i];
    offsets[right] = offsets[left] + sizes[left];
  }
  return offsets;
}

double compute_max_height(const Dendrogram& tree) {
  return tree.heights.empty() ? 0 : *std::max_element(tree.heights.begin(), tree.heights.end());
}

void check_fully_resolved(const Dendrogram& tree, const char* quantity) {
  base::check_argument(tree.n_unresolved == 0, quantity,
                       " requires a fit with compute_full_tree=True, but the tree has ",
                       tree.n_unresolved, " unresolved merges");
}

}  // namespace mlx::classic::graph
