#include "algorithms/kmeans/medians.hpp"

#include <algorithm>

#include "stats/weighted_median.hpp"

namespace mlx::classic::kmeans {

void update_medians(parallel::Executor& executor, MatrixView x, const data::SampleWeights& weights,
                    const std::vector<std::int32_t>& labels,
                    const std::vector<std::int32_t>& clusters, data::DenseMatrix& centers) {
  std::vector<std::vector<std::size_t>> rows_by_cluster(centers.rows());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (weights[row] > 0) rows_by_cluster[labels[row]].push_back(row);
  }
  // A task copies a block of columns. That uses more of each cache line than one column does, and
  // keeps the copy small relative to `x`.
  const std::size_t block_size = std::clamp<std::size_t>(x.cols() / 16, 1, 8);
  const std::size_t n_blocks = base::ceil_div(x.cols(), block_size);
  const double task_ns = 6 * double(block_size * x.rows()) / double(centers.rows());
  const parallel::ChunkSchedule schedule(clusters.size() * n_blocks, task_ns, /*max_grain=*/1);
  parallel::PerWorker<base::Buffer<stats::WeightedValue>> scratch(executor);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const std::int32_t cluster = clusters[task.index / n_blocks];
    const std::size_t first_column = task.index % n_blocks * block_size;
    const std::size_t n_columns = std::min(block_size, x.cols() - first_column);
    const std::vector<std::size_t>& rows = rows_by_cluster[cluster];
    const std::size_t n_rows = rows.size();
    // Column-major, with one more column as scratch space for the selection.
    stats::WeightedValue* values = base::ensure_capacity(scratch[task], (n_columns + 1) * n_rows);
    double total_weight = 0;
    for (std::size_t i = 0; i < n_rows; ++i) {
      const double weight = weights.scaled(rows[i]);
      total_weight += weight;
      for (std::size_t j = 0; j < n_columns; ++j)
        values[j * n_rows + i] = {x(rows[i], first_column + j), weight};
    }
    for (std::size_t j = 0; n_rows > 0 && j < n_columns; ++j) {
      centers[cluster][first_column + j] = stats::compute_weighted_median(
          values + j * n_rows, values + n_columns * n_rows, n_rows, total_weight);
    }
  });
}

}  // namespace mlx::classic::kmeans
