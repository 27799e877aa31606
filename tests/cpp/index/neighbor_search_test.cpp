#include "index/neighbor_search.hpp"

#include <gtest/gtest.h>

#include "datasets.hpp"
#include "index/search_cases.hpp"
#include "index/training_data.hpp"

namespace mlx::classic {
namespace {

TEST(FindKNearest, MatchesBruteForce) {
  for_each_search_case([](parallel::Executor& executor, const index::SearchIndex& index,
                          const auto& compute_distance) {
    // A small k uses insertion sort, and a large k a heap.
    const std::size_t k = index.size() % 2 == 0 ? 4 : 70;
    const auto check_neighbors = [&](std::size_t query_id, const index::Neighbor* actual,
                                     std::size_t) {
      const auto expected = find_neighbors_brute_force(query_id, index.size(), compute_distance);
      for (std::size_t i = 0; i < k; ++i) {
        ASSERT_EQ(actual[i].point_id, expected[i].point_id);
        ASSERT_EQ(actual[i].reduced_distance, expected[i].reduced_distance);
      }
    };
    index::find_k_nearest(executor, index, index.make_self_queries(), k, check_neighbors);
  });
}

TEST(FindKNearest, IsExactWithPcaEmbedding) {
  TestExecution threads;
  for (const DatasetKind kind : kDatasetKinds) {
    // At least 2,048 points of over 64 dimensions select the principal component embedding.
    const data::DenseMatrix x = make_dataset(kind, 2100, 66);
    const auto index = index::copy_training_data(threads.executor, x.view(), {}).index;
    ASSERT_LT(index->embedding().n_dims(), 66U);
    const auto compute_distance = [&](std::size_t a, std::size_t b) {
      return index->space().compute_reduced_distance(x[a], x[b]);
    };
    index::find_k_nearest(
        threads.executor, *index,
        index->make_self_queries(data::IndexView::range(/*first=*/1000, /*size=*/40)),
        /*k=*/3, [&](std::size_t query_id, const index::Neighbor* actual, std::size_t) {
          const auto expected = find_neighbors_brute_force(query_id, x.rows(), compute_distance);
          EXPECT_EQ(actual[2].point_id, expected[2].point_id);
        });
  }
}

}  // namespace
}  // namespace mlx::classic
