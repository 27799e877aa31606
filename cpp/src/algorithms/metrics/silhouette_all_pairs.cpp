// Silhouette terms from the upper triangle of the distance matrix, in linear memory.
#include <algorithm>
#include <utility>

#include "algorithms/metrics/silhouette_terms.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"

namespace mlx::classic::metrics {
namespace {

using distance::PairwiseDistanceProvider;

/// The points are divided into *tiles* of equal size, and the tiles into *segments* that each lie
/// in one cluster. Each segment in turn provides the rows of a block of distances, whose columns
/// are that segment and all later ones. The clusters are in ascending order of size, so the block's
/// row sums per column segment take linear memory.
class UpperTriangleSweep {
 public:
  UpperTriangleSweep(parallel::Executor& executor, const Partition& partition,
                     const PairwiseDistanceProvider& pairwise_distances, std::size_t tile_size)
      : executor_(executor),
        partition_(partition),
        pairwise_distances_(pairwise_distances),
        tile_size_(tile_size),
        targets_(pairwise_distances, data::IndexView::range(0, pairwise_distances.size())),
        terms_(pairwise_distances.size()),
        pending_column_sums_(pairwise_distances.size()),
        scratch_(executor) {
    for (std::size_t point = 0; point < pairwise_distances.size(); ++point) {
      const bool starts_tile = point % tile_size == 0;
      if (starts_tile) tile_first_segments_.push_back(segment_offsets_.size());
      if (starts_tile || partition.get_cluster(point) != partition.get_cluster(point - 1))
        segment_offsets_.push_back(point);
    }
    tile_first_segments_.push_back(segment_offsets_.size());
    segment_offsets_.push_back(pairwise_distances.size());
  }

  SilhouetteTerms compute_terms() && {
    for (std::size_t segment = 0; segment < n_segments(); ++segment) process_segment(segment);
    return std::move(terms_);
  }

 private:
  std::size_t n_segments() const { return segment_offsets_.size() - 1; }
  std::size_t n_tiles() const { return tile_first_segments_.size() - 1; }
  std::size_t get_segment_size(std::size_t segment) const {
    return segment_offsets_[segment + 1] - segment_offsets_[segment];
  }
  std::size_t get_segment_cluster(std::size_t segment) const {
    return partition_.get_cluster(segment_offsets_[segment]);
  }
  bool is_last_in_cluster(std::size_t segment) const {
    return segment + 1 == n_segments() ||
           get_segment_cluster(segment + 1) != get_segment_cluster(segment);
  }

  void process_segment(std::size_t row_segment) {
    const std::size_t first_row = segment_offsets_[row_segment];
    const std::size_t n_rows = get_segment_size(row_segment), first_tile = first_row / tile_size_;
    row_sums_.assign((n_segments() - row_segment) * n_rows, 0.0);
    const parallel::ChunkSchedule schedule(
        n_tiles() - first_tile,
        double(n_rows * tile_size_) * pairwise_distances_.estimate_pair_ns(), /*max_grain=*/1);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
      process_tile(row_segment, first_tile + task.index, scratch_[task]);
    });

    // Carry the row sums forward to the last segment of each cluster.
    for (std::size_t segment = row_segment; segment < n_segments(); ++segment) {
      double* sums = &row_sums_[(segment - row_segment) * n_rows];
      if (is_last_in_cluster(segment)) {
        const std::size_t cluster = get_segment_cluster(segment);
        for (std::size_t i = 0; i < n_rows; ++i)
          terms_.add_cluster_sum(partition_, first_row + i, cluster, sums[i]);
      } else {
        for (std::size_t i = 0; i < n_rows; ++i) sums[n_rows + i] += sums[i];
      }
    }
  }

  void process_tile(std::size_t row_segment, std::size_t tile, base::Buffer<double>& scratch) {
    constexpr std::size_t kBlockRows = PairwiseDistanceProvider::kBlockRows;
    const std::size_t first_row = segment_offsets_[row_segment];
    const std::size_t n_rows = get_segment_size(row_segment);
    const std::size_t begin = tile * tile_size_,
                      end = std::min(pairwise_distances_.size(), begin + tile_size_);
    double column_sums[PairwiseDistanceProvider::kBlockTargets + simd::kMaxLanes] = {};
    for (std::size_t row = 0; row < n_rows; row += kBlockRows) {
      const data::IndexView rows =
          data::IndexView::range(first_row + row, std::min(kBlockRows, n_rows - row));
      const PairwiseDistanceProvider::DistanceBlock block =
          pairwise_distances_.compute_block(rows, targets_, begin, end, scratch);
      for (std::size_t segment = std::max(row_segment, tile_first_segments_[tile]);
           segment < tile_first_segments_[tile + 1]; ++segment) {
        const std::size_t offset = segment_offsets_[segment] - begin;
        simd::get_linalg_kernels().add_block_sums(
            block.data + offset, block.stride, rows.size(), get_segment_size(segment),
            &row_sums_[(segment - row_segment) * n_rows + row], column_sums + offset);
      }
    }

    const std::size_t cluster = get_segment_cluster(row_segment);
    const bool is_cluster_complete = is_last_in_cluster(row_segment);
    for (std::size_t point = std::max(begin, first_row + n_rows); point < end; ++point) {
      double& sum = pending_column_sums_[point];
      sum += column_sums[point - begin];
      if (is_cluster_complete || partition_.get_cluster(point) == cluster)
        terms_.add_cluster_sum(partition_, point, cluster, std::exchange(sum, 0.0));
    }
  }

  parallel::Executor& executor_;
  const Partition& partition_;
  const PairwiseDistanceProvider& pairwise_distances_;
  const std::size_t tile_size_;
  const PairwiseDistanceProvider::PackedTargets targets_;
  SilhouetteTerms terms_;
  /// The first point of each segment, and the first segment of each tile. Both end with a sentinel.
  std::vector<std::size_t> segment_offsets_, tile_first_segments_;
  /// For each later point, the sum of its distances to the current cluster's processed segments.
  std::vector<double> pending_column_sums_;
  /// The sums of distances from the current row segment, of shape (n_column_segments, n_rows).
  std::vector<double> row_sums_;
  parallel::PerWorker<base::Buffer<double>> scratch_;
};

}  // namespace

SilhouetteTerms compute_terms_from_all_pairs(parallel::Executor& executor,
                                             const Partition& partition,
                                             const PairwiseDistanceProvider& pairwise_distances,
                                             std::size_t n_dims) {
  return UpperTriangleSweep(executor, partition, pairwise_distances, choose_tile_size(n_dims))
      .compute_terms();
}

}  // namespace mlx::classic::metrics
