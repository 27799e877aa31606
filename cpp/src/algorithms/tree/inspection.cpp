// The node arrays of a packed tree, and what follows from them: importances and the pruning path.
// Only leaves store statistics. Those of an internal node are the sums over its children.
#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "algorithms/tree/criterion.hpp"
#include "algorithms/tree/packed_trees.hpp"
#include "algorithms/tree/pruning.hpp"
#include "base/system_limits.hpp"
#include "mlx/classic/tree.hpp"

namespace mlx::classic {
namespace {

/// scikit-learn's TREE_LEAF and TREE_UNDEFINED.
constexpr int kTreeLeaf = -1, kTreeUndefined = -2;

void unpack_split(const TreeEnsemble& trees, std::size_t split, std::size_t node,
                  TreeNodes& nodes) {
  const tree::SplitCondition condition = tree::get_condition(trees, split);
  nodes.feature[node] = static_cast<std::int64_t>(condition.feature());
  nodes.missing_go_to_left[node] = condition.missing_go_to_left() ? 1 : 0;
  if (condition.is_categorical()) {
    nodes.threshold[node] = std::numeric_limits<double>::quiet_NaN();
    for (const std::int32_t category : tree::get_left_categories(trees, split))
      nodes.categories.push_back(category);
  } else {
    nodes.threshold[node] = trees.thresholds[split];
  }
}

/// Sets the children, splits and depths in `nodes`. Returns the edge that leads to each node.
std::vector<std::size_t> unpack_structure(const TreeEnsemble& trees, std::size_t tree_index,
                                          TreeNodes& nodes) {
  const std::vector<std::int64_t> node_ids = tree::compute_node_ids(trees, tree_index);
  const std::size_t edge_offset = tree::kSplitStride * trees.split_offsets[tree_index];
  // A tree of n splits, including the sentinel, has 2n - 1 nodes.
  const std::size_t n_nodes = 2 * (node_ids.size() / tree::kSplitStride) - 1;
  std::vector<std::size_t> incoming_edges(n_nodes, tree::get_root_edge(trees, tree_index));
  nodes.children_left.assign(n_nodes, kTreeLeaf);
  nodes.children_right.assign(n_nodes, kTreeLeaf);
  nodes.feature.assign(n_nodes, kTreeUndefined);
  nodes.threshold.assign(n_nodes, kTreeUndefined);
  nodes.missing_go_to_left.resize(n_nodes);
  nodes.depth.resize(n_nodes);
  nodes.category_indptr.assign(1, 0);
  for (std::size_t node = 0; node < n_nodes; ++node) {
    if (tree::leads_to_split(trees, incoming_edges[node])) {
      const std::size_t split = tree::get_child_split(trees, incoming_edges[node]);
      for (const std::size_t side : {tree::kLeftEdge, tree::kRightEdge}) {
        const std::size_t edge = tree::kSplitStride * split + side;
        const std::int64_t child = node_ids[edge - edge_offset];
        (side == tree::kLeftEdge ? nodes.children_left : nodes.children_right)[node] = child;
        incoming_edges[child] = edge;
        nodes.depth[child] = nodes.depth[node] + 1;
      }
      unpack_split(trees, split, node, nodes);
    }
    nodes.category_indptr.push_back(static_cast<std::int64_t>(nodes.categories.size()));
  }
  return incoming_edges;
}

/// Sets the sample counts, weights, class fractions and impurities in `nodes`.
void unpack_statistics(const TreeEnsemble& trees, const std::vector<std::size_t>& incoming_edges,
                       TreeNodes& nodes) {
  const std::size_t n_nodes = incoming_edges.size(), k = trees.n_classes();
  base::check_memory_limit(8 * double(n_nodes) * double(k),
                           "the value array of shape (n_nodes, n_classes)",
                           "lower max_depth or max_leaf_nodes");
  nodes.n_node_samples.resize(n_nodes);
  nodes.weighted_n_node_samples.resize(n_nodes);
  nodes.impurity.resize(n_nodes);
  nodes.value.resize(n_nodes * k);
  // Children follow their parent, so this sums the class weights bottom-up.
  for (std::size_t node = n_nodes; node-- > 0;) {
    double* class_weights = &nodes.value[node * k];
    if (nodes.children_left[node] == kTreeLeaf) {
      const std::size_t leaf = tree::get_leaf_index(trees, incoming_edges[node]);
      for (std::int32_t i = trees.leaf_indptr[leaf]; i < trees.leaf_indptr[leaf + 1]; ++i)
        class_weights[trees.leaf_classes[i]] = trees.leaf_class_weights[i];
      nodes.n_node_samples[node] = trees.leaf_sample_counts[leaf];
      continue;
    }
    for (const std::int64_t child : {nodes.children_left[node], nodes.children_right[node]}) {
      for (std::size_t c = 0; c < k; ++c) class_weights[c] += nodes.value[child * k + c];
      nodes.n_node_samples[node] += nodes.n_node_samples[child];
    }
  }
  const tree::AnyCriterion criterion =
      trees.criterion == Criterion::gini ? tree::AnyCriterion(tree::Gini{}) : tree::Entropy{};
  for (std::size_t node = 0; node < n_nodes; ++node) {
    double* value = &nodes.value[node * k];
    const double weight = std::accumulate(value, value + k, 0.0);
    for (std::size_t c = 0; c < k; ++c) value[c] /= weight;
    nodes.weighted_n_node_samples[node] = weight;
    nodes.impurity[node] = tree::compute_weighted_impurity(criterion, value, k, /*weight=*/1);
  }
}

/// See PruningNode::risk.
double compute_node_risk(const TreeNodes& nodes, std::size_t node) {
  return nodes.impurity[node] *
         (nodes.weighted_n_node_samples[node] / nodes.weighted_n_node_samples[0]);
}

/// Scales to a sum of 1, unless all are 0.
void normalize_importances(std::vector<double>& importances) {
  const double sum = std::accumulate(importances.begin(), importances.end(), 0.0);
  for (double& importance : importances) importance /= sum > 0 ? sum : 1;
}

/// Pairs of a feature index and its positive importance.
using SparseImportances = std::vector<std::pair<std::size_t, double>>;

SparseImportances compute_tree_importances(const TreeNodes& nodes, std::size_t n_features) {
  std::vector<double> importances(n_features);
  for (std::size_t node = 0; node < nodes.feature.size(); ++node) {
    if (nodes.children_left[node] == kTreeLeaf) continue;
    importances[nodes.feature[node]] += std::max(
        0.0, compute_node_risk(nodes, node) - compute_node_risk(nodes, nodes.children_left[node]) -
                 compute_node_risk(nodes, nodes.children_right[node]));
  }
  normalize_importances(importances);
  SparseImportances entries;
  for (std::size_t feature = 0; feature < n_features; ++feature) {
    if (importances[feature] > 0) entries.emplace_back(feature, importances[feature]);
  }
  return entries;
}

}  // namespace

TreeNodes TreeEnsemble::get_nodes(std::size_t tree_index) const {
  tree::check_tree_index(*this, tree_index);
  TreeNodes nodes;
  const std::vector<std::size_t> incoming_edges = unpack_structure(*this, tree_index, nodes);
  unpack_statistics(*this, incoming_edges, nodes);
  return nodes;
}

std::vector<double> TreeEnsemble::feature_importances(const Execution& execution) const {
  parallel::Executor executor(execution);
  std::vector<SparseImportances> tree_importances(n_trees());
  const parallel::ChunkSchedule schedule(
      n_trees(), /*iteration_ns=*/100 * double(thresholds.size()) / double(n_trees()),
      /*max_grain=*/1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    tree_importances[task.index] = compute_tree_importances(get_nodes(task.index), n_features);
  });
  std::vector<double> importances(n_features);
  for (const SparseImportances& entries : tree_importances) {
    for (const auto& [feature, importance] : entries) importances[feature] += importance;
  }
  normalize_importances(importances);
  return importances;
}

PruningPath TreeModel::cost_complexity_pruning_path(const Execution& execution) const {
  const TreeNodes nodes = get_nodes();
  std::vector<tree::PruningNode> pruning_nodes;
  pruning_nodes.reserve(nodes.feature.size());
  for (std::size_t node = 0; node < nodes.feature.size(); ++node) {
    pruning_nodes.push_back({std::size_t(std::max<std::int64_t>(nodes.children_left[node], 0)),
                             std::size_t(nodes.children_right[node]),
                             compute_node_risk(nodes, node)});
  }
  parallel::Executor executor(execution);
  return tree::prune_weakest_links(executor, pruning_nodes,
                                   std::numeric_limits<double>::infinity());
}

}  // namespace mlx::classic
