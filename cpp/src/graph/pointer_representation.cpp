#include "graph/pointer_representation.hpp"

#include <algorithm>
#include <utility>

#include "graph/merges.hpp"
#include "parallel/disjoint_sets.hpp"

namespace mlx::classic::graph {

PointerRepresentation build_pointer_representation(parallel::Executor& executor,
                                                   base::Buffer<Edge> edges) {
  edges = sort_edges_by_weight(executor, std::move(edges));
  const std::size_t n_samples = edges.size() + 1;
  parallel::DisjointSets clusters(n_samples);
  // Rewrite each range of equal weight in place: `from` becomes the representative that the edge
  // eliminates, and `to` the representative after all merges of that range.
  for (std::size_t begin = 0, end = 0; begin < edges.size(); begin = end) {
    for (; end < edges.size() && edges[end].weight == edges[begin].weight; ++end) {
      const Edge& lookahead = edges[std::min(end + 16, edges.size() - 1)];
      clusters.prefetch(lookahead.from);
      clusters.prefetch(lookahead.to);
      // The edges form a tree, so unite always returns a value.
      edges[end].from = clusters.unite(edges[end].from, edges[end].to).value_or(0);
      if (end % 16384 == 0) executor.check_cancellation();
    }
    for (std::size_t i = begin; i < end; ++i) edges[i].to = clusters.find(edges[i].from);
    if (end - begin == 1) continue;
    std::sort(&edges[begin], edges.data() + end, [](const Edge& a, const Edge& b) {
      return std::pair(a.to, a.from) < std::pair(b.to, b.from);
    });
  }

  PointerRepresentation hierarchy{base::make_large_vector<std::int64_t>(n_samples),
                                  base::make_large_vector<double>(n_samples), std::move(edges)};
  hierarchy.heights[0] = base::kInfinity;
  executor.parallel_for(parallel::ChunkSchedule(n_samples - 1, /*iteration_ns=*/5),
                        [&](std::size_t i) {
                          const auto [sample, parent, height] = hierarchy.merges[i];
                          hierarchy.parents[sample] = static_cast<std::int64_t>(parent);
                          hierarchy.heights[sample] = height;
                        });
  return hierarchy;
}

}  // namespace mlx::classic::graph
