// The multinomial and Bernoulli densities on sparse input, whose features all have one density.
// Each sum starts from its value for all-zero rows, and each stored value x then adds the
// difference transform(x) - transform(0).
#pragma once

#include <vector>

#include "algorithms/naive_bayes/densities.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic::naive_bayes {

/// Adds `batch` to statistics.counts, of shape (n_classes, n_transforms, n_features).
void accumulate_sparse_counts(const TrainingBatch& batch,
                              const std::vector<simd::CountTransform>& transforms,
                              CountStatistics& statistics);

/// The result borrows `layout` and `statistics`.
LikelihoodTerm make_sparse_count_term(const FeatureLayout& layout,
                                      const std::vector<simd::CountTransform>& transforms,
                                      const CountStatistics& statistics);

}  // namespace mlx::classic::naive_bayes
