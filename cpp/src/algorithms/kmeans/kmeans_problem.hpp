// Code common to k-means and mini-batch k-means: validated input, initialization and the inertia.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/data_statistics.hpp"
#include "data/dense_matrix.hpp"
#include "data/sample_weights.hpp"
#include "distance/metric_rows.hpp"
#include "distance/scalar_quantizer.hpp"
#include "mlx/classic/kmeans.hpp"
#include "stats/outliers.hpp"

namespace mlx::classic::kmeans {

/// The validated training data, and the quantities that all runs derive from it.
struct KMeansProblem {
  /// `initial_centers` are all the centers that do not derive from `x`. The quantizer covers them.
  KMeansProblem(parallel::Executor& executor, MatrixView x, Span<double> sample_weight,
                Metric metric, const std::vector<MatrixView>& initial_centers);

  /// The outliers, or none if a subsample shows that they do not dominate the variance.
  stats::Outliers find_dominant_outliers(parallel::Executor& executor) const;

  /// The squared shift at which `n_clusters` centers have converged: `tol` times the mean feature
  /// variance of the inliers.
  double compute_tolerance(parallel::Executor& executor, double tol, std::size_t n_clusters,
                           const stats::Outliers& outliers) const;

  const data::SampleWeights weights;
  const distance::MetricSpace space;
  const distance::MetricRows rows;
  const data::DataStatistics statistics;
  const distance::ScalarQuantizer quantizer;
};

void check_kmeans_metric(Metric metric);
/// Rejects a sparse `x` unless `metric` is euclidean or cosine.
void check_sparse_support(Metric metric, MatrixView x);
/// Validates `options` against `x`, which must have at least n_clusters rows.
void check_common_options(const KMeansCommonOptions& options, MatrixView x);

/// The number of runs. `random_default` applies to KMeansInit::random if n_init is unset.
std::size_t resolve_n_init(const KMeansCommonOptions& options, std::int64_t random_default);
/// The initial centers of the run with the index `run`.
data::DenseMatrix init_centers(parallel::Executor& executor, const KMeansCommonOptions& options,
                               std::size_t run, const distance::QuantizedMatrix& quantized,
                               const data::SampleWeights& weights);

/// Sets model.centers to `centers`, rounded to `dtype`. Returns the points that `predict` will
/// derive from them, so that labels computed from the result agree with it.
data::DenseMatrix store_centers(const distance::MetricSpace& space,
                                const data::DenseMatrix& centers, DType dtype, KMeansModel& model);

/// The inertia under the weights SampleWeights::scaled. data::unscale_inertia converts it to the
/// inertia under the original weights.
double compute_scaled_inertia(parallel::Executor& executor, const distance::MetricRows& rows,
                              const data::SampleWeights& weights, const data::DenseMatrix& centers,
                              const std::vector<std::int32_t>& labels);
/// The scaled inertia, given each row's reduced distance to its center.
double compute_scaled_inertia(parallel::Executor& executor, const distance::MetricRows& rows,
                              const data::SampleWeights& weights, Span<double> reduced_distances);

/// The sum of the squared distances that the centers moved.
double compute_squared_shift(const data::DenseMatrix& previous, const data::DenseMatrix& current);

}  // namespace mlx::classic::kmeans
