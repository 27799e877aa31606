// Finds the training rows that are equal in every feature. A repeated ID is no evidence that the ID
// predicts the class, so the test in association.hpp counts such rows as one observation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/tree/ranked_feature.hpp"
#include "base/buffer.hpp"
#include "data/sample_weights.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

struct DuplicateRows {
  struct Entry {
    std::uint32_t row, first_equal_row;
  };

  /// The rows of positive weight, sorted by first_equal_row and label. Empty if all are distinct.
  base::Buffer<Entry> entries;
  std::size_t n_distinct = 0;
  /// Whether over half of the distinct rows occur with several labels. A copied row retains its
  /// label, so equal rows are then independent samples from a small feature space.
  bool are_independent = false;
};

DuplicateRows find_duplicate_rows(parallel::Executor& executor,
                                  const std::vector<RankedFeature>& features,
                                  Span<std::int32_t> labels, std::size_t n_classes,
                                  const data::SampleWeights& weights);

/// Pearson's estimate of overdispersion: about 1 if equal rows are independent samples, and the
/// typical number of copies if rows were copied. It is the median over the contingency tables of
/// `feature` with `other_features`: dependence raises some estimates, and chance lowers some.
double estimate_dispersion(parallel::Executor& executor, const RankedFeature& feature,
                           const std::vector<const RankedFeature*>& other_features,
                           const data::SampleWeights& repeat_counts);

}  // namespace mlx::classic::tree
