// The part of nearest_center.hpp for matrices with missing values. Their complete rows still use
// the faster engines.
#include <algorithm>

#include "assignment/codebook.hpp"
#include "assignment/nearest_center.hpp"

namespace mlx::classic::assignment {

void scan_partial_rows(parallel::Executor& executor, const data::MaskedMatrix& masked,
                       const distance::MetricSpace& space, MatrixView centers,
                       const DistancesCallback& callback) {
  const std::vector<std::size_t>& rows = masked.partial_rows();
  if (rows.empty()) return;
  const Codebook codebook(centers, space.metric());
  // Each tile pairs a block of rows with as many centers as fit the L2 cache: about 16 << 10
  // float64 coordinates, or 128 KiB.
  constexpr std::size_t kTileRows = 16;
  const std::size_t tile_centers = base::round_up(1 + (16 << 10) / codebook.n_dims(), 32);
  parallel::ChunkSchedule schedule(rows.size(), codebook.estimate_row_ns(), /*max_grain=*/256);
  schedule.grain = base::round_up(schedule.grain, kTileRows);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<MaskedSample> samples(std::min(kTileRows, chunk.size()));
    data::DenseMatrix distances(samples.size(), codebook.padded_size());
    for (std::size_t first = chunk.begin; first < chunk.end; first += kTileRows) {
      const std::size_t row_count = std::min(kTileRows, chunk.end - first);
      for (std::size_t i = 0; i < row_count; ++i)
        codebook.read_sample(masked.matrix(), rows[first + i], samples[i]);
      for (std::size_t center = 0; center < codebook.size(); center += tile_centers) {
        const std::size_t center_count = std::min(tile_centers, codebook.size() - center);
        for (std::size_t i = 0; i < row_count; ++i)
          codebook.compute_distances(samples[i], center, center_count, distances[i] + center);
      }
      for (std::size_t i = 0; i < row_count; ++i) callback(rows[first + i], distances[i]);
    }
  });
}

std::vector<std::int32_t> find_nearest_centers(parallel::Executor& executor,
                                               const data::MaskedMatrix& masked,
                                               const distance::MetricSpace& space,
                                               MatrixView centers) {
  const data::IndexView complete_rows = masked.complete_rows();
  std::vector<std::int32_t> complete_labels;
  if (complete_rows.size() > 0) {
    complete_labels = find_nearest_centers(executor, {masked.matrix(), space, complete_rows},
                                           distance::MetricRows(centers, space).to_dense());
  }
  if (!masked.has_missing()) return complete_labels;

  std::vector<std::int32_t> labels(masked.matrix().rows(), -1);
  for (std::size_t i = 0; i < complete_rows.size(); ++i)
    labels[complete_rows[i]] = complete_labels[i];
  scan_partial_rows(executor, masked, space, centers,
                    [&](std::size_t row, const double* distances) {
                      labels[row] = std::int32_t(find_best_unit(distances, centers.rows()));
                    });
  return labels;
}

Assignment compute_assignment(parallel::Executor& executor, const data::MaskedMatrix& masked,
                              const distance::MetricSpace& space, MatrixView centers) {
  const data::IndexView complete_rows = masked.complete_rows();
  Assignment complete = compute_assignment(executor, {masked.matrix(), space, complete_rows},
                                           distance::MetricRows(centers, space).to_dense());
  if (!masked.has_missing()) return complete;

  const std::size_t row_count = masked.matrix().rows();
  Assignment result{std::vector<std::int32_t>(row_count, -1), base::Buffer<double>(row_count, 0.0)};
  for (std::size_t i = 0; i < complete_rows.size(); ++i) {
    result.labels[complete_rows[i]] = complete.labels[i];
    result.reduced_distances[complete_rows[i]] = complete.reduced_distances[i];
  }
  scan_partial_rows(executor, masked, space, centers,
                    [&](std::size_t row, const double* distances) {
                      const std::size_t nearest = find_best_unit(distances, centers.rows());
                      result.labels[row] = std::int32_t(nearest);
                      result.reduced_distances[row] = distances[nearest];
                    });
  return result;
}

}  // namespace mlx::classic::assignment
