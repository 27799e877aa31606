#include "algorithms/tree/traversal.hpp"

#include <numeric>

#include "data/shape_checks.hpp"
#include "data/validation.hpp"

namespace mlx::classic::tree {
namespace {

/// Whether the rows of `chunk` contain NaN. Throws InvalidArgument if they contain infinity.
bool has_missing_values(MatrixView x, const parallel::Chunk& chunk) {
  constexpr data::ValuePolicy kPolicy{data::NanPolicy::missing};
  bool has_missing = false;
  for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
    if (data::is_finite_row(x, row)) continue;
    if (!data::is_valid_row(x, row, kPolicy)) data::throw_first_invalid_value(x, kPolicy);
    has_missing = true;
  }
  return has_missing;
}

}  // namespace

parallel::ChunkSchedule make_traversal_schedule(parallel::Executor& executor,
                                                const TreeEnsemble& trees, MatrixView x) {
  data::check_dense_shape(x, trees.n_features);
  parallel::ChunkSchedule schedule(
      x.rows(), /*iteration_ns=*/15 * double(trees.n_trees()) + 0.3 * double(x.cols()));
  const std::size_t bytes_per_row =
      x.cols() * get_itemsize(x.dtype()) + sizeof(double) * trees.n_classes();
  // Each chunk reads every tree again, so a large forest gets larger chunks.
  const std::size_t max_chunk_bytes = std::clamp<std::size_t>(
      trees.packed_splits.size() * sizeof(std::int32_t), 512 << 10, 4 << 20);
  // Four chunks per thread, within the limits of 64 to 8192 rows per chunk.
  const std::size_t load_balanced_rows = x.rows() > 64 ? x.rows() / (4 * executor.n_threads()) : 0;
  schedule.grain = std::clamp<std::size_t>(
      std::min(max_chunk_bytes / bytes_per_row, load_balanced_rows), 64, 8192);
  return schedule;
}

BatchTreeTraversal::BatchTreeTraversal(parallel::Executor& executor, const TreeEnsemble& trees,
                                       MatrixView x, const parallel::Chunk& chunk)
    : active_rows(chunk.size()),
      executor_(executor),
      trees_(trees),
      x_(x),
      chunk_(chunk),
      has_thresholds_only_(!has_missing_values(x, chunk) && trees.categories.empty()) {
  std::iota(active_rows.begin(), active_rows.end(), 0);
}

/// In each round, every cursor descends kStepsPerRound levels or stays at its last split, and the
/// finished cursors are removed. The steps are branchless, and interleaved to hide load latency.
template <class T, bool ThresholdsOnly>
void BatchTreeTraversal::advance_to_leaves(Cursor* cursors, std::size_t n_cursors,
                                           std::size_t* leaf_edges) const {
  constexpr std::size_t kStepsPerRound = 4;
  const std::int32_t* packed_splits = trees_.packed_splits.data();
  const double* thresholds = trees_.thresholds.data();
  while (n_cursors > 0) {
    // Copies of the last cursor pad the last group to kInterleave cursors.
    std::fill_n(cursors + n_cursors, kInterleave - 1, cursors[n_cursors - 1]);
    Cursor* unfinished_end = cursors;
    for (std::size_t offset = 0; offset < n_cursors; offset += kInterleave) {
      const Cursor* group = cursors + offset;
      std::size_t splits[kInterleave], edges[kInterleave];
      for (std::size_t i = 0; i < kInterleave; ++i) splits[i] = group[i].split;
#pragma GCC unroll 16
      for (std::size_t step = 0; step < kStepsPerRound; ++step) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < kInterleave; ++i) {
          const std::size_t split = splits[i];
          const std::size_t feature = SplitCondition(packed_splits[kSplitStride * split]).feature();
          const double value = static_cast<const T*>(group[i].row_values)[feature];
          edges[i] = ThresholdsOnly
                         ? kSplitStride * split + kLeftEdge + std::size_t{value > thresholds[split]}
                         : select_edge(trees_, split, value);
          // A negative element is a leaf, so the cursor stays at its split.
          splits[i] += static_cast<std::uint32_t>(std::max(packed_splits[edges[i]], 0));
        }
      }
      for (std::size_t i = 0; i < std::min(kInterleave, n_cursors - offset); ++i) {
        leaf_edges[group[i].output_index] = edges[i];
        *unfinished_end = {group[i].row_values, static_cast<std::uint32_t>(splits[i]),
                           group[i].output_index};
        unfinished_end += packed_splits[edges[i]] > 0;
      }
    }
    n_cursors = unfinished_end - cursors;
  }
}

const std::size_t* BatchTreeTraversal::find_leaf_edges(std::size_t tree_begin,
                                                       std::size_t tree_end) {
  const std::size_t n_cursors = (tree_end - tree_begin) * active_rows.size();
  Cursor* cursors = base::ensure_capacity(cursors_, n_cursors + kInterleave);
  std::size_t* leaf_edges = base::ensure_capacity(leaf_edges_, n_cursors);
  const char* chunk_bytes = x_.row_bytes(chunk_.begin);
  const std::ptrdiff_t byte_stride =
      x_.stride() * static_cast<std::ptrdiff_t>(get_itemsize(x_.dtype()));
  std::uint32_t output_index = 0;
  for (std::size_t tree_index = tree_begin; tree_index < tree_end; ++tree_index) {
    // If the root is a leaf, the cursors start at the sentinel.
    const std::size_t root_edge = get_root_edge(trees_, tree_index);
    const auto first_split = static_cast<std::uint32_t>(leads_to_split(trees_, root_edge)
                                                            ? get_child_split(trees_, root_edge)
                                                            : get_parent_split(root_edge));
    for (const std::uint32_t row : active_rows) {
      cursors[output_index] = {chunk_bytes + row * byte_stride, first_split, output_index};
      ++output_index;
    }
  }
  const auto advance_cursors = [&](auto type_tag) {
    using T = decltype(type_tag);
    has_thresholds_only_
        ? advance_to_leaves<T, /*ThresholdsOnly=*/true>(cursors, n_cursors, leaf_edges)
        : advance_to_leaves<T, /*ThresholdsOnly=*/false>(cursors, n_cursors, leaf_edges);
  };
  x_.dtype() == DType::float32 ? advance_cursors(float{}) : advance_cursors(double{});
  executor_.check_cancellation(chunk_);
  return leaf_edges;
}

}  // namespace mlx::classic::tree
