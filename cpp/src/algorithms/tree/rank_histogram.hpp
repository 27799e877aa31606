// The class weights of a node's samples, for each rank of one feature.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/tree/rank_sorter.hpp"
#include "algorithms/tree/ranked_feature.hpp"
#include "algorithms/tree/samples.hpp"
#include "base/buffer.hpp"

namespace mlx::classic::tree {

struct HistogramBin {
  /// After RankHistogram::count_coarse_ranks, the coarse rank.
  std::uint32_t rank;
  /// May be 1 instead of the true count if min_samples_leaf is 1, which every bin satisfies.
  std::uint32_t n_samples;
  /// Of shape (n_classes,).
  const double* class_weights;
};

/// In every method, `range` includes the ranks of all `samples`, and ranks[i] is that of
/// samples[i].
class RankHistogram {
 public:
  RankHistogram(std::size_t n_classes, std::size_t min_samples_leaf)
      : n_classes_(n_classes), needs_sample_counts_(min_samples_leaf > 1) {}

  /// The nonempty bins, by ascending rank. They are valid until the histogram is rebuilt.
  const std::vector<HistogramBin>& bins() const { return bins_; }

  /// Whether count_ranks is faster than sorting the samples.
  bool is_counting_faster(RankRange range, std::size_t n_samples) const {
    // The histogram must be small relative to the node, and have at most 8192 sums (64 KiB).
    return range.size() * (n_classes_ + 2) <= 2 * n_samples && range.size() * n_classes_ <= 8192;
  }

  void count_ranks(Span<Sample> samples, const RankedFeature& feature, RankRange range);
  void count_ranks(Span<Sample> samples, const std::uint32_t* ranks, RankRange range);
  /// Counts by the coarse rank (rank - range.low) >> shift.
  void count_coarse_ranks(Span<Sample> samples, const std::uint32_t* ranks, RankRange range,
                          int shift);
  /// Needs no memory for empty bins. `sorted` is the result of RankSorter for `samples`.
  void count_sorted_ranks(Span<Sample> samples, const IndexedRank* sorted, RankRange range);

 private:
  template <class GetRank>
  void fill_bins(Span<Sample> samples, RankRange range, const GetRank& get_rank);

  const std::size_t n_classes_;
  const bool needs_sample_counts_;
  base::Buffer<double> class_weights_;
  base::Buffer<std::uint32_t> sample_counts_;
  std::vector<HistogramBin> bins_;
};

}  // namespace mlx::classic::tree
