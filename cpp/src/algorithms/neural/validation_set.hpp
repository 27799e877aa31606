// The samples that early stopping excludes from training and scores each epoch on.
#pragma once

#include <cstddef>
#include <vector>

#include "algorithms/neural/mlp_training_data.hpp"
#include "base/random.hpp"
#include "mlx/classic/mlp.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::neural {

class ValidationSet {
 public:
  /// Removes a random `fraction` from `training_rows`, stratified by class. Borrows
  /// `training_data`.
  ValidationSet(parallel::Executor& executor, const MlpTrainingData& training_data, double fraction,
                base::Random random, std::vector<std::size_t>& training_rows);

  /// The weighted accuracy, or the mean R^2 of the outputs.
  double score(const Mlp& model, const Execution& execution) const;

 private:
  const MlpTrainingData& training_data_;
  std::vector<std::size_t> rows_;
  std::vector<double> weights_;
  Matrix x_;
};

}  // namespace mlx::classic::neural
