// Classification trees (CART; Breiman, Friedman, Olshen and Stone 1984).
//
// Objective: each node takes the split that minimizes
//     weight(left) * impurity(left) + weight(right) * impurity(right)
// over all thresholds of the features that it evaluates.
//
// Missing values: NaN goes to the child that was better in training or, if the node had no NaN, to
// the child of greater weight.
//
// Categorical features are split by subsets. The subset is optimal with up to 10 categories in the
// node, or with two classes and no minimum leaf size. Otherwise it is the best prefix of the
// categories sorted by each class's fraction. A feature with more than 10 categories is evaluated
// only if its association with the classes is significant, and its gain is discounted to the one
// expected on new samples, so that an ID does not win by chance.
//
// Cost: O(n_samples * n_features * depth).
//
// Ties: among equal splits, the first feature in a random order wins, then the lowest threshold.
// Among equally probable classes, the one of greater training weight wins, then the one seen first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/class_balancing.hpp"
#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// The impurity of a node with class fractions p.
enum class Criterion : std::uint8_t {
  gini,     ///< 1 - sum(p^2).
  entropy,  ///< -sum(p * log2(p)).
};

/// The splits that a node evaluates for each feature.
enum class SplitStrategy : std::uint8_t {
  best,    ///< All splits.
  random,  ///< One random split.
};

/// The order in which a tree's nodes are indexed.
enum class NodeOrder : std::uint8_t {
  depth_first,  ///< Preorder.
  best_first,   ///< The order in which best-first growth created them.
};

/// An absolute count, or a fraction of a total.
struct CountOrFraction {
  /// Converts from an absolute count.
  CountOrFraction(std::int64_t absolute_count) : count(absolute_count) {}
  /// Returns the fraction `value` of the total.
  static CountOrFraction from_fraction(double value) {
    CountOrFraction result(0);
    result.fraction = value;
    return result;
  }

  std::int64_t count;              ///< Ignored if `fraction` is set.
  std::optional<double> fraction;  ///< Greater than 0.
};

/// The parameters of fit_tree.
struct TreeOptions {
  /// The impurity measure.
  Criterion criterion = Criterion::gini;
  /// Whether to evaluate all splits of a feature, or one random split.
  SplitStrategy splitter = SplitStrategy::best;
  /// The maximum number of splits from the root to a leaf. Unlimited if unset.
  std::optional<std::int64_t> max_depth;
  /// The minimum number of samples in a node that is split, regardless of their weights.
  CountOrFraction min_samples_split = 2;
  /// The minimum number of samples in a leaf, regardless of their weights.
  CountOrFraction min_samples_leaf = 1;
  /// The minimum fraction of the total weight in a leaf, in [0, 0.5].
  double min_weight_fraction_leaf = 0;
  /// The number of features that each node evaluates, not counting those that are constant in it.
  /// If unset, n_features for a tree and sqrt(n_features) for a forest.
  std::optional<CountOrFraction> max_features;
  /// The maximum number of leaves. If set, the tree is grown best-first.
  std::optional<std::int64_t> max_leaf_nodes;
  /// The minimum decrease in the whole tree's impurity that a split must achieve.
  double min_impurity_decrease = 0;
  /// Prunes each subtree that decreases the impurity by at most this much per additional leaf.
  double ccp_alpha = 0;
  /// Multipliers of the sample weights, of shape (n_classes,), or empty for all 1.
  std::vector<double> class_weight;
  /// Applied in addition to `class_weight`.
  ClassBalancing class_balancing = ClassBalancing::none;
  /// The indices of the features whose values are category codes: integers from 0.
  std::vector<std::int64_t> categorical_features;
  /// Seeds the feature order, the random splits and a forest's bootstrap samples.
  std::uint64_t seed = 0;
};

/// One tree as the arrays of scikit-learn's `tree_`, of shape (n_nodes,) unless noted.
struct TreeNodes {
  /// The indices of the children, or -1 at a leaf.
  std::vector<std::int64_t> children_left, children_right;
  /// The feature of the split, or -2 at a leaf.
  std::vector<std::int64_t> feature;
  /// A sample goes left if x[feature] <= threshold. -2 at a leaf, and NaN at a categorical split.
  std::vector<double> threshold;
  /// The offset of each node in `categories`, of shape (n_nodes + 1,).
  std::vector<std::int64_t> category_indptr;
  /// The categories that go left at the categorical splits, concatenated.
  std::vector<std::int64_t> categories;
  /// 1 if a missing value goes to the left child.
  std::vector<std::int32_t> missing_go_to_left;
  /// The number of training samples.
  std::vector<std::int64_t> n_node_samples;
  /// 0 at the root.
  std::vector<std::int64_t> depth;
  /// The total weight of the training samples.
  std::vector<double> weighted_n_node_samples;
  /// The value of the criterion.
  std::vector<double> impurity;
  /// The weighted class fractions, of shape (n_nodes, n_classes).
  std::vector<double> value;
};

/// The steps of minimal cost-complexity pruning.
struct PruningPath {
  std::vector<double> ccp_alphas;  ///< 0, then the ccp_alpha at which each subtree is pruned.
  std::vector<double> impurities;  ///< The total impurity of the leaves after each step.
};

/// The structure of a CSR indicator matrix of shape (n_samples, n_nodes).
struct DecisionPaths {
  std::vector<std::int64_t> indptr;   ///< Offsets into `indices`, of shape (n_samples + 1,).
  std::vector<std::int64_t> indices;  ///< The nodes on each sample's paths, from root to leaf.
};

/// One or more trees, packed for prediction. cpp/src/algorithms/tree/packed_trees.hpp specifies the
/// encoding, and get_nodes decodes it.
///
/// The methods that take `x`, of shape (n_samples, n_features), throw InvalidArgument if it is
/// sparse, has another shape or contains infinity. `execution` sets their threads and cancellation.
struct TreeEnsemble {
  /// The impurity measure of the fit.
  Criterion criterion = Criterion::gini;
  /// The number of features in training.
  std::int64_t n_features = 0;
  /// TreeOptions::max_features as a count.
  std::int64_t max_features = 0;
  /// The order of the node indices.
  NodeOrder node_order = NodeOrder::depth_first;
  /// The classes in the order in which they win ties, of shape (n_classes,).
  std::vector<std::int32_t> tie_break_order;
  /// The features that had missing values in training, ascending.
  std::vector<std::int64_t> missing_value_features;
  /// The index of each tree's first split and first leaf, of shape (n_trees + 1,).
  std::vector<std::int64_t> split_offsets{0}, leaf_offsets{0};
  /// Of shape (n_splits,). For a categorical split, its offset in `categories`.
  std::vector<double> thresholds;
  /// The condition, left child and right child of each split, of shape (n_splits, 3).
  std::vector<std::int32_t> packed_splits;
  /// For each categorical split, a count followed by the categories that go left.
  std::vector<std::int32_t> categories;
  /// The number of training samples in each leaf, of shape (n_leaves,).
  std::vector<std::int32_t> leaf_sample_counts;
  /// The total weight of each leaf, of shape (n_leaves,).
  std::vector<double> leaf_weights;
  /// With `leaf_class_weights`, a CSR matrix of shape (n_leaves, n_classes).
  std::vector<std::int32_t> leaf_indptr{0}, leaf_classes;
  /// The weight of each class that occurs in a leaf.
  std::vector<double> leaf_class_weights;

  /// The number of trees.
  std::size_t n_trees() const { return split_offsets.size() - 1; }
  /// The number of classes.
  std::size_t n_classes() const { return tie_break_order.size(); }

  /// @return The most probable class of each row of `x`, of shape (n_samples,).
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// @return The leaves' class fractions, averaged over the trees, in float64 and of shape
  ///   (n_samples, n_classes). The winner of a tie is raised by one ulp if argmax would miss it.
  Matrix predict_proba(const MatrixView& x, const Execution& execution = {}) const;

  /// @return The node index of each row's leaf in each tree, of shape (n_samples, n_trees).
  /// @throws InsufficientMemory if the result does not fit in memory.
  std::vector<std::int64_t> apply(const MatrixView& x, const Execution& execution = {}) const;

  /// @return The nodes that each row of `x` visits. Node indices continue from tree to tree.
  /// @throws InsufficientMemory if the result does not fit in memory.
  DecisionPaths decision_path(const MatrixView& x, const Execution& execution = {}) const;

  /// @return The normalized mean decrease in impurity, of shape (n_features,).
  /// @throws InsufficientMemory as get_nodes does.
  std::vector<double> feature_importances(const Execution& execution = {}) const;

  /// @param tree_index Less than n_trees().
  /// @return The node arrays of that tree.
  /// @throws InvalidArgument if `tree_index` is out of range.
  /// @throws InsufficientMemory if TreeNodes::value does not fit in memory.
  TreeNodes get_nodes(std::size_t tree_index = 0) const;

  /// @throws InvalidArgument unless the fields encode valid trees.
  void validate() const;
  /// Calls visit(name in the archive, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    // The saved names are part of the file format, so some differ from the members' names.
    visit("criterion", self.criterion);
    visit("n_features", self.n_features);
    visit("max_features", self.max_features);
    visit("best_first", self.node_order);
    visit("precedence", self.tie_break_order);
    visit("gappy", self.missing_value_features);
    visit("first_splits", self.split_offsets);
    visit("first_leaves", self.leaf_offsets);
    visit("thresholds", self.thresholds);
    visit("links", self.packed_splits);
    visit("categories", self.categories);
    visit("leaf_rows", self.leaf_sample_counts);
    visit("leaf_starts", self.leaf_indptr);
    visit("leaf_weights", self.leaf_weights);
    visit("vote_classes", self.leaf_classes);
    visit("vote_weights", self.leaf_class_weights);
  }
};

/// A fitted decision tree: an ensemble of one.
struct TreeModel : TreeEnsemble {
  /// @param execution Cancellation.
  /// @return The steps that prune this tree down to its root.
  /// @throws InsufficientMemory as get_nodes does.
  PruningPath cost_complexity_pruning_path(const Execution& execution = {}) const;

  /// The model's type in an archive.
  static constexpr const char* kind = "tree.DecisionTreeClassifier";
};

/// Fits a decision tree.
/// @param x Dense, of shape (n_samples, n_features), with n_samples < 2^31 and n_features < 2^29.
/// @param y Class indices from 0, of shape (n_samples,).
/// @param options See TreeOptions.
/// @param sample_weight Of shape (n_samples,), or empty for all 1.
/// @param execution Threads and cancellation.
/// @return The tree, which does not depend on the thread count.
/// @throws InvalidArgument for an invalid option, shape, label, weight or category, or infinity.
TreeModel fit_tree(const MatrixView& x, Span<std::int32_t> y, const TreeOptions& options = {},
                   Span<double> sample_weight = {}, const Execution& execution = {});

}  // namespace mlx::classic
