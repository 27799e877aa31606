// Implements simd/sorting.hpp by rank sort: a key's rank is the number of smaller keys.
#pragma once

#include "simd/impl/vector.hpp"
#include "simd/types.hpp"

namespace mlx::classic::simd {
namespace {

/// Writes the ranks of `Width` vectors of keys, from index `begin` on.
template <std::size_t Width>
MLX_INLINE void compute_block_ranks(const std::int32_t* keys, std::size_t count,
                                    std::int32_t* ranks, std::size_t begin = 0) {
  Int32Vec block[Width], n_smaller[Width] = {};
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
    block[w] = load<Int32Vec>(keys + begin + w * kFloatLanes);
  }
  for (std::size_t i = 0; i < count; ++i) {
    // A true comparison is -1.
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) n_smaller[w] -= block[w] > keys[i];
  }
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
    store(ranks + begin + w * kFloatLanes, n_smaller[w]);
  }
}

/// Writes the ranks of all keys. Both arrays are padded.
MLX_INLINE void compute_ranks(const std::int32_t* keys, std::size_t count, std::int32_t* ranks) {
  std::size_t begin = 0;
  for (; begin + 3 * kFloatLanes < count; begin += 4 * kFloatLanes)
    compute_block_ranks<4>(keys, count, ranks, begin);
  for (; begin + kFloatLanes < count; begin += 2 * kFloatLanes)
    compute_block_ranks<2>(keys, count, ranks, begin);
  if (begin < count) compute_block_ranks<1>(keys, count, ranks, begin);
}

void argsort_approximate(const double* distances, std::size_t count, std::uint8_t* order) {
  // A key is a distance's leading bits followed by its index, so all keys are distinct.
  std::int32_t keys[kMaskBits], ranks[kMaskBits];
  const std::size_t padded_count = count <= 32 ? 32 : count <= 48 ? 48 : 64;
  for (std::size_t i = 0; i < padded_count; i += kFloatLanes) {
    const FloatVec rounded = convert_to_floats(load<DoubleVec>(distances + i),
                                               load<DoubleVec>(distances + i + kDoubleLanes));
    // -kMaskBits is a mask that clears the low 6 bits for the index.
    store(keys + i, (bit_cast<Int32Vec>(rounded) & -std::int32_t{kMaskBits}) |
                        (make_lane_indices() + static_cast<std::int32_t>(i)));
  }
  if (padded_count == 32) compute_block_ranks<32 / kFloatLanes>(keys, count, ranks);
  if (padded_count == 48) compute_block_ranks<48 / kFloatLanes>(keys, count, ranks);
  if (padded_count == 64) compute_block_ranks<64 / kFloatLanes>(keys, count, ranks);
  for (std::size_t i = 0; i < count; ++i) order[ranks[i]] = static_cast<std::uint8_t>(i);
}

void compute_sorted_positions(const std::uint32_t* keys, std::size_t count,
                              std::int32_t* positions) {
  // Appending the index to each key makes the sort stable. A 24-bit key and a 7-bit index fit in a
  // non-negative int32.
  std::int32_t distinct_keys[128];
  for (std::size_t i = 0; i < count; i += kFloatLanes)
    store(distinct_keys + i, (load<Int32Vec>(keys + i) & 0xffffff) * 128 + make_lane_indices() +
                                 static_cast<std::int32_t>(i));
  compute_ranks(distinct_keys, count, positions);
}

}  // namespace
}  // namespace mlx::classic::simd
