#include "algorithms/mixture/e_step.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "data/row_reader.hpp"
#include "mlx/classic/kmeans.hpp"
#include "parallel/reduce.hpp"

namespace mlx::classic::mixture {
namespace {

using simd::kRowTileSize;

constexpr std::size_t kMaxEStepBlockRows = 256;

/// One thread's buffers.
struct EStepWorkspace {
  data::RowReader reader;
  data::RowTile tile;
  /// One simd::ScoreTile for each tile of the current block.
  base::Buffer<double> responsibilities;
};

std::size_t choose_block_size(std::size_t n_features, stats::SecondMoments second_moments) {
  // Large blocks amortize the loads and stores of a covariance matrix. For variances, it is faster
  // to keep the block in the L1 cache.
  if (second_moments == stats::SecondMoments::covariances) return kMaxEStepBlockRows;
  // 3072 float64 elements are 24 KiB. The row count is rounded down to whole tiles.
  return std::clamp(3072 / n_features / kRowTileSize * kRowTileSize, kRowTileSize,
                    kMaxEStepBlockRows);
}

/// For high-dimensional data: adds to each component the rows of `block` whose responsibility
/// exceeds its cutoff.
void accumulate_block(const simd::RowSlice& block, const std::vector<double>& cutoffs,
                      EStepWorkspace& workspace, stats::MomentAccumulator& moments) {
  const std::size_t n_components = cutoffs.size(), row_count = block.n_rows;
  const simd::RowPointers rows = block.rows;
  const double* selected_rows[kMaxEStepBlockRows];
  double selected_weights[kMaxEStepBlockRows];
  for (std::size_t c = 0; c < n_components; ++c) {
    const double cutoff = cutoffs[c];
    std::size_t selected_count = 0;
    for (std::size_t tile_begin = 0; tile_begin < row_count; tile_begin += kRowTileSize) {
      const double* responsibilities =
          &workspace.responsibilities[tile_begin * n_components + c * kRowTileSize];
      for (std::size_t i = 0; i < std::min(kRowTileSize, row_count - tile_begin); ++i) {
        selected_rows[selected_count] = rows[tile_begin + i];
        selected_weights[selected_count] = responsibilities[i];
        selected_count += responsibilities[i] > cutoff ? 1 : 0;
      }
    }
    moments.add_rows(c, {selected_rows, selected_count, /*first_col=*/0, block.n_cols},
                     selected_weights, workspace.tile.scratch);
  }
}

}  // namespace

ResponsibilityFunction make_posterior_responsibilities(const ComponentScorer& scorer) {
  return [&scorer](data::RowTile& tile, const simd::TransposedTile& transposed,
                   const double* weights, const simd::ScoreTile& responsibilities) {
    double log_likelihoods[kRowTileSize], sum = 0;
    scorer.score_tile(transposed, responsibilities, tile.scratch);
    simd::get_probability_kernels().apply_softmax(responsibilities, weights, log_likelihoods);
    for (std::size_t i = 0; i < tile.n_rows; ++i)
      sum += weights[i] > 0 ? weights[i] * log_likelihoods[i] : 0;
    if (!std::isfinite(sum)) stats::throw_log_likelihood_overflow();
    return sum;
  };
}

ResponsibilityFunction make_hard_responsibilities(Span<std::int32_t> labels) {
  return [labels](data::RowTile& tile, const simd::TransposedTile&, const double* weights,
                  const simd::ScoreTile& responsibilities) {
    std::fill_n(responsibilities.data, responsibilities.n_classes * kRowTileSize, 0.0);
    for (std::size_t i = 0; i < tile.n_rows; ++i) {
      const std::size_t component = labels.empty() ? 0 : labels[tile.first_row + i];
      responsibilities.data[component * kRowTileSize + i] = weights[i];
    }
    return 0.0;
  };
}

ResponsibilityFunction make_random_responsibilities(base::Random random) {
  return [random](data::RowTile& tile, const simd::TransposedTile&, const double* weights,
                  const simd::ScoreTile& responsibilities) {
    base::Random tile_random = random.make_substream(tile.first_row);
    for (std::size_t i = 0; i < kRowTileSize; ++i) {
      double sum = 0;
      for (std::size_t c = 0; c < responsibilities.n_classes; ++c)
        // 1 - uniform() is in (0, 1], so `sum` is positive.
        sum += responsibilities.data[c * kRowTileSize + i] = 1 - tile_random.uniform();
      for (std::size_t c = 0; c < responsibilities.n_classes; ++c)
        responsibilities.data[c * kRowTileSize + i] *= weights[i] / sum;
    }
    return 0.0;
  };
}

std::vector<std::int32_t> find_nearest_means(MatrixView x, const std::vector<double>& means,
                                             const Execution& execution) {
  KMeansModel kmeans;
  kmeans.centers = Matrix(MatrixView(means.data(), means.size() / x.cols(), x.cols()));
  return kmeans.predict(x, execution);
}

EStepResult run_e_step(parallel::Executor& executor, const data::RowSource& rows,
                       const data::SampleWeights& weights,
                       const ResponsibilityFunction& compute_responsibilities,
                       stats::SecondMoments second_moments, const std::vector<double>& origins,
                       const std::vector<double>& cutoffs) {
  const std::size_t k = cutoffs.size(), n_features = rows.n_dims();
  const stats::MomentAccumulator empty_moments(k, n_features, second_moments, origins.data());
  const bool accumulates_tiles = empty_moments.uses_transposed_tiles();
  const std::size_t block_size = choose_block_size(n_features, second_moments);
  const double terms_per_feature =
      second_moments == stats::SecondMoments::covariances ? 1 + 0.5 * double(n_features) : 1;
  const double row_ns = double(k) * (1 + 0.1 * double(n_features) * terms_per_feature);
  const parallel::ChunkSchedule schedule =
      parallel::make_reduction_schedule(rows.size(), row_ns, /*min_grain=*/512);
  std::vector<double> chunk_log_likelihoods(schedule.n_chunks());
  parallel::PerWorker<EStepWorkspace> workspaces(executor);

  const auto accumulate_chunk = [&](const parallel::Chunk& chunk,
                                    stats::MomentAccumulator& moments) {
    EStepWorkspace& workspace = workspaces[chunk];
    data::RowTile& tile = workspace.tile;
    double* responsibilities = base::ensure_capacity(
        workspace.responsibilities, k * (accumulates_tiles ? kRowTileSize : block_size));
    double log_likelihood = 0;
    for (std::size_t first_row = chunk.begin; first_row < chunk.end; first_row += block_size) {
      const std::size_t row_count = std::min(block_size, chunk.end - first_row);
      const simd::RowPointers block =
          workspace.reader.read(rows, data::IndexView::range(first_row, row_count));
      tile.iterate_block(block, first_row, row_count, [&] {
        double tile_weights[kRowTileSize] = {};
        for (std::size_t i = 0; i < tile.n_rows; ++i)
          tile_weights[i] = weights.scaled(tile.first_row + i);
        const simd::TransposedTile transposed = tile.transpose_columns(0, n_features);
        const std::size_t offset = accumulates_tiles ? 0 : (tile.first_row - first_row) * k;
        log_likelihood += compute_responsibilities(tile, transposed, tile_weights,
                                                   {responsibilities + offset, k});
        for (std::size_t c = 0; accumulates_tiles && c < k; ++c)
          moments.add_tile(c, transposed, responsibilities + c * kRowTileSize, cutoffs[c]);
        if (row_ns > 1000) executor.check_cancellation(chunk);
      });
      if (!accumulates_tiles)
        accumulate_block({block, row_count, /*first_col=*/0, n_features}, cutoffs, workspace,
                         moments);
      executor.check_cancellation(chunk);
    }
    chunk_log_likelihoods[chunk.index] = log_likelihood;
  };
  stats::MomentAccumulator moments =
      parallel::parallel_reduce(executor, schedule, empty_moments, accumulate_chunk);
  return {std::move(moments),
          std::accumulate(chunk_log_likelihoods.begin(), chunk_log_likelihoods.end(), 0.0)};
}

}  // namespace mlx::classic::mixture
