// The encoding of TreeEnsemble.
//
// Split s has thresholds[s] and three elements of packed_splits: its SplitCondition, its left edge
// and its right edge. An `edge` is the index of such an element. A positive value there is the
// offset from s to the child's split, and a negative value is the bitwise complement of the child's
// leaf index. Each tree starts with a sentinel split, both of whose edges lead to the root.
//
// The threshold of a categorical split is an offset in `categories`, which holds a count there,
// followed by the categories that go left, ascending.
//
// A leaf has a sample count, a weight, and a CSR row of class weights in tie_break_order. Equal
// leaves of one tree may be stored once.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlx/classic/tree.hpp"

namespace mlx::classic::tree {

/// The number of elements of packed_splits per split.
constexpr std::size_t kSplitStride = 3;
/// The offsets of a split's edges, relative to kSplitStride * split.
constexpr std::size_t kLeftEdge = 1, kRightEdge = 2;

/// A split's feature index and two flags, in one integer.
struct SplitCondition {
  explicit SplitCondition(std::int32_t packed_bits) : bits(packed_bits) {}
  SplitCondition(std::int32_t feature_index, bool categorical, bool missing_left)
      : bits(4 * feature_index + (categorical ? 2 : 0) + (missing_left ? 1 : 0)) {}

  std::size_t feature() const { return static_cast<std::uint32_t>(bits) / 4; }
  bool is_categorical() const { return (bits & 2) != 0; }
  bool missing_go_to_left() const { return (bits & 1) != 0; }

  std::int32_t bits;
};

inline SplitCondition get_condition(const TreeEnsemble& trees, std::size_t split) {
  return SplitCondition(trees.packed_splits[kSplitStride * split]);
}

inline Span<std::int32_t> get_left_categories(const TreeEnsemble& trees, std::size_t split) {
  const std::int32_t* count = &trees.categories[static_cast<std::size_t>(trees.thresholds[split])];
  return {count + 1, static_cast<std::size_t>(*count)};
}

inline std::size_t get_root_edge(const TreeEnsemble& trees, std::size_t tree_index) {
  return kSplitStride * trees.split_offsets[tree_index] + kLeftEdge;
}

inline bool leads_to_split(const TreeEnsemble& trees, std::size_t edge) {
  return trees.packed_splits[edge] > 0;
}

inline std::size_t get_parent_split(std::size_t edge) { return edge / kSplitStride; }

/// `edge` must lead to a split.
inline std::size_t get_child_split(const TreeEnsemble& trees, std::size_t edge) {
  return get_parent_split(edge) + trees.packed_splits[edge];
}

inline std::size_t get_leaf_index(const TreeEnsemble& trees, std::size_t leaf_edge) {
  return ~trees.packed_splits[leaf_edge];
}

/// The edge of `split` that a sample takes if the split's feature has this `value`.
inline std::size_t select_edge(const TreeEnsemble& trees, std::size_t split, double value) {
  const SplitCondition condition = get_condition(trees, split);
  bool goes_left =
      std::isnan(value) ? condition.missing_go_to_left() : value <= trees.thresholds[split];
  if (condition.is_categorical()) {
    const Span<std::int32_t> categories = get_left_categories(trees, split);
    const std::int32_t* match = std::lower_bound(categories.begin(), categories.end(), value);
    goes_left = match != categories.end() && *match == value;
  }
  return kSplitStride * split + (goes_left ? kLeftEdge : kRightEdge);
}

/// Follows a sample down from `edge`, and returns the edge to its leaf. get_value(split) returns
/// the sample's value of that split's feature.
template <class GetValue>
std::size_t find_leaf_edge(const TreeEnsemble& trees, std::size_t edge, const GetValue& get_value) {
  while (leads_to_split(trees, edge)) {
    const std::size_t split = get_child_split(trees, edge);
    edge = select_edge(trees, split, get_value(split));
  }
  return edge;
}

/// Throws InvalidArgument unless tree_index < trees.n_trees().
void check_tree_index(const TreeEnsemble& trees, std::size_t tree_index);

/// Copies tree `tree_index` of `source` to the end of `target`.
void append_tree(TreeEnsemble& target, const TreeEnsemble& source, std::size_t tree_index);

/// For each element of one tree's range of packed_splits that is an edge, the index in TreeNodes of
/// the node that it leads to.
std::vector<std::int64_t> compute_node_ids(const TreeEnsemble& trees, std::size_t tree_index);

}  // namespace mlx::classic::tree
