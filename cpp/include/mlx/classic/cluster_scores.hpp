// Internal validity indices: scores of a clustering that need no ground truth.
//
// Noise samples (label -1) are excluded. Every score requires from 2 to n - 1 non-empty clusters,
// where n counts the other samples. Costs are for n samples, d features and k clusters. Memory is
// linear in n and in the largest label. No score depends on the order of the samples.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/labels.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic {

/// Computes each sample's silhouette coefficient (b - a) / max(a, b) (Rousseeuw 1987), where a is
/// its mean distance to the rest of its cluster, and b its minimum mean distance to another
/// cluster. Cost: at most n^2 d / 2; n k d for the sqeuclidean, cosine and correlation metrics.
/// @param x Samples (n_samples, n_features), or precomputed distances (n_samples, n_samples).
/// @param labels (n_samples,).
/// @param distance The metric between samples.
/// @param execution Threads, cancellation and progress.
/// @return (n_samples,): 0 for a singleton cluster, and NaN for noise.
/// @throws InvalidArgument for invalid input, or an invalid number of clusters.
std::vector<double> silhouette_samples(const MatrixView& x, LabelView labels,
                                       const Distance& distance = {},
                                       const Execution& execution = {});

/// Computes the mean silhouette coefficient. Parameters and exceptions: see silhouette_samples.
/// @return From -1 to 1. Higher is better.
double silhouette_score(const MatrixView& x, LabelView labels, const Distance& distance = {},
                        const Execution& execution = {});

/// The decomposition by cluster of the total sum of squares about the mean of all non-noise
/// samples.
struct SumsOfSquares {
  /// The within-cluster sums of squares, (n_clusters,).
  std::vector<double> cohesion;
  /// The between-cluster sums of squares, (n_clusters,): size * ||cluster mean - overall mean||^2.
  std::vector<double> separation;
};

/// Computes the within-cluster and between-cluster sums of squares. One cluster is sufficient.
/// @param x Samples (n_samples, n_features).
/// @param labels (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return Both sums for each cluster.
/// @throws InvalidArgument for invalid input, or if every sample is noise.
SumsOfSquares compute_sums_of_squares(const MatrixView& x, LabelView labels,
                                      const Execution& execution = {});

/// Computes (separation / (k - 1)) / (cohesion / (n - k)) (Calinski and Harabasz 1974).
/// @param x Samples (n_samples, n_features).
/// @param labels (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return Higher is better. Infinity if the cohesion is 0, except 1 if all samples are equal.
/// @throws InvalidArgument for invalid input, or an invalid number of clusters.
double calinski_harabasz_score(const MatrixView& x, LabelView labels,
                               const Execution& execution = {});

/// Computes the mean over clusters i of max_j (s_i + s_j) / ||c_i - c_j||, where c is a cluster's
/// centroid and s the mean distance of its samples to c (Davies and Bouldin 1979).
/// @param x Samples (n_samples, n_features).
/// @param labels (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return Lower is better. Infinity if two centroids coincide.
/// @throws InvalidArgument for invalid input, or an invalid number of clusters.
double davies_bouldin_score(const MatrixView& x, LabelView labels, const Execution& execution = {});

/// Computes (minimum distance between clusters) / (maximum cluster diameter) (Dunn 1974).
/// Cost: quadratic in the size of each cluster.
/// @param x Samples (n_samples, n_features), or precomputed distances (n_samples, n_samples).
/// @param labels (n_samples,).
/// @param distance The metric between samples.
/// @param execution Threads, cancellation and progress.
/// @return Higher is better.
/// @throws InvalidArgument for invalid input, or an invalid number of clusters.
double dunn_score(const MatrixView& x, LabelView labels, const Distance& distance = {},
                  const Execution& execution = {});

/// Computes the density-based clustering validation index (Moulavi et al. 2014). As in the paper,
/// noise and singleton clusters contribute 0 to the mean. Cost: quadratic in the size of each
/// cluster. Ties: among edges of equal weight, a cluster's spanning tree takes the one with the
/// lowest core distances.
/// @param x Samples (n_samples, n_features), or precomputed distances (n_samples, n_samples).
/// @param labels (n_samples,).
/// @param distance The metric between samples.
/// @param dimensions The exponent in the core distance. Defaults to n_features, and is required
///     with precomputed distances.
/// @param execution Threads, cancellation and progress.
/// @return From -1 to 1. Higher is better.
/// @throws InvalidArgument for invalid input, or an invalid number of clusters.
double dbcv_score(const MatrixView& x, LabelView labels, const Distance& distance = {},
                  std::optional<std::int64_t> dimensions = {}, const Execution& execution = {});

}  // namespace mlx::classic
