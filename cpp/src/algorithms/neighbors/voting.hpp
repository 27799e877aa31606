// Weighted voting among the neighbors of a query, which must be sorted nearest first.
#pragma once

#include <cstddef>
#include <cstdint>

#include "distance/metric_space.hpp"
#include "index/neighbor_search.hpp"
#include "mlx/classic/neighbors.hpp"

namespace mlx::classic::neighbors {

/// Calls visit(point ID, weight) for each neighbor. Returns the total weight.
template <class Visit>
double for_each_vote(const distance::MetricSpace& space, const index::Neighbor* neighbors,
                     std::size_t n_neighbors, NeighborWeights weights, const Visit& visit) {
  const auto get_distance = [&](std::size_t i) {
    return weights == NeighborWeights::distance
               ? space.reduced_to_distance(neighbors[i].reduced_distance)
               : 0;
  };
  // Inverse distances are scaled by the minimum distance, so that no weight overflows.
  const double min_distance = get_distance(0);
  double total_weight = 0;
  for (std::size_t i = 0; i < n_neighbors; ++i) {
    const double distance = get_distance(i);
    const double weight = distance == min_distance ? 1 : min_distance / distance;
    visit(neighbors[i].point_id, weight);
    total_weight += weight;
  }
  return total_weight;
}

/// Both methods cost O(n_neighbors), whatever the number of classes.
class ClassVoter {
 public:
  /// Borrows `class_indices`, which has the class of each point ID.
  ClassVoter(const distance::MetricSpace& space, Span<std::int32_t> class_indices,
             NeighborWeights weights)
      : space_(space), class_indices_(class_indices), weights_(weights) {}

  /// Writes the class probabilities to `probabilities`, which must be zero-initialized. Returns the
  /// most probable class; of tied classes, the one with the nearest neighbor.
  std::int32_t compute_probabilities(const index::Neighbor* neighbors, std::size_t n_neighbors,
                                     double* probabilities) const;

  /// Returns the class that compute_probabilities returns. `scratch` must hold n_classes zeros, and
  /// does so again on return.
  std::int32_t predict_class(const index::Neighbor* neighbors, std::size_t n_neighbors,
                             double* scratch) const;

 private:
  const distance::MetricSpace& space_;
  Span<std::int32_t> class_indices_;
  NeighborWeights weights_;
};

}  // namespace mlx::classic::neighbors
