// The swap step of k-medoids. The results are bitwise equal on every instruction set.
#pragma once

#include <cstddef>

namespace mlx::classic::simd {

/// A point's two nearest medoids.
struct MedoidAssignment {
  double nearest_distance, second_distance, weight;
  std::size_t nearest_medoid, second_medoid;
};

/// The maximum number of swap candidates that are evaluated together.
constexpr std::size_t kSwapBatchSize = 32;

struct MedoidKernels {
  /// Accumulates the change in total cost of swapping each medoid for each candidate. `distances`
  /// is row-major, n_points x n_candidates. addition_costs[c] gains the change from adding
  /// candidate c as a medoid, and removal_costs[m * kSwapBatchSize + c] the further change from
  /// removing medoid m.
  void (*add_swap_costs)(const MedoidAssignment* assignments, std::size_t n_points,
                         const double* distances, std::size_t n_candidates, double* removal_costs,
                         double* addition_costs);
};

const MedoidKernels& get_medoid_kernels();

}  // namespace mlx::classic::simd
