// Indexes of every dense leaf format, and the brute-force search that their results must equal.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "datasets.hpp"
#include "index/neighbor_search.hpp"
#include "index/search_index.hpp"
#include "index/training_data.hpp"

namespace mlx::classic {

/// Calls check(executor, index, compute_distance) for a range of dimensions, datasets and metrics.
/// compute_distance(a, b) is the reduced distance between the points with the IDs a and b.
template <class Check>
void for_each_search_case(const Check& check) {
  constexpr Metric kMetrics[] = {Metric::euclidean, Metric::manhattan, Metric::euclidean,
                                 Metric::chebyshev, Metric::hamming};
  TestExecution threads(3);
  for (const std::size_t n_features : {1, 2, 3, 9, 13, 35, 67}) {
    for (const DatasetKind kind : kDatasetKinds) {
      SCOPED_TRACE(testing::Message() << "n_features " << n_features << ", dataset " << int(kind));
      const std::size_t n_samples = n_features > 9 ? 300 : 150 + n_features;
      const data::DenseMatrix x = make_dataset(kind, n_samples, n_features);
      const Metric metric = kMetrics[(n_features + int(kind)) % 5];
      const auto index = index::copy_training_data(threads.executor, x.view(), metric).index;
      check(threads.executor, *index, [&](std::size_t a, std::size_t b) {
        return index->space().compute_reduced_distance(x[a], x[b]);
      });
    }
  }
}

/// Returns all points except `query_id`, nearest first.
template <class ComputeDistance>
std::vector<index::Neighbor> find_neighbors_brute_force(std::size_t query_id, std::size_t n_points,
                                                        const ComputeDistance& compute_distance) {
  std::vector<index::Neighbor> neighbors;
  for (std::size_t point_id = 0; point_id < n_points; ++point_id) {
    if (point_id != query_id) neighbors.push_back({compute_distance(query_id, point_id), point_id});
  }
  std::sort(neighbors.begin(), neighbors.end());
  return neighbors;
}

}  // namespace mlx::classic
