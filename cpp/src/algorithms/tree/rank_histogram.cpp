#include "algorithms/tree/rank_histogram.hpp"

#include <algorithm>
#include <numeric>

namespace mlx::classic::tree {

template <class GetRank>
void RankHistogram::fill_bins(Span<Sample> samples, RankRange range, const GetRank& get_rank) {
  const std::size_t n_ranks = range.size(), n_classes = n_classes_;
  const double* weights = sum_weights_by_bin(
      samples, n_ranks * n_classes, class_weights_,
      [&](std::size_t i) { return (get_rank(i) - range.low) * n_classes + samples[i].label; });
  std::uint32_t* counts = base::ensure_capacity(sample_counts_, n_ranks);
  std::fill_n(counts, n_ranks, 0);
  if (needs_sample_counts_) {
    for (std::size_t i = 0; i < samples.size(); ++i) ++counts[get_rank(i) - range.low];
  }
  bins_.clear();
  for (std::uint32_t offset = 0; offset < n_ranks; ++offset) {
    const double* class_weights = weights + offset * n_classes;
    if (std::accumulate(class_weights, class_weights + n_classes, 0.0) > 0)
      bins_.push_back({range.low + offset, std::max(counts[offset], 1U), class_weights});
  }
}

void RankHistogram::count_ranks(Span<Sample> samples, const RankedFeature& feature,
                                RankRange range) {
  feature.visit_ranks([&](const auto* ranks) {
    fill_bins(samples, range, [=](std::size_t i) { return ranks[samples[i].row]; });
  });
}

void RankHistogram::count_ranks(Span<Sample> samples, const std::uint32_t* ranks, RankRange range) {
  fill_bins(samples, range, [=](std::size_t i) { return ranks[i]; });
}

void RankHistogram::count_coarse_ranks(Span<Sample> samples, const std::uint32_t* ranks,
                                       RankRange range, int shift) {
  fill_bins(samples, {0, (range.high - range.low) >> shift},
            [=, low = range.low](std::size_t i) { return (ranks[i] - low) >> shift; });
}

void RankHistogram::count_sorted_ranks(Span<Sample> samples, const IndexedRank* sorted,
                                       RankRange range) {
  double* class_weights =
      base::ensure_capacity(class_weights_, std::min(samples.size(), range.size()) * n_classes_);
  bins_.clear();
  for (std::size_t i = 0; i < samples.size(); class_weights += n_classes_) {
    std::fill_n(class_weights, n_classes_, 0.0);
    HistogramBin& bin =
        bins_.emplace_back(HistogramBin{sorted[i].rank, /*n_samples=*/0, class_weights});
    for (; i < samples.size() && sorted[i].rank == bin.rank; ++i, ++bin.n_samples) {
      const Sample& sample = samples[sorted[i].index];
      class_weights[sample.label] += sample.weight;
    }
  }
}

}  // namespace mlx::classic::tree
