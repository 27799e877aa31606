// Sampling under which integer weights and repeated rows give the same result.
#pragma once

#include <cstddef>
#include <vector>

#include "base/random.hpp"
#include "data/sample_weights.hpp"

namespace mlx::classic::data {

/// The total weight if the weights are small integers, or else the number of positive weights.
inline std::size_t count_samples(const SampleWeights& weights) {
  return weights.are_small_integers() ? std::size_t(weights.total()) : weights.n_positive();
}

/// Stratified resampling of chunked data: one row from each of `count` equal parts of
/// `total_weight`. Returns the ascending indices of the selected rows of the chunk with `weights`,
/// which follows chunks whose total weight is `preceding_weight`. The selection is equal for any
/// chunking.
inline std::vector<std::size_t> resample_chunk_rows(const SampleWeights& weights, std::size_t count,
                                                    base::Random random, double preceding_weight,
                                                    double total_weight) {
  std::vector<std::size_t> rows;
  rows.reserve(count);
  const double stratum_weight = total_weight * weights.scale() / double(count);
  std::size_t next_row = 0, row = 0;
  double cumulative_weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    // A random offset within the stratum avoids aliasing with periodic rows. It is in [0.001,
    // 0.999), so that rounding does not move `target` into another stratum.
    const double target = (double(i) + 0.001 + 0.998 * random.uniform()) * stratum_weight -
                          preceding_weight * weights.scale();
    if (target < 0 || target >= weights.total() * weights.scale()) continue;
    if (!weights.has_values()) row = static_cast<std::size_t>(target);
    for (; weights.has_values() && cumulative_weight <= target && next_row < weights.size();
         ++next_row) {
      if (weights[next_row] > 0) row = next_row;
      cumulative_weight += weights.scaled(next_row);
    }
    rows.push_back(row);
  }
  return rows;
}

/// As resample_chunk_rows, for data in one chunk. Returns `count` indices.
inline std::vector<std::size_t> resample_rows(const SampleWeights& weights, std::size_t count,
                                              base::Random random) {
  return resample_chunk_rows(weights, count, random, /*preceding_weight=*/0, weights.total());
}

}  // namespace mlx::classic::data
