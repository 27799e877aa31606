// The stopping rule of the stochastic solvers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace mlx::classic::optimize {

/// Counts the consecutive epochs whose loss is not at least `min_delta` below the best loss.
struct EarlyStopping {
  /// Records the loss of an epoch, and returns the updated count.
  std::int64_t update(double loss, double min_delta) {
    no_improvement_count = loss > best_loss - min_delta ? no_improvement_count + 1 : 0;
    best_loss = std::min(best_loss, loss);
    return no_improvement_count;
  }

  double best_loss = std::numeric_limits<double>::infinity();
  std::int64_t no_improvement_count = 0;
};

}  // namespace mlx::classic::optimize
