// The distances between the columns of a matrix with few columns, without a transposed copy.
#pragma once

#include <optional>
#include <vector>

#include "mlx/classic/metric.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::hierarchy {

/// Returns the condensed distance matrix of the columns of `x`. Returns nullopt if `x` has too many
/// columns, if the metric is not supported here, or if the distances are not finite or near the
/// limits of float64. The metric must not allow missing values.
///
/// The sums run over blocks of rows, so they can differ by rounding from the canonical distances.
/// They are bitwise equal on every instruction set.
std::optional<std::vector<double>> try_compute_feature_distances(parallel::Executor& executor,
                                                                 MatrixView x,
                                                                 const Distance& distance);

}  // namespace mlx::classic::hierarchy
