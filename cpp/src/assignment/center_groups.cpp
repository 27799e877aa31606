#include "assignment/center_groups.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "simd/row_ops.hpp"
#include "simd/types.hpp"

namespace mlx::classic::assignment {
namespace {

// The kernel estimate_nearest stores the index within a group in the low bits of its estimate.
constexpr std::size_t kMaxGroupSize = 4096;

parallel::ChunkSchedule make_slot_schedule(const data::DenseMatrix& centers) {
  parallel::ChunkSchedule schedule(centers.rows(),
                                   /*iteration_ns=*/10 + 1.5 * double(centers.cols()));
  schedule.grain = simd::kMaxLanes;  // Avoids false sharing within a panel.
  return schedule;
}

std::vector<std::int32_t> make_index_sequence(std::size_t count) {
  std::vector<std::int32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Permutes `count` center indices so that each consecutive `group_size` of them are close
/// together. Bisects recursively, with a few iterations of 2-means with fixed cluster sizes.
void partition_centers(parallel::Executor& executor, const data::DenseMatrix& centers,
                       std::int32_t* indices, std::size_t count, std::size_t group_size) {
  if (count <= group_size) return;
  const std::size_t left_count = base::ceil_div(count, group_size) / 2 * group_size;
  const std::size_t right_count = count - left_count, n_dims = centers.cols();
  std::vector<std::pair<double, std::int32_t>> projections(count);
  for (int iteration = 0; iteration < 4; ++iteration) {
    std::vector<double> axis(n_dims);  // The right mean minus the left mean.
    for (std::size_t i = 0; i < count; ++i) {
      const double weight = i < left_count ? -1 / double(left_count) : 1 / double(right_count);
      for (std::size_t j = 0; j < n_dims; ++j) axis[j] += weight * centers[indices[i]][j];
    }
    for (std::size_t i = 0; i < count; ++i) {
      projections[i] = {std::transform_reduce(axis.begin(), axis.end(), centers[indices[i]], 0.0),
                        indices[i]};
    }
    std::nth_element(projections.begin(), projections.begin() + std::ptrdiff_t(left_count),
                     projections.end());
    for (std::size_t i = 0; i < count; ++i) indices[i] = projections[i].second;
    executor.check_cancellation();
  }
  partition_centers(executor, centers, indices, left_count, group_size);
  partition_centers(executor, centers, indices + left_count, right_count, group_size);
}

}  // namespace

CenterGroups CenterGroups::make_for_single_search(parallel::Executor& executor,
                                                  const distance::ScalarQuantizer& quantizer,
                                                  const data::DenseMatrix& centers) {
  // The number of code words of one group that should stay in the L2 cache.
  constexpr std::size_t kCacheWords = 48 << 10;
  const std::size_t group_size =
      base::round_up(base::ceil_div(kCacheWords, quantizer.n_code_words()), simd::kMaxLanes);
  return {executor, quantizer, centers, std::min(group_size, kMaxGroupSize),
          make_index_sequence(centers.rows())};
}

CenterGroups CenterGroups::make_for_incremental_search(parallel::Executor& executor,
                                                       const distance::MetricRows& rows,
                                                       const distance::ScalarQuantizer& quantizer,
                                                       const data::DenseMatrix& centers) {
  // Skipping a group must save more time than maintaining its bound takes. A row's bounds, one
  // float per group, must also stay small relative to the row.
  constexpr double kMinGroupNs = 20;
  const std::size_t max_group_count = 4 + rows.n_dims() / 4;
  const std::size_t min_group_size =
      std::max(std::size_t(kMinGroupNs / quantizer.estimate_pair_ns()) + 1,
               base::ceil_div(centers.rows(), max_group_count));
  const std::size_t group_count = std::max<std::size_t>(1, centers.rows() / min_group_size);
  const std::size_t n_lanes = simd::get_row_kernels().n_float_lanes;
  const std::size_t group_size =
      std::min(base::round_up(base::ceil_div(centers.rows(), group_count), n_lanes), kMaxGroupSize);
  std::vector<std::int32_t> center_by_slot = make_index_sequence(centers.rows());
  partition_centers(executor, centers, center_by_slot.data(), centers.rows(), group_size);
  return {executor, quantizer, centers, group_size, std::move(center_by_slot)};
}

CenterGroups::CenterGroups(parallel::Executor& executor, const distance::ScalarQuantizer& quantizer,
                           const data::DenseMatrix& centers, std::size_t group_size,
                           std::vector<std::int32_t> center_by_slot)
    : quantizer_(&quantizer),
      centers_(centers),
      group_size_(group_size),
      center_by_slot_(std::move(center_by_slot)),
      group_by_center_(centers.rows()),
      panels_(quantizer, centers.rows()),
      drifts_(centers.rows()),
      group_drifts_(base::ceil_div(centers.rows(), group_size)) {
  for (std::size_t slot = 0; slot < center_by_slot_.size(); ++slot)
    group_by_center_[center_by_slot_[slot]] = std::uint32_t(slot / group_size);
  executor.for_each_chunk(make_slot_schedule(centers),
                          [&](const parallel::Chunk& slots) { encode_centers(slots); });
}

void CenterGroups::encode_centers(const parallel::Chunk& slots) {
  const double* points[simd::kMaxLanes];
  for (std::size_t i = 0; i < slots.size(); ++i)
    points[i] = centers_[center_by_slot_[slots.begin + i]];
  panels_.encode_points(slots.begin, points, slots.size());
}

void CenterGroups::update_centers(parallel::Executor& executor, const distance::MetricSpace& space,
                                  const data::DenseMatrix& centers) {
  executor.for_each_chunk(make_slot_schedule(centers), [&](const parallel::Chunk& slots) {
    for (std::size_t slot = slots.begin; slot < slots.end; ++slot) {
      const std::int32_t center = center_by_slot_[slot];
      drifts_[center] = quantizer_->reduced_to_upper_bound(
          space.compute_reduced_distance(centers_[center], centers[center]));
      centers_.set_row(center, centers[center]);
    }
    encode_centers(slots);
  });
  std::fill(group_drifts_.begin(), group_drifts_.end(), 0.0F);
  for (std::size_t center = 0; center < drifts_.size(); ++center) {
    float& max_drift = group_drifts_[group_by_center_[center]];
    max_drift = std::max(max_drift, drifts_[center]);
  }
}

simd::CodePanels CenterGroups::get_panels(std::size_t group) const {
  const std::size_t first_slot = group * group_size_;
  return panels_.slice(first_slot, std::min(group_size_, center_by_slot_.size() - first_slot));
}

}  // namespace mlx::classic::assignment
