// The search of nearest_center.hpp, repeated on the same dense or sparse rows while the centers
// move. For dense rows, Yinyang bounds skip those whose label cannot have changed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "assignment/center_groups.hpp"
#include "assignment/reassignment.hpp"
#include "assignment/yinyang_assigner.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::assignment {

class IncrementalAssigner {
 public:
  /// Receives the changed labels of a chunk. Called from all threads concurrently.
  using ReassignmentCallback = std::function<void(const parallel::Chunk&, Span<Reassignment>)>;

  /// Borrows `quantized`, whose quantizer's range must include all future centers.
  IncrementalAssigner(parallel::Executor& executor, const distance::QuantizedMatrix& quantized,
                      const data::DenseMatrix& initial_centers);

  /// Assigns each row to the nearest of `centers`, and reports the changed labels to `callback`.
  void assign_rows(const data::DenseMatrix& centers, const ReassignmentCallback& callback);

  /// Assigns the rows a last time, and moves the labels out of this object.
  std::vector<std::int32_t> compute_final_labels(const data::DenseMatrix& centers);

  /// Replaces the label of `row` until the next assignment.
  void override_label(std::size_t row, std::int32_t label);

  const std::vector<std::int32_t>& labels() const { return labels_; }

 private:
  void assign_sparse_rows(const data::DenseMatrix& centers, const ReassignmentCallback& callback);

  YinyangBounds get_block_bounds(std::size_t first_row) {
    return {&labels_[first_row], &upper_bounds_[first_row],
            &lower_bounds_[first_row * groups_.n_groups()]};
  }

  parallel::Executor& executor_;
  const distance::QuantizedMatrix& quantized_;
  /// For sparse rows, a single placeholder center.
  CenterGroups groups_;
  parallel::ChunkSchedule schedule_;
  parallel::PerWorker<YinyangAssigner> assigners_;
  bool has_bounds_ = false;
  std::vector<std::int32_t> labels_;
  base::Buffer<float> upper_bounds_, lower_bounds_;
};

}  // namespace mlx::classic::assignment
