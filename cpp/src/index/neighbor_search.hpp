// Exact k-nearest neighbor and radius searches. Of equidistant points, the one with the lowest
// point ID is nearest.
#pragma once

#include <cstddef>
#include <functional>

#include "base/buffer.hpp"
#include "base/tie_breaking.hpp"
#include "index/search_index.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::index {

struct Neighbor {
  double reduced_distance;
  std::size_t point_id;

  bool operator<(const Neighbor& other) const {
    return base::precedes_ascending(reduced_distance, point_id, other.reduced_distance,
                                    other.point_id);
  }
};

/// Receives the neighbors of one query, which it may modify. Called from all threads.
using NeighborCallback =
    std::function<void(std::size_t query_id, Neighbor* neighbors, std::size_t n_neighbors)>;

/// Finds the `k` nearest points of each query, nearest first. A self-query is not its own neighbor.
/// `k` must not exceed the number of candidates; a sparse graph with too few throws
/// InvalidArgument.
void find_k_nearest(parallel::Executor& executor, const SearchIndex& index, const QuerySet& queries,
                    std::size_t k, const NeighborCallback& on_neighbors);

/// Finds the points within a radius of each query, unsorted. A self-query is not its own neighbor.
/// `radii` has one element, or one per query. They are inclusive and not reduced.
void find_within_radius(parallel::Executor& executor, const SearchIndex& index,
                        const QuerySet& queries, Span<double> radii,
                        const NeighborCallback& on_neighbors);

/// Returns, by tree index, each point's reduced distance to its `min_samples`-th nearest point,
/// counting itself. It is infinite if fewer are within the reduced distance `max_radius`.
base::Buffer<double> compute_core_distances(parallel::Executor& executor, const SearchIndex& index,
                                            std::size_t min_samples, double max_radius);

/// As above, with no maximum radius. Throws InvalidArgument if a row of a truncated neighbor graph
/// has too few entries.
base::Buffer<double> compute_core_distances(parallel::Executor& executor, const SearchIndex& index,
                                            std::size_t min_samples);

}  // namespace mlx::classic::index
