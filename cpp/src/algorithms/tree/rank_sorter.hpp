// A stable sort of a node's samples by their ranks in one feature.
#pragma once

#include <cstddef>
#include <cstdint>

#include "algorithms/tree/ranked_feature.hpp"
#include "base/buffer.hpp"
#include "simd/row_ops.hpp"
#include "simd/sorting.hpp"

namespace mlx::classic::tree {

struct IndexedRank {
  std::uint32_t rank;
  /// The position of `rank` before the sort.
  std::uint32_t index;
};

class RankSorter {
 public:
  /// `ranks` has `count` elements within `range`, and simd::kMaxLanes elements of padding. The
  /// result is valid until the next call.
  const IndexedRank* sort_ranks(const std::uint32_t* ranks, std::size_t count, RankRange range);

 private:
  const IndexedRank* radix_sort(const std::uint32_t* ranks, std::size_t count, RankRange range);

  base::Buffer<IndexedRank> buffer_;
  const simd::SortingKernels& kernels_ = simd::get_sorting_kernels();
  std::size_t n_float_lanes_ = simd::get_row_kernels().n_float_lanes;
};

}  // namespace mlx::classic::tree
