// The three passes of DBSCAN over the graph that joins points within a radius. The graph is never
// stored, so memory is linear at any radius. Each `radius` is inclusive and not reduced.
#pragma once

#include <cstdint>
#include <vector>

#include "data/sample_weights.hpp"
#include "index/search_index.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::graph {

enum class DensityClass : std::uint8_t {
  isolated,  ///< Not a core point, and no other point is within the radius.
  non_core,  ///< Not a core point, but another point is within the radius.
  core,
};

/// Returns the class of each point. It is a core point if the weights of the points within
/// `radius`, including its own, sum to at least `min_weight`.
std::vector<DensityClass> classify_core_points(parallel::Executor& executor,
                                               const index::SearchIndex& index, double radius,
                                               const data::SampleWeights& sample_weights,
                                               double min_weight);

/// Returns the connected component of each point. Components are numbered from 0 in the order of
/// their lowest point IDs.
std::vector<std::int64_t> find_connected_components(parallel::Executor& executor,
                                                    const index::SearchIndex& index, double radius);

/// Returns the ID of the nearest point within `radius` of each query, or -1. Of equidistant points,
/// the lexicographically smallest row wins; with precomputed distances, the lowest ID.
std::vector<std::int64_t> find_nearest_within_radius(parallel::Executor& executor,
                                                     const index::SearchIndex& index,
                                                     const distance::MetricRows& queries,
                                                     double radius);

}  // namespace mlx::classic::graph
