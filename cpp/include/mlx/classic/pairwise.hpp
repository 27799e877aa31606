// The matrix of distances between all pairs of samples.
//
// Distances are summed from direct differences in float64, so an offset in the data costs no
// accuracy and equal samples are at exactly 0. They are bitwise equal to those of a neighbor
// search, with one exception: on large sparse float64 input, Euclidean and cosine distances may be
// larger by a relative error of about 1e-10. See docs/sparse.md.
//
// Cost: O(n_samples_x * n_samples_y * n_features), halved for one high-dimensional matrix against
// itself.
#pragma once

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic {

/// Computes the distances among the samples of `x`.
/// @param x Dense or sparse, of shape (n_samples, n_features).
/// @param distance The metric. Its empty parameters are estimated from `x`.
/// @param execution Threads and cancellation.
/// @return Shape (n_samples, n_samples), with the dtype of `x`. For Metric::precomputed, `x` is
///     validated and returned as a view that borrows it.
/// @throws InvalidArgument If `x` or a parameter is invalid for the metric, or a distance overflows
///     the dtype.
/// @throws InsufficientMemory If the result exceeds the memory limit.
Matrix pairwise_distances(const MatrixView& x, const Distance& distance = {},
                          const Execution& execution = {});

/// Computes the distance from each sample of `x` to each sample of `y`.
/// @param x Dense or sparse, of shape (n_samples_x, n_features).
/// @param y Dense or sparse, of shape (n_samples_y, n_features).
/// @param distance The metric. Mahalanobis requires `inverse_covariance`, and seuclidean requires
///     `columns.weights`. Gower's statistics are estimated from both matrices.
/// @param execution Threads and cancellation.
/// @return Shape (n_samples_x, n_samples_y); float32 if both inputs are, otherwise float64. For
///     Metric::precomputed, `x` must have that shape, and is returned as a view that borrows it.
/// @throws InvalidArgument If an input or a parameter is invalid for the metric, or a distance
///     overflows the dtype.
/// @throws InsufficientMemory If the result exceeds the memory limit.
Matrix pairwise_distances(const MatrixView& x, const MatrixView& y, const Distance& distance = {},
                          const Execution& execution = {});

}  // namespace mlx::classic
