#include "assignment/yinyang_assigner.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/tie_breaking.hpp"
#include "simd/types.hpp"

namespace mlx::classic::assignment {
namespace {

// These factors keep a bound valid despite the rounding error of its update.
constexpr float kRoundUp = 1 + 0x1p-22F;
constexpr float kRoundDown = 1 - 0x1p-22F;

}  // namespace

parallel::ChunkSchedule YinyangAssigner::make_schedule(const distance::QuantizedMatrix& quantized,
                                                       const CenterGroups& groups) {
  // A block's codes should stay in the L2 cache until all groups have been searched.
  const std::size_t max_block_size =
      std::clamp<std::size_t>(65536 / quantized.quantizer().n_code_words(), 48, 1024);
  const double search_ns =
      double(groups.centers().rows()) * quantized.quantizer().estimate_pair_ns();
  return quantized.rows().make_schedule(5 + search_ns, max_block_size);
}

void YinyangAssigner::init_assignments(const parallel::Chunk& block, YinyangBounds bounds) {
  begin_block(block, bounds);
  std::fill_n(bounds.labels, block.size(), -1);
  n_active_ = block.size();
  std::iota(active_row_indices_.data(), active_row_indices_.data() + n_active_, block.begin);
  load_active_rows();
  search_group<Pass::first>(/*group=*/0, /*selection=*/nullptr, n_active_);
  for (std::size_t group = 1; group < groups_.n_groups(); ++group)
    search_group<Pass::subsequent>(group, /*selection=*/nullptr, n_active_);
  commit_labels();
}

void YinyangAssigner::update_assignments(const parallel::Chunk& block, YinyangBounds bounds) {
  begin_block(block, bounds);
  apply_drifts();
  if (n_active_ == 0) return;
  load_active_rows();
  if (groups_.n_groups() == 1) {
    search_group<Pass::first>(/*group=*/0, /*selection=*/nullptr, n_active_);
  } else {
    search_assigned_groups();
    search_other_groups();
  }
  commit_labels();
}

void YinyangAssigner::begin_block(const parallel::Chunk& block, YinyangBounds bounds) {
  block_ = block;
  bounds_ = bounds;
  n_active_ = n_reassignments_ = 0;
  const std::size_t capacity = base::round_up(block.size(), simd::kMaxLanes);
  base::ensure_capacity(active_row_indices_, capacity);
  base::ensure_capacity(active_rows_, capacity);
  base::ensure_capacity(reassignments_, capacity);
  // For the three float arrays of simd::NearestEstimates.
  base::ensure_capacity(bound_scratch_, 3 * capacity);
  base::ensure_capacity(nearest_indices_, capacity);
  base::ensure_capacity(selection_, capacity);
  base::ensure_capacity(assigned_groups_, capacity);
  base::ensure_capacity(selected_codes_, capacity);
}

void YinyangAssigner::apply_drifts() {
  const std::size_t row_count = block_.size(), first_row = block_.begin;
  float* min_lower = bound_scratch_.data();
  std::fill_n(min_lower, row_count, std::numeric_limits<float>::infinity());
  for (std::size_t group = 0; group < groups_.n_groups(); ++group) {
    float* lower = get_lower_bounds(group);
    const float drift = groups_.get_group_drift(group);
    for (std::size_t i = 0; i < row_count; ++i) {
      const float loosened = (lower[i] - drift) * kRoundDown;
      lower[i] = loosened;
      min_lower[i] = loosened < min_lower[i] ? loosened : min_lower[i];
    }
  }
  const float* drifts = groups_.drifts();
  const YinyangBounds bounds = bounds_;
  std::size_t* active_row_indices = active_row_indices_.data();
  std::size_t n_active = 0;
  for (std::size_t i = 0; i < row_count; ++i) {
    const float upper = (bounds.upper[i] + drifts[bounds.labels[i]]) * kRoundUp;
    bounds.upper[i] = upper;
    active_row_indices[n_active] = first_row + i;
    n_active += std::size_t(min_lower[i] <= upper);
  }
  n_active_ = n_active;
}

void YinyangAssigner::load_active_rows() {
  const bool are_all_active = n_active_ == block_.size();
  active_codes_ = code_reader_.read(
      quantized_, are_all_active ? block_ : data::IndexView(active_row_indices_.data(), n_active_));
  for (std::size_t i = 0; i < n_active_; ++i)
    active_rows_[i].index_in_block = std::uint32_t(active_row_indices_[i] - block_.begin);
}

void YinyangAssigner::search_assigned_groups() {
  // A counting sort by group, after which offsets[g] is the end of group g in selection_.
  const std::size_t n_groups = groups_.n_groups();
  std::uint32_t* offsets = base::ensure_capacity(group_offsets_, n_groups + 1);
  std::fill_n(offsets, n_groups + 1, 0);
  for (std::size_t i = 0; i < n_active_; ++i) {
    assigned_groups_[i] = groups_.get_group_index(bounds_.labels[active_rows_[i].index_in_block]);
    ++offsets[assigned_groups_[i] + 1];
  }
  std::partial_sum(offsets, offsets + n_groups, offsets);
  for (std::uint32_t i = 0; i < n_active_; ++i) selection_[offsets[assigned_groups_[i]]++] = i;
  for (std::size_t group = 0, begin = 0; group < n_groups; begin = offsets[group++])
    search_group<Pass::first>(group, selection_.data() + begin, offsets[group] - begin);
}

void YinyangAssigner::search_other_groups() {
  const ActiveRow* active_rows = active_rows_.data();
  const std::uint32_t* assigned_groups = assigned_groups_.data();
  const float* upper = bounds_.upper;
  std::uint32_t* selection = selection_.data();
  for (std::size_t group = 0; group < groups_.n_groups(); ++group) {
    const float* lower = get_lower_bounds(group);
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < n_active_; ++i) {
      selection[count] = i;
      const std::uint32_t row = active_rows[i].index_in_block;
      count += std::size_t(lower[row] <= upper[row]) & std::size_t(assigned_groups[i] != group);
    }
    search_group<Pass::subsequent>(group, selection, count);
  }
}

template <YinyangAssigner::Pass kPass>
void YinyangAssigner::search_group(std::size_t group, const std::uint32_t* selection,
                                   std::size_t count) {
  if (count == 0) return;
  for (std::size_t i = 0; selection != nullptr && i < count; ++i)
    selected_codes_[i] = active_codes_[selection[i]];
  const std::size_t stride = base::round_up(count, simd::kMaxLanes);
  float* scratch = bound_scratch_.data();
  const simd::NearestEstimates nearest{nearest_indices_.data(), scratch, scratch + stride,
                                       scratch + 2 * stride};
  simd::get_quantization_kernels().estimate_nearest(
      quantized_.quantizer().params(),
      selection != nullptr ? selected_codes_.data() : active_codes_, count,
      groups_.get_panels(group), nearest);

  float* group_lower = get_lower_bounds(group);
  for (std::size_t i = 0; i < count; ++i) {
    ActiveRow& active = active_rows_[selection != nullptr ? selection[i] : i];
    const std::uint32_t row = active.index_in_block;
    float& upper = bounds_.upper[row];
    if constexpr (kPass == Pass::first) {
      active.second_best_lower = nearest.second_lower[i];
    } else {
      if (nearest.upper[i] >= upper) {
        group_lower[row] = nearest.lower[i];
        active.second_best_lower = std::min(active.second_best_lower, nearest.lower[i]);
        continue;
      }
      // The replaced best center must now be covered by the lower bound of its group.
      float& old_group_lower = get_lower_bounds(groups_.get_group_index(active.best_center))[row];
      old_group_lower = std::min(old_group_lower, active.best_lower);
      active.second_best_lower =
          std::min({active.second_best_lower, active.best_lower, nearest.second_lower[i]});
    }
    active.best_center = groups_.get_center_index(group, nearest.indices[i]);
    active.best_lower = nearest.lower[i];
    upper = nearest.upper[i];
    group_lower[row] = nearest.second_lower[i];
  }
}

void YinyangAssigner::commit_labels() {
  std::size_t count = 0;
  for (std::size_t i = 0; i < n_active_; ++i) {
    ActiveRow& active = active_rows_[i];
    const std::uint32_t row = active.index_in_block;
    if (active.second_best_lower <= bounds_.upper[row])
      refine_best_center(active, active_codes_[i]);
    std::int32_t& label = bounds_.labels[row];
    reassignments_[count] = {block_.begin + row, label, active.best_center};
    count += std::size_t(label != active.best_center);
    label = active.best_center;
  }
  n_reassignments_ = count;
}

void YinyangAssigner::refine_best_center(ActiveRow& active, const simd::CodeWord* code) {
  const distance::MetricRows& rows = quantized_.rows();
  const std::uint32_t row = active.index_in_block;
  const double* point = *row_reader_.read(rows, data::IndexView::range(block_.begin + row, 1));
  const float search_radii[simd::kMaxLanes] = {bounds_.upper[row]};
  const std::uint32_t best_group = groups_.get_group_index(active.best_center);
  double min_distance = base::kInfinity;
  std::int32_t nearest = -1;
  for (std::size_t group = 0; group < groups_.n_groups(); ++group) {
    if (group != best_group && get_lower_bounds(group)[row] > search_radii[0]) continue;
    const simd::CodePanels panels = groups_.get_panels(group);
    simd::CandidatePair* candidates = base::ensure_capacity(candidates_, panels.n_points);
    const std::size_t count = simd::get_quantization_kernels().find_candidates_within(
        quantized_.quantizer().params(), &code, search_radii, /*n_rows=*/1, panels, candidates);
    for (std::size_t i = 0; i < count; ++i) {
      const std::int32_t center = groups_.get_center_index(group, candidates[i].point);
      const double distance =
          rows.space().compute_reduced_distance(point, groups_.centers()[center]);
      if (base::precedes_ascending(distance, center, min_distance, nearest)) {
        min_distance = distance;
        nearest = center;
      }
    }
  }
  if (nearest != active.best_center) {
    float& old_group_lower = get_lower_bounds(best_group)[row];
    old_group_lower = std::min(old_group_lower, active.best_lower);
  }
  active.best_center = nearest;
  bounds_.upper[row] = quantized_.quantizer().reduced_to_upper_bound(min_distance);
}

}  // namespace mlx::classic::assignment
