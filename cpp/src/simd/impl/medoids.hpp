// Implements simd/medoids.hpp, with one swap candidate per lane.
#pragma once

#include "simd/impl/vector.hpp"
#include "simd/medoids.hpp"

namespace mlx::classic::simd {
namespace {

/// Processes `Width` vectors of candidates. The rows of `distances` are `stride` apart.
template <std::size_t Width>
MLX_INLINE void add_block_swap_costs(const MedoidAssignment* assignments, std::size_t n_points,
                                     const double* distances, std::size_t stride,
                                     double* removal_costs, double* addition_costs) {
  DoubleVec addition_totals[Width];
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
    addition_totals[w] = load<DoubleVec>(addition_costs + w * kDoubleLanes);
  }
  for (std::size_t i = 0; i < n_points; ++i) {
    const MedoidAssignment& assignment = assignments[i];
    const auto nearest = broadcast<DoubleVec>(assignment.nearest_distance),
               weight = broadcast<DoubleVec>(assignment.weight);
    // If its medoid is removed, the point moves to the candidate or to its second nearest medoid.
    const auto second_cost = broadcast<DoubleVec>(
        (assignment.second_distance - assignment.nearest_distance) * assignment.weight);
    double* medoid_costs = removal_costs + assignment.nearest_medoid * kSwapBatchSize;
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      const DoubleVec candidate_cost =
          (load<DoubleVec>(distances + i * stride + w * kDoubleLanes) - nearest) * weight;
      addition_totals[w] += min(candidate_cost, DoubleVec{});
      store(medoid_costs + w * kDoubleLanes,
            load<DoubleVec>(medoid_costs + w * kDoubleLanes) +
                min(max(candidate_cost, DoubleVec{}), second_cost));
    }
  }
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
    store(addition_costs + w * kDoubleLanes, addition_totals[w]);
  }
}

void add_swap_costs(const MedoidAssignment* assignments, std::size_t n_points,
                    const double* distances, std::size_t n_candidates, double* removal_costs,
                    double* addition_costs) {
  if (n_candidates == kSwapBatchSize)
    return add_block_swap_costs<kSwapBatchSize / kDoubleLanes>(
        assignments, n_points, distances, n_candidates, removal_costs, addition_costs);
  for (std::size_t j = 0; j < n_candidates; j += kDoubleLanes)
    add_block_swap_costs<1>(assignments, n_points, distances + j, n_candidates, removal_costs + j,
                            addition_costs + j);
}

}  // namespace
}  // namespace mlx::classic::simd
