// The center groups of Yinyang k-means. One kernel call compares a row with all centers of a group,
// and one lower bound can exclude the whole group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/dense_matrix.hpp"
#include "distance/scalar_quantizer.hpp"
#include "parallel/executor.hpp"
#include "simd/quantization.hpp"

namespace mlx::classic::assignment {

/// Stores the quantized centers group by group. A center's position in that order is its slot.
class CenterGroups {
 public:
  /// Groups of consecutive centers, as large as the cache allows.
  static CenterGroups make_for_single_search(parallel::Executor& executor,
                                             const distance::ScalarQuantizer& quantizer,
                                             const data::DenseMatrix& centers);
  /// Groups of nearby centers, for bounds that persist across iterations.
  static CenterGroups make_for_incremental_search(parallel::Executor& executor,
                                                  const distance::MetricRows& rows,
                                                  const distance::ScalarQuantizer& quantizer,
                                                  const data::DenseMatrix& centers);

  /// Replaces the centers, and records the drift of each: the distance that it moved.
  void update_centers(parallel::Executor& executor, const distance::MetricSpace& space,
                      const data::DenseMatrix& centers);

  const data::DenseMatrix& centers() const { return centers_; }
  std::size_t n_groups() const { return group_drifts_.size(); }
  simd::CodePanels get_panels(std::size_t group) const;
  std::int32_t get_center_index(std::size_t group, std::size_t index_in_group) const {
    return center_by_slot_[group * group_size_ + index_in_group];
  }
  std::uint32_t get_group_index(std::int32_t center) const { return group_by_center_[center]; }

  /// An upper bound on each center's last drift, in the quantizer's units.
  const float* drifts() const { return drifts_.data(); }
  /// The maximum of drifts() over the centers of `group`.
  float get_group_drift(std::size_t group) const { return group_drifts_[group]; }

 private:
  CenterGroups(parallel::Executor& executor, const distance::ScalarQuantizer& quantizer,
               const data::DenseMatrix& centers, std::size_t group_size,
               std::vector<std::int32_t> center_by_slot);

  void encode_centers(const parallel::Chunk& slots);

  const distance::ScalarQuantizer* quantizer_;
  data::DenseMatrix centers_;
  std::size_t group_size_;
  std::vector<std::int32_t> center_by_slot_;
  std::vector<std::uint32_t> group_by_center_;
  distance::QuantizedPanels panels_;
  std::vector<float> drifts_, group_drifts_;
};

}  // namespace mlx::classic::assignment
