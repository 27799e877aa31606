#include "algorithms/tree/packed_trees.hpp"

#include <utility>

#include "base/checks.hpp"

namespace mlx::classic::tree {

void check_tree_index(const TreeEnsemble& trees, std::size_t tree_index) {
  base::check_argument(tree_index < trees.n_trees(),
                       "tree_index must be less than n_trees = ", trees.n_trees(), ", got ",
                       tree_index);
}

void append_tree(TreeEnsemble& target, const TreeEnsemble& source, std::size_t tree_index) {
  const std::size_t max_array_size =
      std::max(target.leaf_classes.size() + source.leaf_classes.size(),
               target.thresholds.size() + source.thresholds.size());
  base::check_argument(max_array_size <= INT32_MAX,
                       "a forest must have fewer than 2^31 splits and leaf entries, got ",
                       max_array_size, "; lower n_estimators or max_leaf_nodes");
  const std::int64_t split_begin = source.split_offsets[tree_index],
                     split_end = source.split_offsets[tree_index + 1];
  const std::int64_t leaf_begin = source.leaf_offsets[tree_index],
                     leaf_end = source.leaf_offsets[tree_index + 1];
  const std::int32_t entry_begin = source.leaf_indptr[leaf_begin],
                     entry_end = source.leaf_indptr[leaf_end];
  const auto leaf_shift = static_cast<std::int32_t>(
      static_cast<std::int64_t>(target.leaf_sample_counts.size()) - leaf_begin);
  const auto entry_shift = static_cast<std::int32_t>(target.leaf_classes.size()) - entry_begin;
  const auto append_range = [&](auto member, std::int64_t begin, std::int64_t end) {
    const auto first = (source.*member).begin();
    (target.*member).insert((target.*member).end(), first + begin, first + end);
  };

  const std::size_t first_new_split = target.thresholds.size();
  append_range(&TreeEnsemble::thresholds, split_begin, split_end);
  append_range(&TreeEnsemble::packed_splits, kSplitStride * split_begin, kSplitStride * split_end);
  // Leaf indices and offsets in `categories` are absolute, so they must be relocated.
  for (std::size_t split = first_new_split; split < target.thresholds.size(); ++split) {
    for (const std::size_t side : {kLeftEdge, kRightEdge}) {
      std::int32_t& child = target.packed_splits[kSplitStride * split + side];
      // A leaf is stored as ~index, which decreases when the index increases.
      child -= child < 0 ? leaf_shift : 0;
    }
    if (!get_condition(target, split).is_categorical()) continue;
    const auto offset = static_cast<std::int64_t>(
        std::exchange(target.thresholds[split], double(target.categories.size())));
    append_range(&TreeEnsemble::categories, offset, offset + 1 + source.categories[offset]);
  }

  append_range(&TreeEnsemble::leaf_sample_counts, leaf_begin, leaf_end);
  append_range(&TreeEnsemble::leaf_weights, leaf_begin, leaf_end);
  for (std::int64_t leaf = leaf_begin; leaf < leaf_end; ++leaf)
    target.leaf_indptr.push_back(source.leaf_indptr[leaf + 1] + entry_shift);
  append_range(&TreeEnsemble::leaf_classes, entry_begin, entry_end);
  append_range(&TreeEnsemble::leaf_class_weights, entry_begin, entry_end);
  target.split_offsets.push_back(static_cast<std::int64_t>(target.thresholds.size()));
  target.leaf_offsets.push_back(static_cast<std::int64_t>(target.leaf_sample_counts.size()));
}

std::vector<std::int64_t> compute_node_ids(const TreeEnsemble& trees, std::size_t tree_index) {
  // Splits and edges are relative to the tree's sentinel here.
  const std::int64_t first_split = trees.split_offsets[tree_index];
  const std::int32_t* packed_splits = &trees.packed_splits[kSplitStride * first_split];
  std::vector<std::int64_t> node_ids(kSplitStride *
                                     (trees.split_offsets[tree_index + 1] - first_split));
  std::int64_t next_preorder_id = 0;
  for (std::vector<std::size_t> stack{kLeftEdge}; !stack.empty();) {
    const std::size_t edge = stack.back(), split = get_parent_split(edge);
    stack.pop_back();
    // In best-first order, split s > 0 created the nodes 2s - 1 and 2s.
    node_ids[edge] = trees.node_order == NodeOrder::best_first && split > 0
                         ? std::int64_t(2 * (split - 1) + edge % kSplitStride)
                         : next_preorder_id++;
    if (packed_splits[edge] > 0) {
      const std::size_t child_offset = kSplitStride * (split + packed_splits[edge]);
      stack.insert(stack.end(), {child_offset + kRightEdge, child_offset + kLeftEdge});
    }
  }
  return node_ids;
}

}  // namespace mlx::classic::tree
