// Approximate PCA by randomized subspace iteration (Halko, Martinsson and Tropp 2011).
#pragma once

#include <cstddef>
#include <vector>

#include "data/dense_matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::stats {

struct PrincipalAxes {
  /// Of shape (n_axes, n_features). The rows are orthonormal up to rounding, except that those
  /// beyond the rank of the centered samples are zero.
  data::DenseMatrix axes;
  /// The fraction of total_variance along each axis.
  std::vector<double> explained_variance_ratios;
  /// The mean of each feature.
  std::vector<double> mean;
  /// The sum of the features' variances.
  double total_variance = 0;
};

/// Approximates the `n_axes` leading principal axes of `samples`.
PrincipalAxes compute_principal_axes(parallel::Executor& executor, data::DenseMatrix samples,
                                     std::size_t n_axes);

}  // namespace mlx::classic::stats
