// Finds the leaves of many rows in many trees at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/tree/packed_trees.hpp"
#include "base/buffer.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

/// Checks the shape of `x`, and returns chunks of rows that stay in cache while all trees are
/// traversed. A chunk runs long, so it must check for cancellation. Its size depends on the thread
/// count, so results must be per row, not sums over a chunk.
parallel::ChunkSchedule make_traversal_schedule(parallel::Executor& executor,
                                                const TreeEnsemble& trees, MatrixView x);

/// One thread's traversal, for the rows of one chunk.
class BatchTreeTraversal {
 public:
  /// Throws InvalidArgument if the rows of `chunk` contain infinity.
  BatchTreeTraversal(parallel::Executor& executor, const TreeEnsemble& trees, MatrixView x,
                     const parallel::Chunk& chunk);

  /// Calls visit(row, tree_index, leaf_edge) for each of `active_rows` and each tree in
  /// [tree_begin, tree_end), in the order of the trees.
  template <class Visit>
  void for_each_leaf(std::size_t tree_begin, std::size_t tree_end, const Visit& visit) {
    // With few rows, a batch has several trees, so that there are about 256 independent paths.
    const std::size_t trees_per_batch =
        base::ceil_div(256, std::max<std::size_t>(active_rows.size(), 1));
    for (; tree_begin < tree_end && !active_rows.empty(); tree_begin += trees_per_batch) {
      const std::size_t batch_end = std::min(tree_end, tree_begin + trees_per_batch);
      const std::size_t* leaf_edges = find_leaf_edges(tree_begin, batch_end);
      for (std::size_t tree_index = tree_begin; tree_index < batch_end; ++tree_index) {
        for (const std::uint32_t row : active_rows) visit(row, tree_index, *leaf_edges++);
      }
    }
  }

  /// Row indices relative to the chunk. Initially all of them; the caller may change the list.
  std::vector<std::uint32_t> active_rows;

 private:
  /// The position of one row in one tree.
  struct Cursor {
    const void* row_values;
    std::uint32_t split, output_index;
  };
  /// The number of cursors that advance together.
  static constexpr std::size_t kInterleave = 8;

  /// Returns an array of shape (tree_end - tree_begin, active_rows.size()).
  const std::size_t* find_leaf_edges(std::size_t tree_begin, std::size_t tree_end);
  template <class T, bool ThresholdsOnly>
  void advance_to_leaves(Cursor* cursors, std::size_t n_cursors, std::size_t* leaf_edges) const;

  parallel::Executor& executor_;
  const TreeEnsemble& trees_;
  const MatrixView x_;
  const parallel::Chunk chunk_;
  /// Whether every step is a plain comparison: there is no missing value and no categorical split.
  const bool has_thresholds_only_;
  base::Buffer<Cursor> cursors_;
  base::Buffer<std::size_t> leaf_edges_;
};

}  // namespace mlx::classic::tree
