// The samples of one call of fit_naive_bayes or partial_fit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "algorithms/naive_bayes/feature_layout.hpp"
#include "data/row_source.hpp"
#include "data/row_tile.hpp"
#include "data/sample_weights.hpp"
#include "parallel/reduce.hpp"
#include "simd/types.hpp"

namespace mlx::classic::naive_bayes {

struct TrainingBatch {
  /// A parallel reduction that calls add_tile(tile, labels, weights, accumulator) on every tile,
  /// with the labels and weights of the tile's rows. `identity` is an empty accumulator.
  template <class Accumulator, class AddTile>
  Accumulator reduce_tiles(const Accumulator& identity, const AddTile& add_tile) const {
    const parallel::ChunkSchedule schedule = parallel::make_reduction_schedule(
        rows.size(), /*row_ns=*/0.5 * double(rows.n_dims()), /*min_grain=*/64 * n_classes);
    return parallel::parallel_reduce(
        executor, schedule, identity, [&](const parallel::Chunk& chunk, Accumulator& accumulator) {
          data::for_each_row_tile(executor, rows, chunk, [&](const data::RowTile& tile) {
            double tile_weights[simd::kRowTileSize];
            for (std::size_t i = 0; i < tile.n_rows; ++i)
              tile_weights[i] = weights[tile.first_row + i];
            add_tile(tile, &y[tile.first_row], tile_weights, accumulator);
          });
        });
  }

  parallel::Executor& executor;
  const FeatureLayout& layout;
  const data::RowSource& rows;
  Span<std::int32_t> y;
  const data::SampleWeights& weights;
  std::size_t n_classes;
};

}  // namespace mlx::classic::naive_bayes
