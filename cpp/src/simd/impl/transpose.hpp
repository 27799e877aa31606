// Transposition of rows, so that each lane holds one row.
#pragma once

#include "simd/impl/vector.hpp"
#include "simd/types.hpp"

namespace mlx::classic::simd {
namespace {

/// Swaps the off-diagonal blocks of `BlockSize` floats between two vectors. The shuffle yields the
/// first vector, or the second if `IsSecond`.
template <std::size_t BlockSize, bool IsSecond>
struct BlockSwapPattern {
  static constexpr int get_source_lane(std::size_t lane) {
    const std::size_t source = IsSecond ? lane | BlockSize : lane & ~BlockSize;
    return static_cast<int>((lane & BlockSize) != 0 ? source + kFloatLanes : source);
  }
};

/// Transposes a square matrix of floats, or of doubles that are bit-cast to FloatVec.
template <std::size_t BlockSize = 1, std::size_t Rows>
MLX_INLINE void transpose_square(FloatVec (&square)[Rows]) {
  if constexpr (BlockSize < Rows) {
    MLX_UNROLL for (std::size_t i = 0; i < Rows; ++i) {
      if ((i & BlockSize) != 0) continue;
      const FloatVec a = square[i], b = square[i | BlockSize];
      constexpr auto kAllLanes = std::make_index_sequence<kFloatLanes>();
      square[i] = shuffle<BlockSwapPattern<kFloatLanes / Rows * BlockSize, false>>(a, b, kAllLanes);
      square[i | BlockSize] =
          shuffle<BlockSwapPattern<kFloatLanes / Rows * BlockSize, true>>(a, b, kAllLanes);
    }
    transpose_square<2 * BlockSize>(square);
  }
}

/// Writes column j of kLanes<T> rows from `first_row` on as the vector at out + j * out_stride. The
/// last row of `x` is repeated to fill the lanes.
template <class T>
MLX_INLINE void transpose_panel(const BasicRowSlice<T>& x, std::size_t first_row, T* out,
                                std::size_t out_stride) {
  constexpr std::size_t kSize = kLanes<T>;
  const T* rows[kSize];
  MLX_UNROLL for (std::size_t i = 0; i < kSize; ++i) {
    rows[i] = x.rows[min(first_row + i, x.n_rows - 1)] + x.first_col;
  }
  const auto write_columns = [&](std::size_t j, std::size_t width) __attribute__((always_inline)) {
    FloatVec square[kSize];
    MLX_UNROLL for (std::size_t i = 0; i < kSize; ++i) {
      square[i] = width == kSize ? load<FloatVec>(rows[i] + j)
                                 : bit_cast<FloatVec>(load_partial(rows[i] + j, width));
    }
    transpose_square(square);
    MLX_UNROLL for (std::size_t i = 0; i < kSize; ++i) {
      if (i < width) store(out + (j + i) * out_stride, square[i]);
    }
  };
  std::size_t j = 0;
  for (const std::size_t n_cols = x.n_cols; j + kSize <= n_cols; j += kSize)
    write_columns(j, kSize);
  if (j < x.n_cols) write_columns(j, x.n_cols - j);
}

template <class T>
void pack_panels(const BasicRowSlice<T>& x, T* panels) {
  for (std::size_t row = 0; row < x.n_rows; row += kLanes<T>)
    transpose_panel(x, row, panels + row * x.n_cols, kLanes<T>);
}

template <class T>
void transpose_rows(const BasicRowSlice<T>& x, T* out, std::size_t out_stride) {
  for (std::size_t row = 0; row < x.n_rows; row += kLanes<T>)
    transpose_panel(x, row, out + row, out_stride);
}

}  // namespace
}  // namespace mlx::classic::simd
