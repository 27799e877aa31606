#include "algorithms/hierarchy/single_linkage.hpp"

#include "graph/merges.hpp"
#include "graph/prim.hpp"

namespace mlx::classic::hierarchy {

base::Buffer<graph::Edge> compute_single_linkage(parallel::Executor& executor,
                                                 const index::SearchIndex& search_index) {
  // With core distances of 0, an edge's weight is its reduced distance.
  base::Buffer<graph::Edge> edges = graph::build_mst_boruvka(
      executor, search_index, base::Buffer<double>(search_index.size(), 0.0),
      graph::TieBreak::by_tree_index);
  executor.parallel_for(parallel::ChunkSchedule(edges.size(), /*iteration_ns=*/20),
                        [&](std::size_t i) {
                          const auto [from, to, reduced_distance] = edges[i];
                          edges[i] = {search_index.point_id(from), search_index.point_id(to),
                                      search_index.space().reduced_to_distance(reduced_distance)};
                        });
  return graph::sort_edges_by_weight(executor, std::move(edges));
}

base::Buffer<graph::Edge> compute_single_linkage(
    parallel::Executor& executor, const distance::PairwiseDistanceProvider& pairwise_distances) {
  return graph::sort_edges_by_weight(
      executor, graph::build_mst_prim(executor, pairwise_distances,
                                      data::IndexView::range(0, pairwise_distances.size())));
}

}  // namespace mlx::classic::hierarchy
