// The unique samples of each class, in an order that depends only on their values. A solver that
// starts from them takes the same steps for any row order and any label encoding, and for repeated
// rows as for weighted ones.
#pragma once

#include <cstddef>
#include <vector>

#include "algorithms/svm/sample_costs.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::svm {

/// The equal rows ClassSamples::rows[begin, end), and their total weight.
struct UniqueSample {
  std::size_t begin, end;
  double weight;
};

struct ClassSamples {
  std::size_t get_first_row(const UniqueSample& sample) const { return rows[sample.begin]; }

  /// The rows of the class that have positive weight. Equal rows are adjacent.
  std::vector<std::size_t> rows;
  std::vector<UniqueSample> unique_samples;
  /// The position of the class in an order that does not depend on the labels.
  std::size_t rank = 0;
};

/// Returns an element for each of `costs.classes`. The rows of a precomputed kernel are neither
/// merged nor reordered.
std::vector<ClassSamples> find_unique_samples(parallel::Executor& executor, MatrixView x,
                                              const SampleCosts& costs, Kernel kernel);

}  // namespace mlx::classic::svm
