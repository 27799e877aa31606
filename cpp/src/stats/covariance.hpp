// Unbiased weighted variances and covariances that do not depend on the order of the rows, even in
// rounding. Metrics are fitted from them, where the last bit can decide a tie between distances.
//
// The denominator is the total weight minus the weight of one sample, which is 1, or the smallest
// positive weight if that is lower.
#pragma once

#include <vector>

#include "data/dense_matrix.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::stats {

/// Returns a matrix of shape (n_features, n_features). Requires two samples of positive weight.
data::DenseMatrix compute_covariance(parallel::Executor& executor, MatrixView x,
                                     const data::SampleWeights& weights);

/// Returns the diagonal of the covariance matrix, which is 0 for a single sample.
std::vector<double> compute_variances(parallel::Executor& executor, MatrixView x,
                                      const data::SampleWeights& weights);

}  // namespace mlx::classic::stats
