// Random forests (Breiman 2001): the mean class probabilities of many trees, each grown on a
// bootstrap sample, with a random subset of the features in each node. Splits are exact: tree.hpp
// states their objective and the tie rules.
//
// Cost: O(n_estimators * n_samples * max_features * depth).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/tree.hpp"

namespace mlx::classic {

/// The parameters of fit_forest. The inherited ones apply to each tree.
struct ForestOptions : TreeOptions {
  /// The number of trees.
  std::int64_t n_estimators = 100;
  /// Whether each tree draws its samples with replacement, in proportion to their weights.
  /// Otherwise each tree gets all samples, with their weights.
  bool bootstrap = true;
  /// The number of draws per tree. If unset, the number of samples of positive weight. A fraction
  /// is relative to that number, or to the total weight if that is greater, and may exceed 1.
  std::optional<CountOrFraction> max_samples;
  /// Whether to compute ForestModel::oob_decision_function and ForestModel::oob_score.
  bool oob_score = false;
  /// Whether to compute ForestModel::oob_importances.
  bool oob_importance = false;
};

/// A fitted random forest.
struct ForestModel : TreeEnsemble {
  /// Each training sample's class probabilities from the trees that did not draw it, or zeros if
  /// all trees did. Of shape (n_samples, n_classes), or empty without ForestOptions::oob_score.
  Matrix oob_decision_function;
  /// The weighted accuracy of `oob_decision_function`, over its nonzero rows.
  double oob_score = 0;
  /// The mean accuracy that a tree loses on its out-of-bag samples when a feature is permuted among
  /// them. Of shape (n_features,), or empty without ForestOptions::oob_importance.
  std::vector<double> oob_importances;

  /// The number of training samples.
  std::int64_t n_samples = 0;
  /// The size of each bootstrap sample, or 0 without a bootstrap.
  std::int64_t n_draws = 0;
  /// A hash of the training data, with which resume_forest detects different data.
  std::int64_t data_fingerprint = 0;
  /// The number of leading trees that were fitted to other data, before resume_forest or join.
  std::int64_t n_inherited_trees = 0;
  /// The seed of each tree and of its bootstrap sample, of shape (n_trees,).
  std::vector<std::int64_t> seeds;
  /// The bootstrap's relative probabilities, of shape (n_samples,), or empty if they are uniform.
  std::vector<double> sampling_weights;

  /// @param tree_index Less than n_trees().
  /// @return A copy of that tree.
  /// @throws InvalidArgument if `tree_index` is out of range.
  TreeModel get_tree(std::size_t tree_index) const;

  /// @param tree_index In [n_inherited_trees, n_trees()).
  /// @return The indices of the samples that the tree was grown on, ascending and with repetitions.
  /// @throws InvalidArgument if `tree_index` is out of range.
  /// @throws InsufficientMemory if the result does not fit in memory.
  std::vector<std::int64_t> get_sample_indices(std::size_t tree_index) const;

  /// The model's type in an archive.
  static constexpr const char* kind = "ensemble.RandomForestClassifier";
  /// @throws InvalidArgument unless the fields encode a valid forest.
  void validate() const;
  /// Calls visit(name in the archive, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    TreeEnsemble::fields(self, visit);
    // The saved names are part of the file format, so some differ from the members' names.
    visit("oob_probabilities", self.oob_decision_function);
    visit("oob_score", self.oob_score);
    visit("oob_importances", self.oob_importances);
    visit("n_samples", self.n_samples);
    visit("n_draws", self.n_draws);
    visit("fingerprint", self.data_fingerprint);
    visit("n_inherited", self.n_inherited_trees);
    visit("seeds", self.seeds);
    visit("draw_weights", self.sampling_weights);
  }
};

/// Fits a random forest.
/// @param x Dense, of shape (n_samples, n_features), with n_samples < 2^31 and n_features < 2^29.
/// @param y Class indices from 0, of shape (n_samples,).
/// @param options See ForestOptions.
/// @param sample_weight Of shape (n_samples,), or empty for all 1.
/// @param execution Threads, cancellation and progress.
/// @return The forest, which does not depend on the thread count.
/// @throws InvalidArgument for an invalid option, shape, label, weight or category, or infinity.
/// @throws InsufficientMemory if options.n_estimators trees cannot fit in memory.
ForestModel fit_forest(const MatrixView& x, Span<std::int32_t> y, const ForestOptions& options = {},
                       Span<double> sample_weight = {}, const Execution& execution = {});

/// Warm start: adds trees up to options.n_estimators. The other parameters are as in fit_forest.
/// @param model A fitted forest with the same features, classes and criterion. Its training data
///   may differ, unless `options` requests an out-of-bag estimate. A default-constructed model
///   starts from scratch.
/// @return The trees of `model`, followed by the new ones.
/// @throws InvalidArgument as fit_forest does, or if `model` does not match or has too many trees.
/// @throws InsufficientMemory as fit_forest does.
ForestModel resume_forest(const ForestModel& model, const MatrixView& x, Span<std::int32_t> y,
                          const ForestOptions& options, Span<double> sample_weight = {},
                          const Execution& execution = {});

/// Combines the forests of a distributed fit. See chunks.hpp.
/// @param forests At least one, all with the same features and classes.
/// @return A forest of all their trees, with the tie_break_order of the first.
/// @throws InvalidArgument if `forests` is empty, or if one is invalid or does not match the first.
ForestModel join(const std::vector<const ForestModel*>& forests);

}  // namespace mlx::classic
