// Finds the nearest center of each row in a block, with the bounds of Yinyang k-means (Ding et al.
// 2015) in the simplified form of Newling and Fleuret (2016). With one group, they are the bounds
// of Hamerly (2010).
//
// A row is *active* if its bounds do not prove its label. No step branches per (row, center) pair:
// one sweep updates the bounds, the active rows are listed per group, and each list is passed to
// the quantized kernel. Exact distances resolve what the kernel's error bounds cannot.
#pragma once

#include <cstddef>
#include <cstdint>

#include "assignment/center_groups.hpp"
#include "assignment/reassignment.hpp"
#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "distance/scalar_quantizer.hpp"
#include "simd/quantization.hpp"

namespace mlx::classic::assignment {

/// The state of a block of rows. The arrays are indexed from the block's first row.
struct YinyangBounds {
  std::int32_t* labels;
  /// Upper bounds on the distance to the assigned center.
  float* upper;
  /// Lower bounds on the distance to the other centers of a group, of shape (n_groups, n_rows).
  float* lower;
};

/// Holds one thread's buffers.
class YinyangAssigner {
 public:
  YinyangAssigner(const distance::QuantizedMatrix& quantized, const CenterGroups& groups)
      : quantized_(quantized), groups_(groups) {}

  /// A schedule whose chunks are the blocks to pass to the two functions below.
  static parallel::ChunkSchedule make_schedule(const distance::QuantizedMatrix& quantized,
                                               const CenterGroups& groups);

  /// Sets the labels and bounds. A row without a finite distance gets the label -1.
  void init_assignments(const parallel::Chunk& block, YinyangBounds bounds);
  /// Updates the labels and bounds after CenterGroups::update_centers.
  void update_assignments(const parallel::Chunk& block, YinyangBounds bounds);

  /// The labels that the last call changed, by ascending row.
  Span<Reassignment> reassignments() const { return {reassignments_.data(), n_reassignments_}; }

 private:
  struct ActiveRow {
    std::uint32_t index_in_block;
    /// The center with the lowest upper bound so far, and the lower bound on its distance.
    std::int32_t best_center;
    float best_lower;
    /// A lower bound on the distance to every other center that has been compared.
    float second_best_lower;
  };

  /// Whether a row has been compared with another group before, and so has a best center.
  enum class Pass : std::uint8_t { first, subsequent };

  void begin_block(const parallel::Chunk& block, YinyangBounds bounds);
  /// Loosens the bounds by the centers' drifts, and lists the rows that become active.
  void apply_drifts();
  void load_active_rows();
  /// Compares each active row with the group of its current center.
  void search_assigned_groups();
  /// Compares each active row with the remaining groups that its bounds do not exclude.
  void search_other_groups();
  /// Compares `group` with the `count` active rows that `selection` indexes, or all if it is null.
  template <Pass kPass>
  void search_group(std::size_t group, const std::uint32_t* selection, std::size_t count);
  /// Makes each active row's best center its label, and records the reassignments.
  void commit_labels();
  /// Finds the best center by exact distances, for a row whose two best centers' bounds overlap.
  void refine_best_center(ActiveRow& active, const simd::CodeWord* code);

  float* get_lower_bounds(std::size_t group) const { return bounds_.lower + group * block_.size(); }

  const distance::QuantizedMatrix& quantized_;
  const CenterGroups& groups_;
  parallel::Chunk block_{};
  YinyangBounds bounds_{};

  std::size_t n_active_ = 0, n_reassignments_ = 0;
  base::Buffer<std::size_t> active_row_indices_;
  base::Buffer<ActiveRow> active_rows_;
  simd::CodePointers active_codes_ = nullptr;
  base::Buffer<Reassignment> reassignments_;

  distance::CodeReader code_reader_;
  data::RowReader row_reader_;
  base::Buffer<float> bound_scratch_;
  base::Buffer<std::int32_t> nearest_indices_;
  base::Buffer<std::uint32_t> selection_, assigned_groups_, group_offsets_;
  base::Buffer<const simd::CodeWord*> selected_codes_;
  base::Buffer<simd::CandidatePair> candidates_;
};

}  // namespace mlx::classic::assignment
