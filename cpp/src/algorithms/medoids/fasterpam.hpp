// FasterPAM (Schubert and Rousseeuw 2021): local search for the k points m_1, ..., m_k that
// minimize cost = sum_i w_i * min_j distance(i, m_j), by swapping one medoid for one other point at
// a time.
#pragma once

#include <cstddef>
#include <vector>

#include "base/random.hpp"
#include "distance/pairwise_distance_provider.hpp"

namespace mlx::classic::medoids {

/// Borrows the distances and the weights of the points.
struct MedoidProblem {
  const distance::PairwiseDistanceProvider& pairwise_distances;
  const std::vector<double>& weights;
};

struct MedoidSolution {
  /// Distinct point indices.
  std::vector<std::size_t> medoids;
  double cost = 0;
  std::size_t n_iter = 0;
  bool converged = true;
};

/// Extends `medoids` to `n_clusters` points, drawing each in proportion to its weighted distance to
/// the nearest medoid so far. The problem must have at least `n_clusters` points.
void init_kmedoids_plus_plus(parallel::Executor& executor, const MedoidProblem& problem,
                             std::size_t n_clusters, base::Random& random,
                             std::vector<std::size_t>& medoids);

/// Swaps until no swap lowers the cost, or for `max_iter` passes over the candidates.
MedoidSolution run_fasterpam(parallel::Executor& executor, const MedoidProblem& problem,
                             std::vector<std::size_t> initial_medoids, std::size_t max_iter,
                             base::Random& random);

}  // namespace mlx::classic::medoids
