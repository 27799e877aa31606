// The best split of one node on one feature. The method depends on the node, and all methods for
// the best threshold return the same split:
//
//     few distinct ranks   scan_histogram                feature_splitter.cpp
//     few samples          scan_sorted_samples           feature_splitter.cpp
//     many samples         scan_coarse_bins              feature_splitter_binned.cpp
//     categorical          search_subsets                feature_splitter_categorical.cpp
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/tree/association.hpp"
#include "algorithms/tree/criterion.hpp"
#include "algorithms/tree/random_streams.hpp"
#include "algorithms/tree/rank_histogram.hpp"
#include "algorithms/tree/rank_sorter.hpp"
#include "algorithms/tree/split_record.hpp"
#include "base/buffer.hpp"
#include "base/random.hpp"
#include "mlx/classic/tree.hpp"

namespace mlx::classic::tree {

struct SplitParams {
  std::size_t n_classes;
  std::size_t min_samples_leaf;
  double min_weight_leaf;
  SplitStrategy strategy;
};

enum class FeatureStatus : std::uint8_t {
  /// Constant in the node, or an ID that is unique in it. The same holds in its descendants.
  excluded,
  /// Its association with the classes is significant neither in the node nor in the root.
  rejected,
  /// Its splits were evaluated, so it counts toward max_features.
  evaluated,
};

/// How to evaluate a high-cardinality feature: one with so many categories that some subset fits
/// any labels.
struct HighCardinalityOptions {
  /// Whether the feature must pass the association test, and has its gain discounted.
  bool is_tested = true;
  /// Whether no other feature can split the node. The best subset is then used, and unseen
  /// categories follow the majority class, so that they are predicted as without the split.
  bool is_fallback = false;
  ObservationModel observation_model;
  /// The result of FeatureSplitter::estimate_gain_factor for the root.
  double root_gain_factor = 0;
};

/// Holds one thread's buffers. `random` is always the node's stream.
template <class CriterionType>
class FeatureSplitter {
 public:
  FeatureSplitter(const std::vector<RankedFeature>& features, CriterionType criterion,
                  const SplitParams& params)
      : features_(features),
        criterion_(criterion),
        params_(params),
        histogram_(params.n_classes, params.min_samples_leaf),
        association_test_(params.n_classes),
        sum_left_(params.n_classes) {}

  /// Replaces `best` if the feature has a better split.
  FeatureStatus evaluate_feature(const NodeSamples& node, std::size_t feature_index,
                                 base::Random random, SplitRecord& best);

  /// As evaluate_feature, but the gain is discounted to the one expected on new samples.
  FeatureStatus evaluate_high_cardinality_feature(const NodeSamples& node,
                                                  std::size_t feature_index,
                                                  const HighCardinalityOptions& options,
                                                  base::Random random, SplitRecord& best);

  /// AssociationTest::estimate_gain_factor, or 0 if the feature is constant in the node.
  double estimate_gain_factor(const NodeSamples& node, std::size_t feature_index,
                              const ObservationModel& observation_model);

 private:
  using Statistics = SplitStatistics<CriterionType>;

  /// The state of the search on one feature in one node.
  struct SplitSearch {
    const NodeSamples& node;
    const RankedFeature& feature;
    /// The rank of each sample. Unset if the histogram was counted directly from `feature`.
    const std::uint32_t* ranks;
    RankRange range;
    const Statistics initial_statistics;
    SplitRecord& best;
    bool has_improved = false;
    /// See HighCardinalityOptions.
    bool is_fallback = false;

    bool has_missing() const { return range.high == feature.missing_rank(); }
  };

  class SubsetSearch;

  static base::Random make_feature_stream(base::Random random, std::size_t feature_index) {
    return random.make_substream(kFirstFeatureStream + feature_index);
  }

  SplitSearch start_search(const NodeSamples& node, const RankedFeature& feature, RankRange range,
                           SplitRecord& best) {
    const Statistics statistics(criterion_, node.sum_total, sum_left_.data(), params_.n_classes,
                                node.weight, node.samples.size());
    return {node, feature, ranks_.data(), range, statistics, best};
  }

  bool satisfies_leaf_limits(const SplitSearch& search, const Statistics& statistics,
                             std::size_t n_left) const {
    return std::min(n_left, search.node.samples.size() - n_left) >= params_.min_samples_leaf &&
           std::min(statistics.left_weight(), statistics.right_weight()) >= params_.min_weight_leaf;
  }

  /// A `sign` of -1 moves the bin back to the right child.
  void move_bin_left(Statistics& statistics, const HistogramBin& bin, double sign = 1) const {
    for (std::size_t c = 0; c < params_.n_classes; ++c)
      statistics.move_left(c, sign * bin.class_weights[c]);
  }

  /// The number of bins for scan_coarse_bins, or 0 if it does not apply or sorting is faster.
  std::size_t choose_coarse_bin_count(const SplitSearch& search) const {
    // A bin has 8 + 4 * n_classes samples or more on average, and the histogram at most 4096 sums.
    const std::size_t n_bins = std::min(search.node.samples.size() / (8 + 4 * params_.n_classes),
                                        4096 / params_.n_classes);
    return n_bins < 32 || search.has_missing() ? 0 : n_bins;
  }

  bool update_best_proxy(SplitSearch& search, const Statistics& statistics,
                         std::size_t n_left) const;
  void update_best_threshold(SplitSearch& search, Statistics statistics, std::size_t n_left,
                             std::uint32_t left_rank, std::uint32_t right_rank,
                             bool missing_go_to_left) const;

  void scan_sorted_samples(SplitSearch& search);
  void scan_histogram(SplitSearch& search);
  void evaluate_random_threshold(SplitSearch& search, base::Random random);
  void scan_coarse_bins(SplitSearch& search, std::size_t max_bins);
  void mark_candidate_bins(const SplitSearch& search);
  void search_subsets(SplitSearch& search, base::Random random);
  RankRange count_categories(const NodeSamples& node, const RankedFeature& feature);

  const std::vector<RankedFeature>& features_;
  const CriterionType criterion_;
  const SplitParams params_;
  RankSorter sorter_;
  RankHistogram histogram_;
  AssociationTest association_test_;
  base::Buffer<std::int64_t> sum_left_;
  base::Buffer<std::uint32_t> ranks_;
  // For scan_coarse_bins.
  base::Buffer<double> bin_upper_bounds_;
  base::Buffer<std::uint8_t> is_candidate_bin_;
  base::Buffer<std::uint32_t> candidate_buffer_;
};

/// Returns whether the split with `n_left` samples on the left is valid and the best so far. If so,
/// the caller must store its ranks or categories in search.best.
template <class CriterionType>
bool FeatureSplitter<CriterionType>::update_best_proxy(SplitSearch& search,
                                                       const Statistics& statistics,
                                                       std::size_t n_left) const {
  if (!satisfies_leaf_limits(search, statistics, n_left)) return false;
  const double proxy_improvement = statistics.compute_proxy_improvement();
  if (proxy_improvement <= search.best.proxy_improvement) return false;
  search.best.proxy_improvement = proxy_improvement;
  search.best.left_categories.clear();
  search.best.threshold.reset();
  search.has_improved = true;
  return true;
}

/// `statistics` is passed by value, so that the caller's copy can stay in registers.
template <class CriterionType>
void FeatureSplitter<CriterionType>::update_best_threshold(
    SplitSearch& search, Statistics statistics, std::size_t n_left, std::uint32_t left_rank,
    std::uint32_t right_rank, bool missing_go_to_left) const {
  if (!update_best_proxy(search, statistics, n_left)) return;
  search.best.left_rank = left_rank;
  search.best.right_rank = right_rank;
  search.best.missing_go_to_left = search.has_missing()
                                       ? missing_go_to_left
                                       : statistics.left_weight() > statistics.right_weight();
}

}  // namespace mlx::classic::tree
