#include "graph/radius_connectivity.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "data/labels.hpp"
#include "index/search_cases.hpp"
#include "parallel/disjoint_sets.hpp"

namespace mlx::classic {
namespace {

TEST(RadiusConnectivity, CorePointsAndComponentsMatchBruteForce) {
  for_each_search_case([](parallel::Executor& executor, const index::SearchIndex& index,
                          const auto& compute_distance) {
    constexpr std::size_t kMinSamples = 4;
    const std::size_t n = index.size();
    // The distance from point 0 to its third neighbor, so that a pair lies on the boundary.
    const double radius = index.space().reduced_to_distance(
        find_neighbors_brute_force(/*query_id=*/0, n, compute_distance)[2].reduced_distance);
    const double reduced_radius = index.space().radius_to_reduced(radius);

    const std::vector<graph::DensityClass> actual_classes = graph::classify_core_points(
        executor, index, radius, data::SampleWeights(/*values=*/{}, n), kMinSamples);
    parallel::DisjointSets components(n);
    for (std::size_t i = 0; i < n; ++i) {
      std::size_t n_neighbors = 0;
      for (std::size_t j = 0; j < n; ++j) {
        if (compute_distance(i, j) > reduced_radius) continue;
        components.unite(i, j);
        ++n_neighbors;
      }
      const graph::DensityClass expected = n_neighbors >= kMinSamples ? graph::DensityClass::core
                                           : n_neighbors > 1 ? graph::DensityClass::non_core
                                                             : graph::DensityClass::isolated;
      ASSERT_EQ(actual_classes[i], expected);
    }

    std::vector<std::int64_t> expected_labels(n);
    for (std::size_t i = 0; i < n; ++i)
      expected_labels[i] = static_cast<std::int64_t>(components.find(i));
    data::relabel_by_first_occurrence(expected_labels, n);
    EXPECT_EQ(graph::find_connected_components(executor, index, radius), expected_labels);
  });
}

}  // namespace
}  // namespace mlx::classic
