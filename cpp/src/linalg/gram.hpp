// The weighted Gram matrix X' diag(w) X, which is the matrix of the normal equations.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/buffer.hpp"
#include "data/dense_matrix.hpp"
#include "parallel/reduce.hpp"
#include "simd/statistics.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linalg {

/// X has the shape (n_rows, n_cols) and is never stored. fill_row(i, out) writes row i to `out` and
/// returns its non-negative weight. `out` is padded to a multiple of simd::kMaxLanes.
template <class FillRow>
data::DenseMatrix compute_weighted_gram(parallel::Executor& executor, std::size_t n_rows,
                                        std::size_t n_cols, const FillRow& fill_row) {
  constexpr std::size_t kBlockRows = 64;
  // The widest vector holds kMaxLanes / 2 doubles.
  const std::size_t stride = base::round_up(n_cols, simd::kMaxLanes / 2);
  const parallel::ChunkSchedule schedule = parallel::make_reduction_schedule(
      n_rows, /*row_ns=*/10 + double(n_cols) * (1 + 0.02 * double(n_cols)),
      /*min_grain=*/std::max<std::size_t>(512, n_cols));
  const parallel::SumAccumulator lower_triangle = parallel::parallel_reduce(
      executor, schedule, parallel::SumAccumulator(stride * stride),
      [&](const parallel::Chunk& chunk, parallel::SumAccumulator& chunk_sums) {
        data::DenseMatrix block(kBlockRows, base::round_up(n_cols, simd::kMaxLanes));
        const data::DenseMatrix zero_origin(1, n_cols);
        const base::Buffer<const double*> row_pointers = block.get_row_pointers();
        base::Buffer<double> scratch(kBlockRows * stride);
        double weights[kBlockRows];
        for (std::size_t first = chunk.begin; first < chunk.end; first += kBlockRows) {
          const std::size_t block_size = std::min(kBlockRows, chunk.end - first);
          for (std::size_t i = 0; i < block_size; ++i) weights[i] = fill_row(first + i, block[i]);
          simd::get_statistics_kernels().add_weighted_gram(
              {row_pointers.data(), block_size, /*first_col=*/0, n_cols}, weights, zero_origin[0],
              scratch.data(), chunk_sums.data(), stride);
          executor.check_cancellation(chunk);
        }
      });
  data::DenseMatrix gram(n_cols, n_cols);
  for (std::size_t i = 0; i < n_cols; ++i) {
    for (std::size_t j = 0; j <= i; ++j) gram[i][j] = gram[j][i] = lower_triangle[i * stride + j];
  }
  return gram;
}

}  // namespace mlx::classic::linalg
