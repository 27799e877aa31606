#include "graph/boruvka.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "index/neighbor_search.hpp"
#include "index/search_cases.hpp"

namespace mlx::classic {
namespace {

/// Returns the edge weights of a minimum spanning tree of `n` vertices, by Prim's algorithm.
template <class ComputeWeight>
std::vector<double> compute_reference_mst_weights(std::size_t n,
                                                  const ComputeWeight& compute_weight) {
  std::vector<double> weights, keys(n, base::kInfinity);
  std::vector<bool> is_in_tree(n);
  for (std::size_t last_added = 0; weights.size() + 1 < n;) {
    is_in_tree[last_added] = true;
    std::size_t argmin = n;
    for (std::size_t i = 0; i < n; ++i) {
      if (is_in_tree[i]) continue;
      keys[i] = std::min(keys[i], compute_weight(last_added, i));
      if (argmin == n || keys[i] < keys[argmin]) argmin = i;
    }
    weights.push_back(keys[argmin]);
    last_added = argmin;
  }
  return weights;
}

TEST(Boruvka, EdgeWeightsMatchPrim) {
  for_each_search_case([](parallel::Executor& executor, const index::SearchIndex& index,
                          const auto& compute_distance) {
    const std::size_t min_samples = 1 + index.size() % 5;
    const base::Buffer<double> core_distances =
        index::compute_core_distances(executor, index, min_samples, base::kInfinity);
    std::vector<double> expected =
        compute_reference_mst_weights(index.size(), [&](std::size_t i, std::size_t j) {
          return std::max({core_distances[i], core_distances[j],
                           compute_distance(index.point_id(i), index.point_id(j))});
        });
    std::vector<double> actual;
    for (const graph::Edge& edge :
         graph::build_mst_boruvka(executor, index, core_distances, graph::TieBreak::arbitrary))
      actual.push_back(edge.weight);
    std::sort(expected.begin(), expected.end());
    std::sort(actual.begin(), actual.end());
    EXPECT_EQ(actual, expected);
  });
}

}  // namespace
}  // namespace mlx::classic
