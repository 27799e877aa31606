// k-means: k centers that locally minimize the inertia, sum_i w_i min_c cost(x_i, center_c).
//
//   metric                cost               center
//   euclidean             squared distance   mean (Lloyd 1982)
//   cosine, correlation   distance           mean direction (Dhillon and Modha 2001)
//   manhattan             distance           median of each feature (k-medians)
//
// The default initialization is greedy k-means++ (Arthur and Vassilvitskii 2007). Every iteration
// gives the labels of a plain Lloyd iteration in float64; bounds only skip work.
// Cost: O(n_samples * n_clusters * n_features) per iteration, and far less near convergence.
// Ties: a sample that is equally near to several centers gets the lowest index.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic {

/// How the initial centers are chosen.
enum class KMeansInit : std::uint8_t {
  kmeans_plus_plus,  ///< Greedy k-means++.
  random             ///< Samples drawn by weight, without replacement.
};

/// The options that k-means and mini-batch k-means share.
struct KMeansCommonOptions {
  /// The number of centers.
  std::int64_t n_clusters = 8;
  /// One of euclidean, cosine, correlation and manhattan.
  Metric metric = Metric::euclidean;
  /// The initialization method.
  KMeansInit init = KMeansInit::kmeans_plus_plus;
  /// The number of initializations. Unset: 1 for k-means++; for random, 10, or 3 with mini-batches.
  std::optional<std::int64_t> n_init;
  /// One matrix of shape (n_clusters, n_features) per run. Overrides `init` and `n_init`.
  std::vector<MatrixView> initial_centers;
  /// Seeds all random choices.
  std::uint64_t seed = 0;
};

/// The options of fit_kmeans.
struct KMeansOptions : KMeansCommonOptions {
  /// The maximum number of iterations per run.
  std::int64_t max_iter = 300;
  /// A run ends when the sum of the squared center shifts is at most `tol` times the mean variance
  /// of the features. Outliers (outliers.hpp) that dominate that variance are excluded from it.
  double tol = 1e-4;
};

/// A fitted k-means model.
struct KMeansModel {
  /// The metric of the fit.
  Metric metric = Metric::euclidean;
  /// (n_clusters, n_features), in the training dtype. Of unit length for the cosine and correlation
  /// metrics.
  Matrix centers;
  /// The nearest center of each training sample.
  std::vector<std::int32_t> labels;
  /// The weighted sum of the training samples' costs.
  double inertia = 0;
  /// The number of iterations of the best run.
  std::int64_t n_iter = 0;
  /// False if the fit stopped at max_iter.
  bool converged = false;
  /// The number of clusters of weight 0, which occur if there are too few distinct samples.
  std::int64_t n_empty = 0;

  /// Assigns samples to clusters.
  /// @param x (n_samples, n_features). May be sparse for the Euclidean and cosine metrics.
  /// @param execution Threads and cancellation.
  /// @return The index of each sample's nearest center.
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the distance from each sample to each center.
  /// @param x,execution As for predict.
  /// @return (n_samples, n_clusters).
  /// @throws InvalidArgument as predict does.
  Matrix transform(const MatrixView& x, const Execution& execution = {}) const;

  /// Evaluates the centers on samples.
  /// @param x,execution As for predict.
  /// @param sample_weight (n_samples), or empty for weights of 1.
  /// @return The negative inertia, so that higher is better.
  /// @throws InvalidArgument as predict does, or if `sample_weight` is invalid.
  double score(const MatrixView& x, Span<double> sample_weight = {},
               const Execution& execution = {}) const;

  /// Identifies the model type in archives.
  static constexpr const char* kind = "cluster.KMeans";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("metric", self.metric);
    visit("cluster_centers_", self.centers);
    visit("labels_", self.labels);
    visit("inertia_", self.inertia);
    visit("n_iter_", self.n_iter);
    visit("converged", self.converged);
    visit("n_empty", self.n_empty);
  }
};

/// Runs Lloyd's algorithm from each initialization.
/// @param x (n_samples, n_features). May be sparse for the Euclidean and cosine metrics.
/// @param options See KMeansOptions.
/// @param sample_weight (n_samples), or empty for weights of 1.
/// @param execution Threads, cancellation and progress.
/// @return The run with the lowest inertia.
/// @throws InvalidArgument if an argument is invalid, or n_samples < n_clusters.
KMeansModel fit_kmeans(const MatrixView& x, const KMeansOptions& options,
                       Span<double> sample_weight = {}, const Execution& execution = {});

// The steps of a distributed fit (see chunks.hpp), for dense samples and any metric but manhattan.
// `model` needs only its metric and centers, and `x` is one chunk.
//
// Initialization by k-means|| (Bahmani et al. 2012), from a model whose only center is a sample:
//   1. For a few rounds: sample_candidates on each chunk, merge_candidates, append_centers.
//   2. accumulate on each chunk, then recluster_candidates.
// Iteration:
//   1. accumulate on each chunk.
//   2. If find_empty_clusters reports any: find_farthest_rows on each chunk, merge_farthest_rows,
//      reassign_farthest_rows.
//   3. update, then has_converged unless step 2 reassigned a row.

/// Computes the sufficient statistics of a chunk. Those of several chunks are added elementwise.
/// @param model The current centers.
/// @param x (n_samples, n_features).
/// @param sample_weight (n_samples), or empty for weights of 1.
/// @param execution Threads and cancellation.
/// @return The *sums*, (n_clusters, n_features + 2). Each row has one cluster's weighted sum of
///   (sample - center), then its total weight, then its inertia.
/// @throws InvalidArgument if an argument is invalid.
Matrix accumulate(const KMeansModel& model, const MatrixView& x, Span<double> sample_weight = {},
                  const Execution& execution = {});

/// Moves each center to the mean of its samples. The center of an empty cluster does not move.
/// @param model The model that was passed to accumulate.
/// @param sums The sums over all chunks.
/// @return The next model, with float64 centers.
/// @throws InvalidArgument if `sums` has the wrong shape.
KMeansModel update(const KMeansModel& model, const MatrixView& sums);

/// Computes each sample's unweighted contribution to the inertia.
/// @param model,x,execution As for accumulate.
/// @return The costs, of shape (n_samples,).
/// @throws InvalidArgument if an argument is invalid.
std::vector<double> compute_costs(const KMeansModel& model, const MatrixView& x,
                                  const Execution& execution = {});

/// Computes the scale that KMeansOptions::tol is relative to.
/// @param model A model with one center, which should lie within the data.
/// @param sums The sums over all chunks.
/// @return The mean of the features' weighted variances.
/// @throws InvalidArgument if `model` has several centers, or `sums` has the wrong shape or no
///   weight.
double compute_mean_variance(const KMeansModel& model, const MatrixView& sums);

/// Tests for convergence.
/// @param previous,current The argument and the result of update.
/// @param tolerance KMeansOptions::tol times compute_mean_variance.
/// @return Whether the sum of the squared center shifts is within `tolerance` plus rounding error.
/// @throws InvalidArgument if the models' centers differ in shape.
bool has_converged(const KMeansModel& previous, const KMeansModel& current, double tolerance);

/// A weighted random sample without replacement (Efraimidis and Spirakis 2006).
struct CandidateSample {
  /// (n_candidates, n_features), in their original order.
  Matrix rows;
  /// The random key of each row. The sample consists of the rows with the lowest keys.
  std::vector<double> keys;
};

/// Draws the candidates of one round of k-means||, in proportion to weight times cost.
/// @param model,x,sample_weight,execution As for accumulate.
/// @param count The maximum number of candidates, typically 2 * n_clusters.
/// @param exponential_variates (n_samples) independent draws from the exponential distribution of
///   rate 1, such as -log(1 - u) for a uniform u.
/// @return The candidates. A sample of weight 0 or cost 0 is never one.
/// @throws InvalidArgument if an argument is invalid.
CandidateSample sample_candidates(const KMeansModel& model, const MatrixView& x, std::size_t count,
                                  Span<double> exponential_variates,
                                  Span<double> sample_weight = {}, const Execution& execution = {});

/// Combines the candidates of several chunks. Results may be merged again.
/// @param parts At least one result of sample_candidates.
/// @param count As for sample_candidates.
/// @return The sample that all chunks together would have given.
/// @throws InvalidArgument if `parts` is empty or inconsistent.
CandidateSample merge_candidates(const std::vector<CandidateSample>& parts, std::size_t count);

/// Adds centers to a model.
/// @param model The candidates so far.
/// @param rows (n_new_centers, n_features).
/// @return `model` with `rows` after its centers.
/// @throws InvalidArgument if `rows` has the wrong shape.
KMeansModel append_centers(const KMeansModel& model, const MatrixView& rows);

/// Clusters the candidates of k-means|| in memory, each weighted by the samples nearest to it.
/// @param candidates A model whose centers are the candidates.
/// @param sums Its sums over all chunks.
/// @param n_clusters,seed As in KMeansOptions.
/// @param execution Threads and cancellation.
/// @return `candidates` with the `n_clusters` initial centers instead.
/// @throws InvalidArgument if an argument is invalid.
KMeansModel recluster_candidates(const KMeansModel& candidates, const MatrixView& sums,
                                 std::int64_t n_clusters, std::uint64_t seed,
                                 const Execution& execution = {});

/// Finds the clusters of weight 0.
/// @param model,sums As for update.
/// @return Their indices, ascending.
/// @throws InvalidArgument if `sums` has the wrong shape.
std::vector<std::int32_t> find_empty_clusters(const KMeansModel& model, const MatrixView& sums);

/// The distinct samples with the highest costs.
struct FarthestRows {
  /// (n_rows, n_features), by descending cost. The lowest index wins a tie.
  Matrix rows;
  /// The total weight of each row and its duplicates.
  std::vector<double> weights;
};

/// Finds the samples that should move to empty clusters.
/// @param model,x,sample_weight,execution As for accumulate.
/// @param count The maximum number of rows, which is the number of empty clusters.
/// @return The farthest rows. A sample of weight 0 or cost 0 is never one.
/// @throws InvalidArgument if an argument is invalid.
FarthestRows find_farthest_rows(const KMeansModel& model, const MatrixView& x, std::size_t count,
                                Span<double> sample_weight = {}, const Execution& execution = {});

/// Combines the farthest rows of several chunks.
/// @param model,count As for find_farthest_rows.
/// @param parts At least one result of find_farthest_rows, in chunk order.
/// @return The farthest rows of all chunks together.
/// @throws InvalidArgument if `parts` is empty or inconsistent.
FarthestRows merge_farthest_rows(const KMeansModel& model, const std::vector<FarthestRows>& parts,
                                 std::size_t count);

/// Reassigns the i-th farthest row, with its duplicates, to the i-th empty cluster.
/// @param model,sums As for update.
/// @param farthest The farthest rows of all chunks.
/// @return The sums after the reassignments.
/// @throws InvalidArgument if an argument is invalid.
Matrix reassign_farthest_rows(const KMeansModel& model, const MatrixView& sums,
                              const FarthestRows& farthest);

/// Moves centers onto samples, for clusters that are still empty after the last iteration.
/// @param model The current centers.
/// @param clusters (n_rows) indices of the centers to move.
/// @param rows (n_rows, n_features). They are normalized for the cosine and correlation metrics.
/// @return `model` with those centers replaced, in the same dtype.
/// @throws InvalidArgument if an index is out of range, or `rows` has the wrong shape.
KMeansModel relocate_centers(const KMeansModel& model, Span<std::int32_t> clusters,
                             const MatrixView& rows);

}  // namespace mlx::classic
