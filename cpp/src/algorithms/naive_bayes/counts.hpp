// Operations on counts that the multinomial, Bernoulli and categorical densities have in common.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "base/checks.hpp"
#include "mlx/classic/naive_bayes.hpp"

namespace mlx::classic::naive_bayes {

/// Adds `other` to `counts`, which has the same size.
inline void merge_counts(const std::vector<double>& other, std::vector<double>& counts) {
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += other[i];
}

/// Estimates one discrete distribution with additive smoothing: p[i] is proportional to count[i] +
/// get_alpha(i). Outcome i has the index offset + i * stride in the arrays of `statistics`.
template <class GetAlpha>
void estimate_log_probabilities(CountStatistics& statistics, std::size_t offset,
                                std::size_t n_outcomes, std::size_t stride,
                                const GetAlpha& get_alpha) {
  const auto get_smoothed_count = [&](std::size_t i) {
    return std::max(statistics.counts[offset + i * stride] + get_alpha(i),
                    std::numeric_limits<double>::min());
  };
  double sum = 0;
  for (std::size_t i = 0; i < n_outcomes; ++i) sum += get_smoothed_count(i);
  base::check_argument(std::isfinite(sum),
                       "the sum of the weighted counts overflows float64; rescale X or "
                       "sample_weight");
  const double log_sum = std::log(sum);
  for (std::size_t i = 0; i < n_outcomes; ++i)
    statistics.log_probabilities[offset + i * stride] = std::log(get_smoothed_count(i)) - log_sum;
}

}  // namespace mlx::classic::naive_bayes
