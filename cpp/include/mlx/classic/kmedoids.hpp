// k-medoids: select k samples m_1, ..., m_k that minimize sum_i w_i * min_j distance(x_i, m_j).
//
// FasterPAM (Schubert and Rousseeuw 2021) swaps a medoid for another sample until no swap lowers
// the objective, which is PAM's stopping rule. It visits batches of 32 consecutive candidates in
// random order, and applies the best swap within a batch. CLARA (Kaufman and Rousseeuw 1990) runs
// FasterPAM on a few subsamples, and keeps the medoids with the lowest objective on all samples.
//
// Cost, for n samples and d features: a few times n^2 d, independent of k; about n k d with CLARA.
// Memory is linear, unless caching the distance matrix is faster and takes less than a quarter of
// the machine's memory. The cache does not change the result.
//
// Ties: clusters are numbered in ascending order of their medoids' sample indices. A sample that is
// equidistant from several medoids joins the cluster with the lowest index.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/training_data.hpp"

namespace mlx::classic {

/// The k-medoids solver.
enum class MedoidMethod : std::uint8_t {
  fasterpam,  ///< FasterPAM on all samples.
  clara,      ///< FasterPAM on subsamples.
};

/// How the initial medoids are drawn.
enum class MedoidInit : std::uint8_t {
  plus_plus,  ///< k-medoids++: in proportion to the weighted distance to the nearest medoid so far.
  random,     ///< In proportion to the sample weights.
};

/// Options of fit_kmedoids.
struct KMedoidsOptions {
  /// The number of medoids.
  std::int64_t n_clusters = 8;
  /// The metric between samples.
  Distance distance;
  /// The solver.
  MedoidMethod method = MedoidMethod::fasterpam;
  /// The initialization, if `initial_medoids` is empty.
  MedoidInit init = MedoidInit::plus_plus;
  /// The sample indices of the initial medoids, (n_clusters,), or empty.
  std::vector<std::int64_t> initial_medoids;
  /// The number of restarts, or of CLARA's subsamples. Defaults to 5 for CLARA, to 1 with
  /// `initial_medoids`, and otherwise to 300,000 / n_samples^2 clamped to [1, 12].
  std::optional<std::int64_t> n_init;
  /// The number of draws for each of CLARA's subsamples. Defaults to 1,000 + 10 * n_clusters.
  std::optional<std::int64_t> sample_size;
  /// The maximum number of passes over the swap candidates.
  std::int64_t max_iter = 300;
  /// The random seed.
  std::uint64_t seed = 0;
};

/// The result of fit_kmedoids.
struct KMedoidsModel {
  /// The medoids (n_clusters, n_features), their sample indices, and the metric.
  TrainingData medoids;
  /// The cluster of each training sample, (n_samples,).
  std::vector<std::int64_t> labels;
  /// The objective on the training samples.
  double inertia = 0;
  /// The number of passes in the best restart.
  std::int64_t n_iter = 0;
  /// Whether that restart reached a local optimum within max_iter passes.
  bool converged = false;
  /// The number of empty clusters. Nonzero if there are fewer distinct samples than clusters.
  std::int64_t n_empty = 0;

  /// Assigns each query to its nearest medoid.
  /// @param x Queries (n_queries, n_features), or precomputed distances (n_queries, n_samples).
  /// @param execution Threads, cancellation and progress.
  /// @return Labels (n_queries,).
  /// @throws InvalidArgument if `x` has another number of columns, or an invalid value.
  std::vector<std::int64_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the distance from each query to each medoid.
  /// @param x As for predict.
  /// @param execution Threads, cancellation and progress.
  /// @return Distances (n_queries, n_clusters).
  /// @throws InvalidArgument if `x` has another number of columns, or an invalid value.
  Matrix transform(const MatrixView& x, const Execution& execution = {}) const;

  /// Evaluates the objective on `x`.
  /// @param x As for predict.
  /// @param sample_weight (n_queries,), or empty for all 1.
  /// @param execution Threads, cancellation and progress.
  /// @return The negated objective, so that higher is better.
  /// @throws InvalidArgument for invalid input.
  double score(const MatrixView& x, Span<double> sample_weight = {},
               const Execution& execution = {}) const;

  /// The model's type in a saved file.
  static constexpr const char* kind = "cluster.KMedoids";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    TrainingData::fields(self.medoids, visit, "cluster_centers_", "medoid_indices_");
    visit("labels_", self.labels);
    visit("inertia_", self.inertia);
    visit("n_iter_", self.n_iter);
    visit("converged", self.converged);
    visit("n_empty", self.n_empty);
  }
};

/// Fits k-medoids.
/// @param x Samples (n_samples, n_features), or precomputed distances (n_samples, n_samples).
/// @param options The number of clusters, the metric and the solver.
/// @param sample_weight (n_samples,), or empty for all 1.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument for invalid input or options.
KMedoidsModel fit_kmedoids(const MatrixView& x, const KMedoidsOptions& options,
                           Span<double> sample_weight = {}, const Execution& execution = {});

}  // namespace mlx::classic
