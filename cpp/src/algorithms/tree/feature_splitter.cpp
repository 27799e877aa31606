#include "algorithms/tree/feature_splitter.hpp"

#include <algorithm>

#include "simd/types.hpp"

namespace mlx::classic::tree {

template <class CriterionType>
FeatureStatus FeatureSplitter<CriterionType>::evaluate_feature(const NodeSamples& node,
                                                               std::size_t feature_index,
                                                               base::Random random,
                                                               SplitRecord& best) {
  const RankedFeature& feature = features_[feature_index];
  const std::size_t n_samples = node.samples.size();
  const bool is_random = params_.strategy == SplitStrategy::random;
  std::uint32_t* ranks = base::ensure_capacity(ranks_, n_samples + simd::kMaxLanes);
  RankRange range{0, feature.missing_rank() - (feature.has_missing() ? 0 : 1)};
  bool has_histogram = !is_random && histogram_.is_counting_faster(range, n_samples);
  if (has_histogram) {
    histogram_.count_ranks(node.samples, feature, range);
    range = {histogram_.bins().front().rank, histogram_.bins().back().rank};
  } else {
    // The node's range may be small enough to count, although the feature's full range is not.
    range = feature.gather_ranks(node.samples, ranks);
    has_histogram =
        !is_random && range.size() > 1 && histogram_.is_counting_faster(range, n_samples);
    if (has_histogram) histogram_.count_ranks(node.samples, ranks, range);
  }
  if (range.size() == 1) return FeatureStatus::excluded;

  SplitSearch search = start_search(node, feature, range, best);
  if (feature.is_categorical()) {
    if (!has_histogram)
      histogram_.count_sorted_ranks(node.samples, sorter_.sort_ranks(ranks, n_samples, range),
                                    range);
    search_subsets(search, make_feature_stream(random, feature_index));
  } else if (is_random) {
    evaluate_random_threshold(search, make_feature_stream(random, feature_index));
  } else if (has_histogram) {
    scan_histogram(search);
  } else if (const std::size_t n_bins = choose_coarse_bin_count(search); n_bins > 0) {
    scan_coarse_bins(search, n_bins);
  } else {
    scan_sorted_samples(search);
  }
  if (search.has_improved) best.feature = static_cast<std::int32_t>(feature_index);
  return FeatureStatus::evaluated;
}

/// The first pass has the missing values on the right, where their rank puts them. If there are
/// any, a second pass has them on the left.
template <class CriterionType>
void FeatureSplitter<CriterionType>::scan_sorted_samples(SplitSearch& search) {
  const Sample* samples = search.node.samples.data();
  const std::size_t n_samples = search.node.samples.size();
  const IndexedRank* sorted = sorter_.sort_ranks(search.ranks, n_samples, search.range);
  for (std::size_t pass = 0, end = n_samples; pass < (search.has_missing() ? 2 : 1); ++pass) {
    const bool missing_go_to_left = pass == 1;
    Statistics statistics = search.initial_statistics.start_scan();
    const auto move_sample_left = [&](std::size_t i) {
      statistics.move_left(samples[sorted[i].index].label, samples[sorted[i].index].weight);
    };
    while (missing_go_to_left && sorted[end - 1].rank == search.range.high) move_sample_left(--end);
    double best_proxy = search.best.proxy_improvement;
    for (std::size_t i = 0; i + 1 < end; ++i) {
      move_sample_left(i);
      if (__builtin_expect(!statistics.may_exceed(best_proxy), 1) ||
          sorted[i].rank == sorted[i + 1].rank)
        continue;
      update_best_threshold(search, statistics, n_samples - end + i + 1, sorted[i].rank,
                            sorted[i + 1].rank, missing_go_to_left);
      best_proxy = search.best.proxy_improvement;
    }
  }
}

/// Makes the same passes as scan_sorted_samples. Missing values are in the last bin.
template <class CriterionType>
void FeatureSplitter<CriterionType>::scan_histogram(SplitSearch& search) {
  const std::vector<HistogramBin>& bins = histogram_.bins();
  for (std::size_t pass = 0; pass < (search.has_missing() ? 2 : 1); ++pass) {
    const bool missing_go_to_left = pass == 1;
    Statistics statistics = search.initial_statistics.start_scan();
    std::size_t n_left = 0, end = bins.size();
    if (missing_go_to_left) {
      move_bin_left(statistics, bins[--end]);
      n_left = bins[end].n_samples;
    }
    for (std::size_t i = 0; i + 1 < end; ++i) {
      move_bin_left(statistics, bins[i]);
      n_left += bins[i].n_samples;
      if (statistics.may_exceed(search.best.proxy_improvement))
        update_best_threshold(search, statistics, n_left, bins[i].rank, bins[i + 1].rank,
                              missing_go_to_left);
    }
  }
}

/// The threshold is uniform between the node's minimum and maximum (Geurts, Ernst and Wehenkel
/// 2006). If those are equal, the split separates the missing values.
template <class CriterionType>
void FeatureSplitter<CriterionType>::evaluate_random_threshold(SplitSearch& search,
                                                               base::Random random) {
  const Span<Sample> samples = search.node.samples;
  const RankedFeature& feature = search.feature;
  const std::uint32_t missing_rank = feature.missing_rank();
  std::uint32_t left_rank = search.range.low, right_rank = left_rank;
  for (std::size_t i = 0; i < samples.size(); ++i)
    right_rank = std::max(right_rank, search.ranks[i] < missing_rank ? search.ranks[i] : 0);
  const double min_value = feature.get_value(left_rank), max_value = feature.get_value(right_rank);
  const double fraction = random.uniform();
  double threshold = std::max(min_value, min_value * (1 - fraction) + max_value * fraction);
  if (threshold >= max_value) threshold = min_value;
  const bool is_constant = left_rank == right_rank;
  const bool missing_go_to_left = !is_constant && random.uniform_index(2) == 1;
  // Binary search for the adjacent ranks around the threshold.
  while (left_rank + 1 < right_rank) {
    const std::uint32_t middle = left_rank + (right_rank - left_rank) / 2;
    (feature.get_value(middle) <= threshold ? left_rank : right_rank) = middle;
  }
  Statistics statistics = search.initial_statistics.start_scan();
  std::size_t n_left = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const bool goes_left =
        (search.ranks[i] <= left_rank) | (missing_go_to_left & (search.ranks[i] == missing_rank));
    statistics.move_left(samples[i].label, samples[i].weight * goes_left);
    n_left += goes_left;
  }
  update_best_threshold(search, statistics, n_left, left_rank,
                        is_constant ? missing_rank : right_rank, missing_go_to_left);
  if (search.has_improved && !is_constant) search.best.threshold = threshold;
}

// Each source instantiates only its own entry points: in a unity build, instantiating the class
// would repeat the instantiations of the other sources.
template FeatureStatus FeatureSplitter<Gini>::evaluate_feature(const NodeSamples&, std::size_t,
                                                               base::Random, SplitRecord&);
template FeatureStatus FeatureSplitter<Entropy>::evaluate_feature(const NodeSamples&, std::size_t,
                                                                  base::Random, SplitRecord&);

}  // namespace mlx::classic::tree
