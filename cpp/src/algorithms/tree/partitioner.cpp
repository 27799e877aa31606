#include "algorithms/tree/partitioner.hpp"

#include <algorithm>

namespace mlx::classic::tree {

std::size_t Partitioner::partition_samples(Sample* samples, std::size_t n_samples,
                                           const RankedFeature& feature, const SplitRecord& split) {
  // The mask is a separate pass. Otherwise each store's address would wait for the load of a rank.
  std::uint8_t* left_mask = base::ensure_capacity(left_mask_, n_samples);
  const auto fill_mask = [&](const auto& goes_left) {
    feature.visit_ranks([&](const auto* ranks) {
      std::transform(samples, samples + n_samples, left_mask,
                     [=](const Sample& sample) { return goes_left(ranks[sample.row]); });
    });
  };
  if (feature.is_categorical()) {
    fill_mask([&categories = split.left_categories](std::uint32_t rank) {
      return std::binary_search(categories.begin(), categories.end(), rank);
    });
  } else if (split.missing_go_to_left && feature.has_missing()) {
    fill_mask([left_rank = split.left_rank, missing_rank = feature.missing_rank()](
                  std::uint32_t rank) { return (rank <= left_rank) | (rank == missing_rank); });
  } else {
    fill_mask([left_rank = split.left_rank](std::uint32_t rank) { return rank <= left_rank; });
  }

  // Branchless: each sample is written to both children, and only one pointer advances.
  Sample* const right_begin = base::ensure_capacity(right_samples_, n_samples);
  Sample *left_end = samples, *right_end = right_begin;
  for (std::size_t i = 0; i < n_samples; ++i) {
    const std::size_t is_left = left_mask[i];
    *left_end = *right_end = samples[i];
    left_end += is_left;
    right_end += 1 - is_left;
  }
  std::copy(right_begin, right_end, left_end);
  return left_end - samples;
}

}  // namespace mlx::classic::tree
