// Estimates the parameters of a metric that the caller left empty: Gower's feature statistics, the
// variances of seuclidean, the inverse covariance of mahalanobis, and the origin.
#pragma once

#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::distance {

/// Whether fit_metric_params would estimate any parameter.
bool has_unfitted_params(const Distance& distance);

/// Returns `distance` with its empty parameters estimated from `x`, so that it no longer depends on
/// any samples. Gower's statistics also cover `extra_rows`.
Distance fit_metric_params(parallel::Executor& executor, Distance distance, MatrixView x,
                           Span<double> sample_weight = {}, MatrixView extra_rows = {});

}  // namespace mlx::classic::distance
