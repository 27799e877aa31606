#include "index/unique_rows.hpp"

#include <algorithm>
#include <numeric>

#include "base/buffer.hpp"
#include "data/row_hash.hpp"

namespace mlx::classic::index {

UniqueRows::UniqueRows(parallel::Executor& executor, const TrainingData& training,
                       const data::SampleWeights& sample_weights) {
  const MatrixView x = training.rows;
  const bool has_features = training.distance.metric != Metric::precomputed;
  base::Buffer<std::size_t> hashes =
      has_features ? data::hash_rows(executor, x) : base::Buffer<std::size_t>(x.rows());
  if (!has_features) std::iota(hashes.begin(), hashes.end(), 0);

  // A hash table of indices into `rows`, with linear probing.
  constexpr std::size_t kEmptySlot = ~std::size_t{0};
  std::size_t slot_mask = 1;
  while (slot_mask < 2 * x.rows()) slot_mask = 2 * slot_mask + 1;
  base::Buffer<std::size_t> slots(slot_mask + 1, kEmptySlot);
  for (std::size_t row = 0; row < x.rows(); ++row) {
    if (row % 1024 == 0) executor.check_cancellation();
    if (sample_weights[row] == 0) continue;
    const auto differs_from = [&](std::size_t other_row) {
      return hashes[other_row] != hashes[row] ||
             data::view_row_bytes(x, other_row) != data::view_row_bytes(x, row);
    };
    std::size_t slot = hashes[row] & slot_mask;
    while (slots[slot] != kEmptySlot && differs_from(rows[slots[slot]]))
      slot = (slot + 1) & slot_mask;
    if (slots[slot] == kEmptySlot) {
      slots[slot] = rows.size();
      rows.push_back(row);
      weights.push_back(0);
    } else {
      duplicates.push_back({row, rows[slots[slot]]});
    }
    // This minimum is far below the rounding error, and keeps reciprocals of weights finite.
    weights[slots[slot]] += std::max(sample_weights.scaled(row), 1e-150);
  }
}

std::size_t UniqueRows::find_unique_index(std::size_t row) const {
  const auto duplicate =
      std::partition_point(duplicates.begin(), duplicates.end(),
                           [&](const Duplicate& other) { return other.row < row; });
  if (duplicate != duplicates.end() && duplicate->row == row) row = duplicate->first_occurrence;
  return std::lower_bound(rows.begin(), rows.end(), row) - rows.begin();
}

}  // namespace mlx::classic::index
