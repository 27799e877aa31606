// Iterates over rows in tiles, the unit in which probabilistic models compute log-likelihoods.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "data/row_source.hpp"
#include "parallel/executor.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"

namespace mlx::classic::data {

/// Up to simd::kRowTileSize consecutive rows, and the buffers of the thread that processes them.
struct RowTile {
  /// Pointers to the `n_rows` rows. Not set for sparse rows.
  simd::RowPointers rows = nullptr;
  /// The tile has the rows [first_row, first_row + n_rows) of the source.
  std::size_t first_row = 0, n_rows = 0;
  /// The chunk that contains the tile, for indexing a parallel::PerWorker.
  const parallel::Chunk* chunk = nullptr;
  /// The storage of transpose_columns.
  base::Buffer<double> transposed;
  /// `scratch` is for a log-likelihood scorer. `component_scores` is for a scorer that combines the
  /// results of another, and so cannot use `scratch`.
  base::Buffer<double> scratch, component_scores;

  /// Returns a view of `column_count` columns, starting at `first_column`.
  simd::RowSlice view_rows(std::size_t first_column, std::size_t column_count) const {
    return {rows, n_rows, first_column, column_count};
  }

  /// Returns a column-major copy of those columns, which is valid until the next call.
  simd::TransposedTile transpose_columns(std::size_t first_column, std::size_t column_count) {
    const std::size_t size = base::round_up(column_count, simd::kMaxLanes) * simd::kRowTileSize;
    // Zero-filled, because kernels may read the lanes after the last row.
    if (transposed.size() < size) transposed.assign(size, 0.0);
    simd::get_probability_kernels().transpose_tile(view_rows(first_column, column_count),
                                                   transposed.data());
    return {transposed.data(), n_rows, column_count};
  }

  /// Points this object at each tile of `block` in order, and calls visit() for each. `block` has
  /// `block_size` rows, starting at row `block_begin` of the source.
  template <class Visit>
  void iterate_block(simd::RowPointers block, std::size_t block_begin, std::size_t block_size,
                     const Visit& visit) {
    for (std::size_t offset = 0; offset < block_size; offset += simd::kRowTileSize) {
      rows = block + offset;
      first_row = block_begin + offset;
      n_rows = std::min(simd::kRowTileSize, block_size - offset);
      visit();
    }
  }
};

/// Calls visit(RowTile&) for each tile of `chunk`, and checks for cancellation between tiles.
/// Sparse rows are not densified: `visit` must read them from `source`.
template <class Visit>
void for_each_row_tile(parallel::Executor& executor, const RowSource& source,
                       const parallel::Chunk& chunk, const Visit& visit) {
  constexpr std::size_t kElementsPerCancellationCheck = 16384;
  RowReader reader;
  RowTile tile;
  tile.chunk = &chunk;
  std::size_t elements_since_check = 0;
  for (std::size_t begin = chunk.begin; begin < chunk.end; begin += simd::kRowTileSize) {
    const std::size_t row_count = std::min(simd::kRowTileSize, chunk.end - begin);
    const IndexView dense_rows = IndexView::range(begin, source.is_sparse() ? 0 : row_count);
    tile.iterate_block(reader.read(source, dense_rows), begin, row_count, [&] { visit(tile); });
    elements_since_check += row_count * source.n_dims();
    if (elements_since_check < kElementsPerCancellationCheck) continue;
    executor.check_cancellation(chunk);
    elements_since_check = 0;
  }
}

}  // namespace mlx::classic::data
