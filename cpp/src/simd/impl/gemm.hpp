// The matrix product on the register tile. B needs no packing: a vector from row j of B already
// has the layout of coordinate j of a panel.
#pragma once

#include "simd/impl/register_tile.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic::simd {
namespace {

/// Computes `Rows` rows by `Width` vectors of the output, from (row, col) on. If `HasTail`, the
/// last vector has only `tail_size` columns.
template <std::size_t Rows, std::size_t Width, bool HasTail, class T>
MLX_INLINE void multiply_tile(const GemmParams<T>& params, std::size_t row, std::size_t col,
                              std::size_t tail_size) {
  using V = Vec<T>;
  const auto load_vector = [=](const T* values, std::size_t w) {
    return HasTail && w + 1 == Width ? load_partial(values + w * kLanes<T>, tail_size)
                                     : load<V>(values + w * kLanes<T>);
  };
  V totals[Rows][Width] = {};
  if (params.c != nullptr) {
    MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
      MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
        totals[r][w] = load_vector(params.c + (row + r) * params.c_stride + col, w);
      }
    }
  }
  const std::ptrdiff_t a_row_stride = params.a_row_stride, a_col_stride = params.a_col_stride;
  const std::size_t b_stride = params.b_stride, out_stride = params.out_stride;
  const T *a_rows[Rows], *b = params.b + col;
  MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
    a_rows[r] = params.a + std::ptrdiff_t(row + r) * a_row_stride;
  }
  accumulate_columns(
      DotProductOp{}, /*begin=*/0, params.depth, totals,
      [&](std::size_t r, std::size_t j) { return a_rows[r][std::ptrdiff_t(j) * a_col_stride]; },
      [=](std::size_t w, std::size_t j) { return load_vector(b + j * b_stride, w); });
  T* out = params.out + row * out_stride + col;
  MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      store(out + r * out_stride + w * kLanes<T>, totals[r][w]);
    }
  }
}

/// Computes all rows of `Width` vectors of columns, so that this block of B stays in the cache.
template <std::size_t Width, bool HasTail, class T>
[[gnu::noinline]] void multiply_column_block(const GemmParams<T>& params, std::size_t col,
                                             std::size_t tail_size) {
  std::size_t row = 0;
  for (; row + kRegisterTileRows <= params.n_rows; row += kRegisterTileRows)
    multiply_tile<kRegisterTileRows, Width, HasTail>(params, row, col, tail_size);
  for (; row + 2 <= params.n_rows; row += 2)
    multiply_tile<2, Width, HasTail>(params, row, col, tail_size);
  if (row < params.n_rows) multiply_tile<1, Width, HasTail>(params, row, col, tail_size);
}

/// Computes the columns from `col` on, in blocks of at most `Width` vectors.
template <std::size_t Width, class T>
void multiply_columns(const GemmParams<T>& params, std::size_t col) {
  constexpr std::size_t kCols = Width * kLanes<T>;
  for (; col + kCols <= params.n_cols; col += kCols)
    multiply_column_block<Width, false>(params, col, /*tail_size=*/0);
  if (params.n_cols - col > kCols - kLanes<T>) {
    multiply_column_block<Width, true>(params, col, params.n_cols - col - (kCols - kLanes<T>));
  } else if constexpr (Width > 1) {
    multiply_columns<Width - 1>(params, col);
  }
}

template <class T>
void gemm(const GemmParams<T>& params) {
  const FlushToZeroGuard guard;
  // AVX-512 has twice the registers of AVX2, and so a tile of twice as many vectors.
  multiply_columns<(kVectorBytes == 64 ? 4 : 2)>(params, /*col=*/0);
}

}  // namespace
}  // namespace mlx::classic::simd
