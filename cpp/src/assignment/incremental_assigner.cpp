#include "assignment/incremental_assigner.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "distance/sparse_centers.hpp"

namespace mlx::classic::assignment {

IncrementalAssigner::IncrementalAssigner(parallel::Executor& executor,
                                         const distance::QuantizedMatrix& quantized,
                                         const data::DenseMatrix& initial_centers)
    : executor_(executor),
      quantized_(quantized),
      groups_(CenterGroups::make_for_incremental_search(
          executor, quantized.rows(), quantized.quantizer(),
          quantized.rows().is_sparse() ? data::DenseMatrix(1, initial_centers.cols())
                                       : initial_centers)),
      schedule_(YinyangAssigner::make_schedule(quantized, groups_)),
      assigners_(executor, {quantized, groups_}),
      // -1 means unassigned. For dense rows, init_assignments overwrites the initial labels.
      labels_(quantized.rows().size(), quantized.rows().is_sparse() ? -1 : 0),
      upper_bounds_(labels_.size()),
      lower_bounds_(labels_.size() * groups_.n_groups()) {}

void IncrementalAssigner::assign_rows(const data::DenseMatrix& centers,
                                      const ReassignmentCallback& callback) {
  if (quantized_.rows().is_sparse()) return assign_sparse_rows(centers, callback);
  groups_.update_centers(executor_, quantized_.rows().space(), centers);
  executor_.for_each_chunk(schedule_, [&](const parallel::Chunk& block) {
    YinyangAssigner& assigner = assigners_[block];
    if (has_bounds_) {
      assigner.update_assignments(block, get_block_bounds(block.begin));
    } else {
      assigner.init_assignments(block, get_block_bounds(block.begin));
    }
    if (!assigner.reassignments().empty()) callback(block, assigner.reassignments());
  });
  has_bounds_ = true;
}

/// Uses no bounds: distances concentrate in high dimensions, so bounds would exclude nothing.
void IncrementalAssigner::assign_sparse_rows(const data::DenseMatrix& centers,
                                             const ReassignmentCallback& callback) {
  const distance::SparseCenters sparse_centers(executor_, quantized_.rows(), centers);
  executor_.for_each_chunk(sparse_centers.make_schedule(), [&](const parallel::Chunk& chunk) {
    std::vector<Reassignment> reassignments;
    sparse_centers.for_each_row(chunk, [&](std::size_t row, auto& scanner) {
      const std::int32_t label = scanner.find_nearest_center();
      if (label != labels_[row])
        reassignments.push_back({row, std::exchange(labels_[row], label), label});
    });
    callback(chunk, reassignments);
  });
}

std::vector<std::int32_t> IncrementalAssigner::compute_final_labels(
    const data::DenseMatrix& centers) {
  assign_rows(centers, [](const parallel::Chunk&, Span<Reassignment>) {});
  return std::move(labels_);
}

void IncrementalAssigner::override_label(std::size_t row, std::int32_t label) {
  const std::int32_t old_label = std::exchange(labels_[row], label);
  if (quantized_.rows().is_sparse()) return;
  const std::size_t first_row = row - row % schedule_.grain;
  const std::size_t block_size = std::min(schedule_.grain, labels_.size() - first_row);
  // The lower bound of the old center's group did not cover that center, and now must.
  const std::size_t old_group = groups_.get_group_index(old_label);
  get_block_bounds(first_row).lower[old_group * block_size + row - first_row] = 0;
  upper_bounds_[row] = std::numeric_limits<float>::infinity();
}

}  // namespace mlx::classic::assignment
