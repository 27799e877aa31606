// The training samples of one tree, and their sums by class.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::tree {

struct Sample {
  /// The index into each RankedFeature.
  std::uint32_t row;
  /// See TrainingSet::labels.
  std::int32_t label;
  double weight;
};

/// The samples of one node.
struct NodeSamples {
  Span<Sample> samples;
  /// The weight of each class, of shape (n_classes,).
  const double* sum_total;
  double weight;
};

/// The number of nonzero `weights`, as a double for use in formulas.
inline double count_nonzero(const std::vector<double>& weights) {
  return double(weights.size() - std::count(weights.begin(), weights.end(), 0.0));
}

/// Returns `n_bins` sums, stored in `scratch`: samples[i].weight is added to sum get_bin(i).
template <class GetBin>
double* sum_weights_by_bin(Span<Sample> samples, std::size_t n_bins, base::Buffer<double>& scratch,
                           const GetBin& get_bin) {
  // With few bins, each addition would wait for the previous one, so consecutive samples use
  // separate copies of the sums.
  constexpr std::size_t kMaxCopies = 4;
  const std::size_t n_copies = 2 * kMaxCopies * n_bins <= samples.size() ? kMaxCopies : 1;
  double* sums = base::ensure_capacity(scratch, n_copies * n_bins);
  std::fill_n(sums, n_copies * n_bins, 0.0);
  std::size_t i = 0;
  for (; n_copies > 1 && i + kMaxCopies <= samples.size(); i += kMaxCopies) {
    for (std::size_t copy = 0; copy < kMaxCopies; ++copy)
      (sums + copy * n_bins)[get_bin(i + copy)] += samples[i + copy].weight;
  }
  for (; i < samples.size(); ++i) sums[get_bin(i)] += samples[i].weight;
  // Adds each copy to the preceding one, which leaves the totals in the first.
  for (std::size_t j = (n_copies - 1) * n_bins; j-- > 0;) sums[j] += sums[j + n_bins];
  return sums;
}

}  // namespace mlx::classic::tree
