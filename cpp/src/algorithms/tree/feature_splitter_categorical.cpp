// The splits of a categorical feature into two subsets. Missing values form one more category.
#include <algorithm>
#include <numeric>
#include <utility>

#include "algorithms/tree/feature_splitter.hpp"
#include "base/tie_breaking.hpp"
#include "simd/types.hpp"

namespace mlx::classic::tree {

/// Moves the node's categories, which are the bins of the splitter's histogram, between the
/// children, and tracks the best subset.
template <class CriterionType>
class FeatureSplitter<CriterionType>::SubsetSearch {
 public:
  SubsetSearch(const FeatureSplitter& splitter, SplitSearch& search)
      : splitter_(splitter),
        categories_(splitter.histogram_.bins()),
        search_(search),
        statistics_(search.initial_statistics.start_scan()),
        left_mask_(categories_.size()) {}

  void evaluate_random_subset(base::Random random) {
    // One category is forced into each child, so that neither is empty.
    const std::size_t n_categories = categories_.size();
    const std::size_t forced_left = random.uniform_index(n_categories);
    const std::size_t forced_right =
        (forced_left + 1 + random.uniform_index(n_categories - 1)) % n_categories;
    for (std::size_t i = 0; i < n_categories; ++i) {
      if (i == forced_left || (i != forced_right && random.uniform_index(2) == 1))
        toggle_category(i);
    }
    if (evaluate_subset()) best_left_mask_ = left_mask_;
  }

  /// In Gray code order, so that each subset differs from the previous one by one category.
  void evaluate_all_subsets() {
    // The last category stays in the right child, since a subset and its complement are one split.
    for (unsigned step = 1; step < 1U << (categories_.size() - 1); ++step) {
      toggle_category(__builtin_ctz(step));
      if (evaluate_subset()) best_left_mask_ = left_mask_;
    }
  }

  /// Evaluates the prefixes of the categories sorted by their fraction of class `label`. With two
  /// classes, one of them is the best subset (Breiman et al. 1984).
  void evaluate_sorted_prefixes(std::size_t label) {
    const std::size_t n_categories = categories_.size(), n_classes = splitter_.params_.n_classes;
    std::vector<std::pair<double, std::size_t>> order(n_categories);
    for (std::size_t i = 0; i < n_categories; ++i) {
      const double* weights = categories_[i].class_weights;
      order[i] = {weights[label] / std::accumulate(weights, weights + n_classes, 0.0), i};
    }
    std::sort(order.begin(), order.end());
    statistics_ = search_.initial_statistics.start_scan();
    left_mask_.assign(n_categories, 0);
    n_left_ = 0;
    std::size_t best_length = 0;
    for (std::size_t i = 0; i + 1 < n_categories; ++i) {
      toggle_category(order[i].second);
      if (evaluate_subset()) best_length = i + 1;
    }
    if (best_length > 0) best_left_mask_.assign(n_categories, 0);
    for (std::size_t i = 0; i < best_length; ++i) best_left_mask_[order[i].second] = 1;
  }

  /// Prediction sends missing values and unseen categories right, so the children are swapped if
  /// those belong on the left.
  void store_best_subset() const {
    if (best_left_mask_.empty()) return;
    const bool swaps_children =
        search_.has_missing() ? best_left_mask_.back() != 0 : should_unseen_go_left();
    search_.best.missing_go_to_left = false;
    for (std::size_t i = 0; i < categories_.size(); ++i) {
      if ((best_left_mask_[i] != 0) != swaps_children)
        search_.best.left_categories.push_back(categories_[i].rank);
    }
  }

 private:
  /// Unseen categories follow the greater weight: in a fallback, that of the majority class.
  bool should_unseen_go_left() const {
    if (!search_.is_fallback) return best_has_more_weight_left_;
    const double* sum_total = search_.node.sum_total;
    const std::size_t majority = base::find_argmax(sum_total, splitter_.params_.n_classes);
    double left_weight = 0;
    for (std::size_t i = 0; i < categories_.size(); ++i)
      left_weight += best_left_mask_[i] != 0 ? categories_[i].class_weights[majority] : 0;
    return 2 * left_weight > sum_total[majority];
  }

  void toggle_category(std::size_t i) {
    const bool was_left = left_mask_[i] != 0;
    splitter_.move_bin_left(statistics_, categories_[i], /*sign=*/was_left ? -1 : 1);
    n_left_ = was_left ? n_left_ - categories_[i].n_samples : n_left_ + categories_[i].n_samples;
    left_mask_[i] = was_left ? 0 : 1;
  }

  /// Returns whether left_mask_ is the best split so far.
  bool evaluate_subset() {
    if (!statistics_.may_exceed(search_.best.proxy_improvement) ||
        !splitter_.update_best_proxy(search_, statistics_, n_left_))
      return false;
    best_has_more_weight_left_ = statistics_.left_weight() > statistics_.right_weight();
    return true;
  }

  const FeatureSplitter& splitter_;
  const std::vector<HistogramBin>& categories_;
  SplitSearch& search_;
  Statistics statistics_;
  std::vector<char> left_mask_, best_left_mask_;
  std::size_t n_left_ = 0;
  bool best_has_more_weight_left_ = false;
};

template <class CriterionType>
void FeatureSplitter<CriterionType>::search_subsets(SplitSearch& search, base::Random random) {
  std::vector<std::size_t> present_labels;
  for (std::size_t label = 0; label < params_.n_classes; ++label) {
    if (search.node.sum_total[label] > 0) present_labels.push_back(label);
  }
  const bool is_binary = present_labels.size() == 2;
  const bool is_prefix_optimal =
      is_binary && params_.min_samples_leaf == 1 && params_.min_weight_leaf == 0;
  const std::size_t n_categories = histogram_.bins().size() - (search.has_missing() ? 1 : 0);
  SubsetSearch subset_search(*this, search);
  if (params_.strategy == SplitStrategy::random && !search.is_fallback) {
    subset_search.evaluate_random_subset(random);
  } else if (!is_prefix_optimal && n_categories <= kMaxLowCardinality) {
    subset_search.evaluate_all_subsets();
  } else {
    // The second of two labels would sort the categories in reverse, and give the same splits.
    if (is_binary) present_labels.pop_back();
    for (const std::size_t label : present_labels) subset_search.evaluate_sorted_prefixes(label);
  }
  subset_search.store_best_subset();
}

/// Sets ranks_ and histogram_, and returns the range of the ranks.
template <class CriterionType>
RankRange FeatureSplitter<CriterionType>::count_categories(const NodeSamples& node,
                                                           const RankedFeature& feature) {
  const std::size_t n_samples = node.samples.size();
  std::uint32_t* ranks = base::ensure_capacity(ranks_, n_samples + simd::kMaxLanes);
  const RankRange range = feature.gather_ranks(node.samples, ranks);
  if (range.size() == 1 || histogram_.is_counting_faster(range, n_samples)) {
    histogram_.count_ranks(node.samples, ranks, range);
  } else {
    histogram_.count_sorted_ranks(node.samples, sorter_.sort_ranks(ranks, n_samples, range), range);
  }
  return range;
}

template <class CriterionType>
double FeatureSplitter<CriterionType>::estimate_gain_factor(
    const NodeSamples& node, std::size_t feature_index, const ObservationModel& observation_model) {
  if (count_categories(node, features_[feature_index]).size() == 1) return 0;
  return association_test_.estimate_gain_factor(node, ranks_.data(), histogram_.bins(),
                                                observation_model);
}

template <class CriterionType>
FeatureStatus FeatureSplitter<CriterionType>::evaluate_high_cardinality_feature(
    const NodeSamples& node, std::size_t feature_index, const HighCardinalityOptions& options,
    base::Random random, SplitRecord& best) {
  const RankedFeature& feature = features_[feature_index];
  const RankRange range = count_categories(node, feature);
  if (range.size() == 1) return FeatureStatus::excluded;

  double gain_factor = 1;
  if (options.is_tested) {
    // The test has little power in a small node, so the evidence from the root counts there too.
    const double node_gain_factor = association_test_.estimate_gain_factor(
        node, ranks_.data(), histogram_.bins(), options.observation_model);
    gain_factor = std::max(node_gain_factor, options.root_gain_factor);
    if (gain_factor == 0)
      return association_test_.has_repeated_category() ? FeatureStatus::rejected
                                                       : FeatureStatus::excluded;
  }

  SplitRecord candidate;
  SplitSearch search = start_search(node, feature, range, candidate);
  search.is_fallback = options.is_fallback;
  search_subsets(search, make_feature_stream(random, feature_index));
  if (!search.has_improved) return FeatureStatus::evaluated;
  const double node_proxy = criterion_.compute_proxy(
      sum_terms(criterion_, node.sum_total, params_.n_classes), node.weight);
  candidate.proxy_improvement -= (1 - gain_factor) * (candidate.proxy_improvement - node_proxy);
  candidate.feature = static_cast<std::int32_t>(feature_index);
  if (candidate.proxy_improvement > best.proxy_improvement) best = std::move(candidate);
  return FeatureStatus::evaluated;
}

template void FeatureSplitter<Gini>::search_subsets(SplitSearch&, base::Random);
template void FeatureSplitter<Entropy>::search_subsets(SplitSearch&, base::Random);
template double FeatureSplitter<Gini>::estimate_gain_factor(const NodeSamples&, std::size_t,
                                                            const ObservationModel&);
template double FeatureSplitter<Entropy>::estimate_gain_factor(const NodeSamples&, std::size_t,
                                                               const ObservationModel&);
template FeatureStatus FeatureSplitter<Gini>::evaluate_high_cardinality_feature(
    const NodeSamples&, std::size_t, const HighCardinalityOptions&, base::Random, SplitRecord&);
template FeatureStatus FeatureSplitter<Entropy>::evaluate_high_cardinality_feature(
    const NodeSamples&, std::size_t, const HighCardinalityOptions&, base::Random, SplitRecord&);

}  // namespace mlx::classic::tree
