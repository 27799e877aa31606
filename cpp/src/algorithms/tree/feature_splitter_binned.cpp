// The exact best threshold of a large node, at about the cost of a histogram: the ranks are grouped
// into coarse bins, and only the samples of the bins that may contain the best split are sorted.
#include <algorithm>

#include "algorithms/tree/feature_splitter.hpp"
#include "simd/types.hpp"

namespace mlx::classic::tree {

/// Sets is_candidate_bin_, by coarse rank. A bin is a candidate unless its upper bound is below the
/// proxy improvement of a known split: the best so far, or one at a bin's edge.
template <class CriterionType>
void FeatureSplitter<CriterionType>::mark_candidate_bins(const SplitSearch& search) {
  const std::vector<HistogramBin>& bins = histogram_.bins();
  Statistics statistics = search.initial_statistics.start_scan();
  double lower_bound = search.best.proxy_improvement;
  double* upper_bounds = base::ensure_capacity(bin_upper_bounds_, bins.size());
  for (std::size_t i = 0, n_left = 0; i < bins.size(); ++i) {
    upper_bounds[i] = statistics.compute_upper_bound(bins[i].class_weights);
    move_bin_left(statistics, bins[i]);
    n_left += bins[i].n_samples;
    if (i + 1 < bins.size() && statistics.may_exceed(lower_bound) &&
        satisfies_leaf_limits(search, statistics, n_left))
      lower_bound = std::max(lower_bound, statistics.compute_proxy_improvement());
  }
  is_candidate_bin_.resize(bins.back().rank + 1);
  for (std::size_t i = 0; i < bins.size(); ++i)
    is_candidate_bin_[bins[i].rank] = upper_bounds[i] >= lower_bound ? 1 : 0;
}

template <class CriterionType>
void FeatureSplitter<CriterionType>::scan_coarse_bins(SplitSearch& search, std::size_t max_bins) {
  const Span<Sample> samples = search.node.samples;
  const std::uint32_t* ranks = search.ranks;
  const std::uint32_t low = search.range.low;
  int shift = 0;
  while ((search.range.high - low) >> shift >= max_bins) ++shift;
  const auto get_coarse_rank = [=](std::uint32_t rank) { return (rank - low) >> shift; };
  histogram_.count_coarse_ranks(samples, ranks, search.range, shift);
  mark_candidate_bins(search);

  // The buffer holds the indices of the samples in candidate bins, followed by their ranks.
  std::uint32_t* candidates =
      base::ensure_capacity(candidate_buffer_, 2 * samples.size() + simd::kMaxLanes);
  const std::uint8_t* is_candidate_bin = is_candidate_bin_.data();
  std::size_t n_candidates = 0;
  for (std::uint32_t i = 0; i < samples.size(); ++i) {
    candidates[n_candidates] = i;
    n_candidates += is_candidate_bin[get_coarse_rank(ranks[i])];
  }
  std::uint32_t* candidate_ranks = candidates + n_candidates;
  for (std::size_t i = 0; i < n_candidates; ++i) candidate_ranks[i] = ranks[candidates[i]];
  const IndexedRank* sorted = sorter_.sort_ranks(candidate_ranks, n_candidates, search.range);

  Statistics statistics = search.initial_statistics.start_scan();
  // After a skipped bin there is no previous rank: that bin's upper bound covers its edges too.
  constexpr std::uint32_t kNoRank = UINT32_MAX;
  std::uint32_t previous_rank = kNoRank;
  std::size_t n_left = 0, i = 0;
  for (const HistogramBin& bin : histogram_.bins()) {
    if (is_candidate_bin[bin.rank] == 0) {
      move_bin_left(statistics, bin);
      n_left += bin.n_samples;
      previous_rank = kNoRank;
      continue;
    }
    for (; i < n_candidates && get_coarse_rank(sorted[i].rank) == bin.rank; ++i, ++n_left) {
      const auto [rank, index] = sorted[i];
      if (statistics.may_exceed(search.best.proxy_improvement) && previous_rank < rank)
        update_best_threshold(search, statistics, n_left, previous_rank, rank,
                              /*missing_go_to_left=*/false);
      const Sample& sample = samples[candidates[index]];
      statistics.move_left(sample.label, sample.weight);
      previous_rank = rank;
    }
  }
}

template void FeatureSplitter<Gini>::scan_coarse_bins(SplitSearch&, std::size_t);
template void FeatureSplitter<Entropy>::scan_coarse_bins(SplitSearch&, std::size_t);

}  // namespace mlx::classic::tree
