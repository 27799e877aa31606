// Matrix-vector products, dot product matrices, and row and column sums.
#pragma once

#include "simd/impl/loops.hpp"
#include "simd/impl/register_tile.hpp"
#include "simd/types.hpp"

namespace mlx::classic::simd {
namespace {

template <std::size_t Rows>
MLX_INLINE void compute_row_dots(std::size_t first_row, const RowSlice& x, const double* weights,
                                 double* out) {
  // Each row alternates between two accumulators, to hide the latency of mul_add.
  DoubleVec totals[Rows] = {}, next_totals[Rows] = {};
  for_each_masked_vector(x.n_cols, [&](std::size_t j, auto read) {
    const DoubleVec weight = read(weights + j);
    MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
      const DoubleVec total =
          mul_add(read(x.rows[first_row + r] + x.first_col + j), weight, totals[r]);
      totals[r] = next_totals[r];
      next_totals[r] = total;
    }
  });
  MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
    out[first_row + r] = reduce_sum(totals[r] + next_totals[r]);
  }
}

void gemv(const RowSlice& x, const double* weights, double* out) {
  std::size_t row = 0;
  for (; row + 4 <= x.n_rows; row += 4) compute_row_dots<4>(row, x, weights, out);
  for (; row < x.n_rows; ++row) compute_row_dots<1>(row, x, weights, out);
}

template <class T>
void add_weighted_rows(const BasicRowSlice<T>& x, const double* weights, double* sums) {
  constexpr std::size_t kWidth = 4;
  std::size_t j = 0;
  for (; j + kWidth * kDoubleLanes <= x.n_cols; j += kWidth * kDoubleLanes) {
    DoubleVec totals[kWidth] = {};
    for (std::size_t i = 0; i < x.n_rows; ++i) {
      MLX_UNROLL for (std::size_t w = 0; w < kWidth; ++w) {
        const auto values = load_as_doubles(x.rows[i] + x.first_col + j + w * kDoubleLanes);
        totals[w] = mul_add(values, broadcast<DoubleVec>(weights[i]), totals[w]);
      }
    }
    MLX_UNROLL for (std::size_t w = 0; w < kWidth; ++w) {
      add_in_place(sums + j + w * kDoubleLanes, totals[w]);
    }
  }
  for_each_masked_vector(x.n_cols - j, [&](std::size_t offset, auto read) {
    DoubleVec total{};
    for (std::size_t i = 0; i < x.n_rows; ++i)
      total = mul_add(read(x.rows[i] + x.first_col + j + offset), broadcast<DoubleVec>(weights[i]),
                      total);
    const std::size_t n_remaining = x.n_cols - j - offset;
    if (n_remaining >= kDoubleLanes) return add_in_place(sums + j + offset, total);
    for (std::size_t lane = 0; lane < n_remaining; ++lane) sums[j + offset + lane] += total[lane];
  });
}

void compute_dot_matrix(std::size_t n_dims, RowPointers rows, std::size_t n_rows,
                        const double* panels, std::size_t n_points, double* out,
                        std::size_t out_stride) {
  MatrixSink sink{out, out_stride};
  compute_all_pairs(TileOp<DotProductOp, DoubleVec>{}, rows, n_rows, panels, n_points, n_dims,
                    sink);
}

void add_block_sums(const double* block, std::size_t stride, std::size_t n_rows, std::size_t n_cols,
                    double* row_sums, double* column_sums) {
  for (std::size_t i = 0; i < n_rows; ++i) {
    DoubleVec total{};
    for_each_masked_vector(
        n_cols, [&](std::size_t j, auto read) { total += read(block + i * stride + j); });
    row_sums[i] += reduce_sum(total);
  }
  if (column_sums == nullptr) return;
  for_each_masked_vector(n_cols, [&](std::size_t j, auto read) {
    DoubleVec total{};
    for (std::size_t i = 0; i < n_rows; ++i) total += read(block + i * stride + j);
    add_in_place(column_sums + j, total);
  });
}

}  // namespace
}  // namespace mlx::classic::simd
