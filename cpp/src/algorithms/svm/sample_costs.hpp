// The factors on C for each training sample: its own weight, and the weight of its class.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/sample_weights.hpp"
#include "mlx/classic/svm.hpp"

namespace mlx::classic::svm {

struct SampleCosts {
  /// Validates its arguments, and borrows `y` and `sample_weight`.
  SampleCosts(MatrixView x, Span<std::int32_t> y, const SvmCostOptions& options,
              Span<double> sample_weight);

  /// The index of the row's class in `classes`, or -1 if the row has zero cost.
  std::int32_t get_class_index(std::size_t row) const {
    return weights[row] > 0 ? class_index_by_label[labels[row]] : -1;
  }

  data::SampleWeights weights;
  Span<std::int32_t> labels;
  /// The labels of the classes with nonzero cost, and the weights of those classes.
  std::vector<std::int32_t> classes;
  std::vector<double> class_weights;
  std::vector<std::int32_t> class_index_by_label;
};

}  // namespace mlx::classic::svm
