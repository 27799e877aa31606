// The input of an MLP fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/sample_weights.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::neural {

struct MlpTrainingData {
  bool is_classification() const { return !labels.empty(); }
  double get_loss_weight(std::size_t row) const {
    return loss_factors.empty() ? weights[row] : weights[row] * loss_factors[row];
  }

  MatrixView x;
  Span<std::int32_t> labels;  ///< Empty for regression.
  MatrixView targets;         ///< Empty for classification.
  data::SampleWeights weights;
  /// Empty, or a factor on each row's loss that bounds the gradients of outliers.
  std::vector<double> loss_factors;
};

}  // namespace mlx::classic::neural
