// Checks a loaded model, so that prediction on it terminates and stays within its arrays.
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "algorithms/tree/packed_trees.hpp"
#include "base/checks.hpp"
#include "mlx/classic/forest.hpp"

namespace mlx::classic {
namespace {

template <class T>
void check_offsets(const char* name, const std::vector<T>& offsets, std::size_t total) {
  const bool is_increasing =
      std::adjacent_find(offsets.begin(), offsets.end(), std::greater_equal<>()) == offsets.end();
  base::check_argument(offsets.size() > 1 && offsets[0] == 0 && is_increasing &&
                           offsets.back() == static_cast<std::int64_t>(total),
                       name, " must increase strictly from 0 to ", total);
}

void check_positive_weights(const char* name, const std::vector<double>& weights) {
  for (const double weight : weights)
    base::check_argument(weight > 0 && std::isfinite(weight), name,
                         " must be positive and finite, got ", weight);
}

void check_split_condition(const TreeEnsemble& trees, std::size_t split) {
  const tree::SplitCondition condition = tree::get_condition(trees, split);
  base::check_argument(condition.bits >= 0 && condition.feature() < std::size_t(trees.n_features),
                       "the feature of split ", split,
                       " must be less than n_features = ", trees.n_features, ", got ",
                       condition.feature());
  const double threshold = trees.thresholds[split];
  base::check_argument(!std::isnan(threshold), "the threshold of split ", split,
                       " must be a number, got NaN");
  if (!condition.is_categorical()) return;
  const double offset = threshold, size = double(trees.categories.size());
  base::check_argument(offset >= 0 && offset < size && trees.categories[std::size_t(offset)] >= 0 &&
                           offset + trees.categories[std::size_t(offset)] < size,
                       "the categories of split ", split, " must be within an array of size ", size,
                       ", got a list at offset ", offset, " that is not");
}

/// Every split but the sentinel must be the child of exactly one earlier split.
void check_tree_structure(const TreeEnsemble& trees, std::size_t tree_index) {
  const std::int64_t begin = trees.split_offsets[tree_index],
                     end = trees.split_offsets[tree_index + 1];
  const std::int32_t* sentinel = &trees.packed_splits[tree::kSplitStride * begin];
  base::check_argument(sentinel[0] == 0 && sentinel[tree::kLeftEdge] == sentinel[tree::kRightEdge],
                       "the first split of tree ", tree_index, " must be (0, root, root), got (",
                       sentinel[0], ", ", sentinel[1], ", ", sentinel[2], ")");
  std::vector<char> has_parent(end - begin);
  for (std::int64_t split = begin; split < end; ++split) {
    base::check_argument(split == begin || has_parent[split - begin] != 0, "split ", split,
                         " must have a parent, got none");
    check_split_condition(trees, split);
    // The sentinel's two edges are equal, so only its left edge counts as the root's parent.
    const std::size_t last_side = split == begin ? tree::kLeftEdge : tree::kRightEdge;
    for (std::size_t side = tree::kLeftEdge; side <= last_side; ++side) {
      const std::int64_t child = trees.packed_splits[tree::kSplitStride * split + side];
      const bool is_valid = child < 0
                                ? ~child >= trees.leaf_offsets[tree_index] &&
                                      ~child < trees.leaf_offsets[tree_index + 1]
                                : child > 0 && split + child < end &&
                                      std::exchange(has_parent[split + child - begin], 1) == 0;
      base::check_argument(is_valid, "a child of split ", split,
                           " must be a leaf of its tree or a later split without a parent, got ",
                           child);
    }
  }
}

}  // namespace

void TreeEnsemble::validate() const {
  base::check_argument(criterion <= Criterion::entropy,
                       "criterion must be a Criterion enumerator, got ",
                       static_cast<int>(criterion));
  base::check_argument(node_order <= NodeOrder::best_first,
                       "node_order must be a NodeOrder enumerator, got ",
                       static_cast<int>(node_order));
  // SplitCondition packs a feature index and two flag bits into an int32.
  base::check_argument(n_features > 0 && n_features <= INT32_MAX / 4,
                       "n_features must be in [1, 2^29), got ", n_features);
  base::check_indices("tie_break_order", tie_break_order, n_classes());
  std::vector<char> is_listed(n_classes());
  for (const std::int32_t class_index : tie_break_order)
    base::check_argument(std::exchange(is_listed[class_index], 1) == 0,
                         "tie_break_order must be a permutation, got ", class_index, " twice");

  const std::size_t n_splits = thresholds.size(), n_leaves = leaf_sample_counts.size();
  base::check_size("packed_splits", packed_splits.size(), tree::kSplitStride * n_splits);
  base::check_size("leaf_offsets", leaf_offsets.size(), split_offsets.size());
  base::check_size("leaf_weights", leaf_weights.size(), n_leaves);
  base::check_size("leaf_indptr", leaf_indptr.size(), n_leaves + 1);
  base::check_size("leaf_class_weights", leaf_class_weights.size(), leaf_classes.size());
  check_offsets("split_offsets", split_offsets, n_splits);
  check_offsets("leaf_offsets", leaf_offsets, n_leaves);
  check_offsets("leaf_indptr", leaf_indptr, leaf_classes.size());
  base::check_indices("missing_value_features", missing_value_features, n_features);
  base::check_indices("leaf_classes", leaf_classes, n_classes());
  check_positive_weights("leaf_weights", leaf_weights);
  check_positive_weights("leaf_class_weights", leaf_class_weights);
  for (std::size_t i = 0; i < n_trees(); ++i) check_tree_structure(*this, i);
}

void ForestModel::validate() const {
  TreeEnsemble::validate();
  base::check_size("seeds", seeds.size(), n_trees());
  base::check_argument(n_samples > 0 && n_samples <= INT32_MAX,
                       "n_samples must be in [1, 2^31), got ", n_samples);
  base::check_argument(n_draws >= 0 && n_draws <= INT32_MAX, "n_draws must be in [0, 2^31), got ",
                       n_draws);
}

}  // namespace mlx::classic
