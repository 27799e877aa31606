// Online training steps of self-organizing maps and neural gas: one sample against all prototypes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mlx::classic::simd {

/// Prototypes in panels of doubles. Arrays with one entry per unit are padded.
struct PrototypePanels {
  double* data;
  std::size_t n_units, n_dims;
};

/// A missing element has value 0 and mask 0. An observed element has mask 1.
struct MaskedRow {
  const double *values, *mask;
};

/// The neighborhood function of neural gas: the unit of rank k < n_ranks has the learning rate
/// learning_rate * exp(-k * decay), and every other unit has 0.
struct RankNeighborhood {
  double learning_rate, decay;
  std::size_t n_ranks;
  /// An estimate of a value just above the `n_ranks` lowest. Each call updates it for the next.
  double threshold;
  std::int32_t* scratch;  ///< Holds 4 * (count + 4 * kMaxLanes) integers, to rank `count` values.
};

struct MapKernels {
  /// Moves each prototype toward `target` by its entry of `rates`, unless `rates` is null. Then
  /// writes the squared distances from the prototypes to `query`.
  void (*update_and_compute_distances)(const PrototypePanels& prototypes, const double* rates,
                                       MaskedRow target, MaskedRow query,
                                       double* squared_distances);

  /// Returns the lowest index of the minimum of `values`, skipping `excluded_index`.
  std::size_t (*find_argmin)(const double* values, std::size_t count, std::size_t excluded_index);

  /// Ranks the non-negative `values` in ascending order, and writes their learning rates. Both
  /// arrays are padded to a multiple of kMaxLanes.
  void (*compute_rank_rates)(const double* values, std::size_t count,
                             RankNeighborhood& neighborhood, double* rates);
};

const MapKernels& get_map_kernels();

}  // namespace mlx::classic::simd
