// A tree while it is grown and pruned, and its conversion to the packed form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "algorithms/tree/samples.hpp"
#include "algorithms/tree/split_record.hpp"
#include "algorithms/tree/training_set.hpp"
#include "mlx/classic/tree.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

struct MutableNode {
  /// The node's range in the tree's samples, which its children partition.
  std::uint32_t begin, end;
  /// 0 at a leaf. The right child is left_child + 1.
  std::uint32_t left_child = 0;
  /// The index in MutableTree::splits.
  std::uint32_t split_index = 0;
  /// The impurity times the weight.
  double weighted_impurity = 0;

  bool is_leaf() const { return left_child == 0; }
  std::size_t n_samples() const { return end - begin; }
  Span<Sample> get_samples(Span<Sample> tree_samples) const {
    return {tree_samples.data() + begin, n_samples()};
  }
};

struct MutableTree {
  /// The root is first, and every node precedes its children.
  std::vector<MutableNode> nodes;
  std::vector<SplitRecord> splits;

  /// Splits a leaf whose first `n_left` samples go left. Returns the index of the left child.
  std::uint32_t add_split(std::size_t leaf_id, SplitRecord&& split, std::size_t n_left) {
    MutableNode& leaf = nodes[leaf_id];
    const auto left_child = static_cast<std::uint32_t>(nodes.size());
    const auto middle = static_cast<std::uint32_t>(leaf.begin + n_left);
    const MutableNode left{leaf.begin, middle}, right{middle, leaf.end};
    leaf.left_child = left_child;
    leaf.split_index = static_cast<std::uint32_t>(splits.size());
    splits.push_back(std::move(split));
    nodes.push_back(left);
    nodes.push_back(right);
    return left_child;
  }

  /// Replaces a leaf with the root of `subtree`.
  void attach_subtree(std::size_t leaf_id, MutableTree subtree);

  /// Cost-complexity pruning. Pruned nodes remain in `nodes`, without a parent.
  void prune(parallel::Executor& executor, double ccp_alpha, double total_weight);
};

/// Returns an ensemble of one tree. `weight_scale` converts Sample::weight to the stored weights.
TreeEnsemble pack_tree(const MutableTree& tree, const TrainingSet& training_set,
                       Span<Sample> samples, double weight_scale);

}  // namespace mlx::classic::tree
