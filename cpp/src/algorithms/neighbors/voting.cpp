#include "algorithms/neighbors/voting.hpp"

#include <cmath>

namespace mlx::classic::neighbors {

std::int32_t ClassVoter::compute_probabilities(const index::Neighbor* neighbors,
                                               std::size_t n_neighbors,
                                               double* probabilities) const {
  // The sums are accumulated negated. The sign then marks the classes that are not yet normalized,
  // so that each is divided once however many neighbors it has.
  const double total_weight = for_each_vote(space_, neighbors, n_neighbors, weights_,
                                            [&](std::size_t point_id, double weight) {
                                              probabilities[class_indices_[point_id]] -= weight;
                                            });
  std::int32_t best_class = class_indices_[neighbors[0].point_id];
  bool is_tied = false;
  for (std::size_t i = 0; i < n_neighbors; ++i) {
    const std::int32_t c = class_indices_[neighbors[i].point_id];
    if (probabilities[c] >= 0) continue;
    probabilities[c] /= -total_weight;
    if (c == best_class || probabilities[c] < probabilities[best_class]) continue;
    is_tied = probabilities[c] == probabilities[best_class];
    if (!is_tied) best_class = c;
  }
  // One ulp makes the argmax of the probabilities agree with the predicted class.
  if (is_tied) probabilities[best_class] = std::nextafter(probabilities[best_class], 1.0);
  return best_class;
}

std::int32_t ClassVoter::predict_class(const index::Neighbor* neighbors, std::size_t n_neighbors,
                                       double* scratch) const {
  const std::int32_t best_class = compute_probabilities(neighbors, n_neighbors, scratch);
  for (std::size_t i = 0; i < n_neighbors; ++i) scratch[class_indices_[neighbors[i].point_id]] = 0;
  return best_class;
}

}  // namespace mlx::classic::neighbors
