#include "graph/prim.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "base/tie_breaking.hpp"

namespace mlx::classic::graph {
namespace {

/// The points that were not in the tree at the last compaction. One that has been added since has
/// an infinite edge weight and core distance.
struct Frontier {
  Frontier(const distance::PairwiseDistanceProvider& pairwise_distances, data::IndexView point_ids,
           std::vector<Edge> best_edges, Span<double> all_core_distances)
      : edges(std::move(best_edges)), targets(pairwise_distances, get_target_ids(point_ids)) {
    for (const Edge& edge : edges) {
      core_distances.push_back(all_core_distances.empty() ? 0
                                                          : all_core_distances[point_ids[edge.to]]);
    }
  }

  std::vector<std::size_t> get_target_ids(data::IndexView point_ids) const {
    std::vector<std::size_t> target_ids(edges.size());
    for (std::size_t i = 0; i < edges.size(); ++i) target_ids[i] = point_ids[edges[i].to];
    return target_ids;
  }

  /// The minimum edge from the tree to each point. Its ends are positions in `point_ids`.
  std::vector<Edge> edges;
  distance::PairwiseDistanceProvider::PackedTargets targets;
  std::vector<double> core_distances;
};

}  // namespace

base::Buffer<Edge> build_mst_prim(parallel::Executor& executor,
                                  const distance::PairwiseDistanceProvider& pairwise_distances,
                                  data::IndexView point_ids, Span<double> core_distances) {
  std::vector<Edge> remaining_edges;
  for (std::size_t i = 1; i < point_ids.size(); ++i)
    remaining_edges.push_back({/*from=*/0, i, base::kInfinity});
  base::Buffer<Edge> tree;
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  std::size_t last_added = 0;
  while (!remaining_edges.empty()) {
    // Packing the targets is expensive, so the frontier is compacted only every `n_steps` steps.
    Frontier frontier(pairwise_distances, point_ids, std::move(remaining_edges), core_distances);
    std::vector<Edge>& edges = frontier.edges;
    const std::size_t n_steps = std::min(edges.size(), 16 + edges.size() / 16);
    parallel::ChunkSchedule schedule(
        edges.size(), /*iteration_ns=*/1 + 2 * pairwise_distances.estimate_pair_ns());
    // compute_block requires each chunk to begin at a multiple of simd::kMaxLanes.
    schedule.grain = 1024;
    std::vector<std::size_t> chunk_argmins(schedule.n_chunks());
    for (std::size_t step = 0; step < n_steps; ++step) {
      const double source_core_distance =
          core_distances.empty() ? 0 : core_distances[point_ids[last_added]];
      // Relax the edges from the last added point, and find the minimum of each chunk.
      executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
        const double* distances =
            pairwise_distances.compute_block(point_ids.slice(last_added, 1), frontier.targets,
                                             chunk.begin, chunk.end, scratch[chunk])[0];
        std::size_t argmin = chunk.begin;
        double min_weight = base::kInfinity;
        for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
          Edge& edge = edges[i];
          const double weight = std::max(std::max(distances[i - chunk.begin], source_core_distance),
                                         frontier.core_distances[i]);
          // The first comparison is redundant, but rejects most edges with a single branch.
          if (weight <= edge.weight &&
              base::precedes_ascending(weight, last_added, edge.weight, edge.from))
            edge = {last_added, edge.to, weight};
          if (edge.weight >= min_weight) continue;
          min_weight = edge.weight;
          argmin = i;
        }
        chunk_argmins[chunk.index] = argmin;
      });
      const std::size_t best =
          *std::min_element(chunk_argmins.begin(), chunk_argmins.end(),
                            [&](auto a, auto b) { return edges[a].weight < edges[b].weight; });
      tree.push_back({point_ids[edges[best].from], point_ids[edges[best].to], edges[best].weight});
      last_added = edges[best].to;
      edges[best].weight = frontier.core_distances[best] = base::kInfinity;
    }
    remaining_edges.clear();
    std::copy_if(edges.begin(), edges.end(), std::back_inserter(remaining_edges),
                 [](const Edge& edge) { return edge.weight < base::kInfinity; });
  }
  return tree;
}

}  // namespace mlx::classic::graph
