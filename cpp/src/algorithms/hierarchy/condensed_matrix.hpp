// A symmetric matrix over clusters, and its initialization from the distances between their points.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "distance/pairwise_distance_provider.hpp"

namespace mlx::classic::hierarchy {

/// Stores the strictly lower triangle in row-major order.
class CondensedMatrix {
 public:
  /// Allocates an uninitialized n x n matrix, after check_fits_in_memory.
  explicit CondensedMatrix(std::size_t n, double extra_bytes = 0);
  /// Throws InsufficientMemory unless an n x n matrix and `extra_bytes` fit in memory together.
  static void check_fits_in_memory(std::size_t n, double extra_bytes = 0);

  /// The entries (i, j) for j < i.
  double* row(std::size_t i) { return values_.data() + i * (i - 1) / 2; }
  /// Requires i != j.
  double& operator()(std::size_t i, std::size_t j) { return row(std::max(i, j))[std::min(i, j)]; }

 private:
  base::Buffer<double> values_;
};

/// Clusters of one or two points. The clusters of two points have the lowest indices.
struct InitialClusters {
  /// For each cluster.
  std::vector<std::size_t> first_points;
  std::vector<double> weights;
  /// For each cluster of two points: the second point, and its coefficient in a mean over both.
  std::vector<std::size_t> second_points;
  std::vector<double> second_fractions;
};

/// How the distances from the two points of a cluster are reduced to one.
enum class DistanceReduction : std::uint8_t { max, mean };

/// Sets each entry of `matrix` to the distance between two of the `clusters`.
void fill_cluster_distances(parallel::Executor& executor,
                            const distance::PairwiseDistanceProvider& pairwise_distances,
                            const InitialClusters& clusters, DistanceReduction reduction,
                            CondensedMatrix& matrix);

}  // namespace mlx::classic::hierarchy
