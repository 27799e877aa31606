#include "algorithms/tree/mutable_tree.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

#include "algorithms/tree/packed_trees.hpp"
#include "algorithms/tree/pruning.hpp"

namespace mlx::classic::tree {
namespace {

/// Appends leaves to a packed tree. Most leaves equal an earlier one, such as two samples of one
/// class, and a direct-mapped cache lets those be stored once.
class LeafWriter {
 public:
  LeafWriter(TreeEnsemble& packed, double weight_scale)
      : packed_(packed),
        weight_scale_(weight_scale),
        class_weights_(packed.n_classes()),
        leaf_cache_(std::size_t{1} << kCacheBits, -1) {}

  /// Returns the leaf's index.
  std::int32_t add_leaf(Span<Sample> samples) {
    present_labels_.clear();
    double total_weight = 0;
    for (const Sample& sample : samples) {
      if (class_weights_[sample.label] == 0) present_labels_.push_back(sample.label);
      class_weights_[sample.label] += sample.weight;
      total_weight += sample.weight;
    }
    std::sort(present_labels_.begin(), present_labels_.end());
    std::uint64_t hash = samples.size();
    for (const std::int32_t label : present_labels_) {
      const double weight = std::exchange(class_weights_[label], 0.0);
      hash = (hash * 31 + label) * 1021 + static_cast<std::uint64_t>(weight);
      packed_.leaf_classes.push_back(packed_.tie_break_order[label]);
      packed_.leaf_class_weights.push_back(weight * weight_scale_);
    }
    // Fibonacci hashing: the multiplier is 2^64 divided by the golden ratio.
    std::int32_t& cached_leaf = leaf_cache_[hash * 0x9e3779b97f4a7c15 >> (64 - kCacheBits)];
    if (cached_leaf >= 0 && equals_pending_leaf(cached_leaf, samples.size())) {
      packed_.leaf_classes.resize(packed_.leaf_indptr.back());
      packed_.leaf_class_weights.resize(packed_.leaf_indptr.back());
      return cached_leaf;
    }
    cached_leaf = static_cast<std::int32_t>(packed_.leaf_sample_counts.size());
    packed_.leaf_sample_counts.push_back(static_cast<std::int32_t>(samples.size()));
    packed_.leaf_weights.push_back(total_weight * weight_scale_);
    packed_.leaf_indptr.push_back(static_cast<std::int32_t>(packed_.leaf_classes.size()));
    return cached_leaf;
  }

 private:
  static constexpr int kCacheBits = 12;

  /// The pending leaf has `n_samples` samples, and the entries after leaf_indptr.back().
  bool equals_pending_leaf(std::int32_t leaf, std::size_t n_samples) const {
    const std::vector<std::int32_t>& indptr = packed_.leaf_indptr;
    const auto has_equal_entries = [&](const auto& entries) {
      return std::equal(entries.begin() + indptr[leaf], entries.begin() + indptr[leaf + 1],
                        entries.begin() + indptr.back(), entries.end());
    };
    return std::size_t(packed_.leaf_sample_counts[leaf]) == n_samples &&
           has_equal_entries(packed_.leaf_classes) && has_equal_entries(packed_.leaf_class_weights);
  }

  TreeEnsemble& packed_;
  const double weight_scale_;
  /// All zero between calls.
  std::vector<double> class_weights_;
  std::vector<std::int32_t> present_labels_, leaf_cache_;
};

double compute_threshold(const SplitRecord& split, const RankedFeature& feature) {
  if (feature.is_categorical()) return 0;
  if (split.threshold) return *split.threshold;
  if (split.right_rank == feature.missing_rank()) return std::numeric_limits<double>::infinity();
  const double left_value = feature.get_value(split.left_rank);
  const double right_value = feature.get_value(split.right_rank);
  // Halving first avoids overflow. Between adjacent doubles, the midpoint may round up.
  const double midpoint = left_value / 2 + right_value / 2;
  return midpoint >= left_value && midpoint < right_value ? midpoint : left_value;
}

/// The internal nodes that are connected to the root, in `node_order`.
std::vector<std::uint32_t> list_internal_nodes(const std::vector<MutableNode>& nodes,
                                               NodeOrder node_order) {
  std::vector<std::uint32_t> node_ids;
  for (std::vector<std::uint32_t> stack{0}; !stack.empty();) {
    const std::uint32_t node_id = stack.back();
    stack.pop_back();
    if (nodes[node_id].is_leaf()) continue;
    node_ids.push_back(node_id);
    stack.push_back(nodes[node_id].left_child + 1);
    stack.push_back(nodes[node_id].left_child);
  }
  if (node_order == NodeOrder::best_first)
    std::sort(node_ids.begin(), node_ids.end(),
              [&](auto a, auto b) { return nodes[a].left_child < nodes[b].left_child; });
  return node_ids;
}

}  // namespace

void MutableTree::attach_subtree(std::size_t leaf_id, MutableTree subtree) {
  for (MutableNode& node : subtree.nodes) {
    if (node.is_leaf()) continue;
    // The subtree's root replaces the leaf, so its node i > 0 gets the index nodes.size() + i - 1.
    node.left_child += nodes.size() - 1;
    node.split_index += splits.size();
  }
  nodes[leaf_id] = subtree.nodes[0];
  nodes.insert(nodes.end(), subtree.nodes.begin() + 1, subtree.nodes.end());
  std::move(subtree.splits.begin(), subtree.splits.end(), std::back_inserter(splits));
}

void MutableTree::prune(parallel::Executor& executor, double ccp_alpha, double total_weight) {
  std::vector<PruningNode> pruning_nodes;
  pruning_nodes.reserve(nodes.size());
  for (const MutableNode& node : nodes)
    pruning_nodes.push_back(
        {node.left_child, node.left_child + std::size_t{1}, node.weighted_impurity / total_weight});
  prune_weakest_links(executor, pruning_nodes, ccp_alpha);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].left_child = pruning_nodes[i].left_child;
}

TreeEnsemble pack_tree(const MutableTree& tree, const TrainingSet& training_set,
                       Span<Sample> samples, double weight_scale) {
  TreeEnsemble packed = training_set.empty_model;
  const std::vector<std::uint32_t> internal_nodes =
      list_internal_nodes(tree.nodes, packed.node_order);
  // The index of each internal node's packed split. The sentinel has index 0.
  std::vector<std::uint32_t> packed_indices(tree.nodes.size());
  for (std::uint32_t i = 0; i < internal_nodes.size(); ++i)
    packed_indices[internal_nodes[i]] = i + 1;

  LeafWriter leaf_writer(packed, weight_scale);
  const auto encode_child = [&](std::uint32_t parent_index,
                                std::uint32_t child_id) -> std::int32_t {
    const MutableNode& child = tree.nodes[child_id];
    if (child.is_leaf()) return ~leaf_writer.add_leaf(child.get_samples(samples));
    return static_cast<std::int32_t>(packed_indices[child_id] - parent_index);
  };
  packed.thresholds.reserve(internal_nodes.size() + 1);
  packed.packed_splits.reserve(kSplitStride * (internal_nodes.size() + 1));
  // The sentinel split, both of whose edges lead to the root.
  const std::int32_t root = encode_child(/*parent_index=*/0, /*child_id=*/0);
  packed.thresholds.push_back(0);
  packed.packed_splits.assign({0, root, root});
  // A separate loop, so that the cache misses on the features' values overlap.
  for (const std::uint32_t node_id : internal_nodes) {
    const SplitRecord& split = tree.splits[tree.nodes[node_id].split_index];
    packed.thresholds.push_back(compute_threshold(split, training_set.features[split.feature]));
  }
  for (const std::uint32_t node_id : internal_nodes) {
    const MutableNode& node = tree.nodes[node_id];
    const SplitRecord& split = tree.splits[node.split_index];
    const RankedFeature& feature = training_set.features[split.feature];
    if (feature.is_categorical()) {
      packed.thresholds[packed_indices[node_id]] = double(packed.categories.size());
      packed.categories.push_back(static_cast<std::int32_t>(split.left_categories.size()));
    }
    for (const std::uint32_t rank : split.left_categories)
      packed.categories.push_back(static_cast<std::int32_t>(feature.get_value(rank)));
    packed.packed_splits.push_back(
        SplitCondition(split.feature, feature.is_categorical(), split.missing_go_to_left).bits);
    for (const std::uint32_t child_id : {node.left_child, node.left_child + 1})
      packed.packed_splits.push_back(encode_child(packed_indices[node_id], child_id));
  }
  packed.split_offsets.push_back(static_cast<std::int64_t>(packed.thresholds.size()));
  packed.leaf_offsets.push_back(static_cast<std::int64_t>(packed.leaf_sample_counts.size()));
  return packed;
}

}  // namespace mlx::classic::tree
