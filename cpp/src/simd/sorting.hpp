// Branch-free sorting of short arrays. The results are equal on every instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mlx::classic::simd {

struct SortingKernels {
  /// Writes the indices of up to kMaskBits `distances` in ascending order of distance, comparing
  /// only the leading bits of their float32 values.
  void (*argsort_approximate)(const double* distances, std::size_t count, std::uint8_t* order);

  /// Writes the position of each of up to 128 `keys` in a stable sort. The keys must be below 2^24.
  /// Both arrays are padded.
  void (*compute_sorted_positions)(const std::uint32_t* keys, std::size_t count,
                                   std::int32_t* positions);
};

const SortingKernels& get_sorting_kernels();

}  // namespace mlx::classic::simd
