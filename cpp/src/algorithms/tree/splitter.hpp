// The best split of one node over max_features random features.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "algorithms/tree/criterion.hpp"
#include "algorithms/tree/feature_sampler.hpp"
#include "algorithms/tree/feature_splitter.hpp"
#include "algorithms/tree/training_set.hpp"
#include "base/random.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

/// The state of one tree's fit, common to the builders and splitters of all its subtrees.
struct TreeState {
  const TrainingSet& training_set;
  /// Each node owns a contiguous range. The weights are integers, so their sums are exact.
  base::Buffer<Sample> samples;
  /// The sum of the integer weights.
  double total_weight = 0;
  /// The factor from the integer weights to the original ones.
  double weight_scale = 1;
  AnyCriterion criterion{};  // NOLINT(readability-redundant-member-init)
  /// See ObservationModel::unit_weights.
  std::vector<double> unit_weights{};  // NOLINT(readability-redundant-member-init)
  /// HighCardinalityOptions::root_gain_factor of each feature. Set when the root is split.
  std::vector<double> root_gain_factors{};  // NOLINT(readability-redundant-member-init)
};

/// What a node inherits from its ancestors.
struct NodeContext {
  std::uint32_t depth;
  /// Each node has a separate stream, so the order of growth does not affect the result.
  base::Random random;
  /// The features with FeatureStatus::excluded in the node or in an ancestor.
  FeatureSet excluded_features;
  /// The high-cardinality features on which its ancestors split.
  std::vector<std::size_t> ancestor_features;

  bool has_ancestor_feature(std::size_t feature) const {
    return std::find(ancestor_features.begin(), ancestor_features.end(), feature) !=
           ancestor_features.end();
  }
};

class Splitter {
 public:
  /// Sample::row indexes `features`, which are those of the training set or a compact copy.
  Splitter(parallel::Executor& executor, TreeState& state,
           const std::vector<RankedFeature>& features);

  /// Stores the best split in `best`, which must be default-constructed and stays so if there is
  /// no valid split. Extends context.excluded_features.
  void split_node(const NodeSamples& node, NodeContext& context, SplitRecord& best);

 private:
  using AnyFeatureSplitter = std::variant<FeatureSplitter<Gini>, FeatureSplitter<Entropy>>;

  static AnyFeatureSplitter make_feature_splitter(const TreeState& state,
                                                  const std::vector<RankedFeature>& features);

  FeatureStatus evaluate_feature(AnyFeatureSplitter& any_splitter, const NodeSamples& node,
                                 std::size_t feature, base::Random random, SplitRecord& best) const;
  void evaluate_features_in_parallel(const NodeSamples& node,
                                     const std::vector<std::size_t>& features, base::Random random,
                                     SplitRecord& best);
  void evaluate_fallback_features(const NodeSamples& node, const NodeContext& context,
                                  SplitRecord& best);
  void estimate_root_gain_factors(const NodeSamples& root);
  HighCardinalityOptions make_high_cardinality_options(std::size_t feature) const;
  void check_cancellation_periodically(std::size_t n_samples_read);

  parallel::Executor& executor_;
  TreeState& state_;
  const TrainingSet& training_set_;
  FeatureSampler feature_sampler_;
  AnyFeatureSplitter feature_splitter_;
  parallel::PerWorker<AnyFeatureSplitter> worker_splitters_;
  /// The status of each feature of the last draw.
  std::vector<FeatureStatus> statuses_;
  std::size_t n_samples_since_check_ = 0;
};

}  // namespace mlx::classic::tree
