// Deduplicates the rows of a matrix and sums their weights. An algorithm that runs on the result
// treats weights and repeated rows identically, and avoids the many ties that duplicates cause.
#pragma once

#include <cstddef>
#include <vector>

#include "data/sample_weights.hpp"
#include "mlx/classic/training_data.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::index {

struct UniqueRows {
  struct Duplicate {
    std::size_t row, first_occurrence;
  };

  /// Omits rows of weight zero. With precomputed distances, all remaining rows count as unique.
  UniqueRows(parallel::Executor& executor, const TrainingData& training,
             const data::SampleWeights& sample_weights);

  /// Returns the index in `rows` of the first occurrence of `row`, whose weight must be positive.
  std::size_t find_unique_index(std::size_t row) const;

  /// The first occurrence of each unique row, ascending.
  std::vector<std::size_t> rows;
  /// For each unique row, the sum of SampleWeights::scaled over its occurrences.
  std::vector<double> weights;
  /// The remaining rows of positive weight, ascending.
  std::vector<Duplicate> duplicates;
};

}  // namespace mlx::classic::index
