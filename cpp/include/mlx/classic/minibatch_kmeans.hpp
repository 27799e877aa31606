// Mini-batch k-means (Sculley 2010) minimizes the inertia of kmeans.hpp from random batches. Each
// center is the running mean of all samples that have been assigned to it. Manhattan is not
// supported, since a median cannot be updated incrementally.
// Cost: O(batch_size * n_clusters * n_features) per step.
// Ties: as in kmeans.hpp. The assignment of a batch is exact.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/kmeans.hpp"

namespace mlx::classic {

/// The options of fit_minibatch_kmeans and partial_fit.
struct MiniBatchKMeansOptions : KMeansCommonOptions {
  /// The maximum number of passes over the data.
  std::int64_t max_iter = 100;
  /// The number of samples per step, drawn by weight with replacement.
  std::int64_t batch_size = 1024;
  /// As KMeansOptions::tol, but 0 disables this stopping criterion.
  double tol = 0;
  /// Stop after this many batches without a new minimum of the smoothed inertia. Unset: never.
  std::optional<std::int64_t> max_no_improvement = 10;
  /// The number of samples for the initialization. Unset: 3 * batch_size. A value below n_clusters
  /// is replaced with 3 * n_clusters.
  std::optional<std::int64_t> init_size;
  /// A center whose weight is below this fraction of the largest periodically moves to a sample.
  double reassignment_ratio = 0.01;
  /// Whether to label all samples at the end. If not, `labels` is empty and `inertia` is estimated.
  bool compute_labels = true;
};

/// A k-means model with the state that partial_fit continues from.
struct MiniBatchKMeansModel : KMeansModel {
  /// The number of batches so far.
  std::int64_t n_steps = 0;
  /// (n_clusters) total weight that has been assigned to each center.
  std::vector<double> counts;
  /// (n_clusters * n_features) rounding errors of `centers`, so that small updates still accumulate
  /// in float32.
  std::vector<double> center_residuals;
  /// The number of samples since centers were last considered for reassignment.
  std::int64_t n_samples_since_reassignment = 0;

  /// Identifies the model type in archives.
  static constexpr const char* kind = "cluster.MiniBatchKMeans";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    KMeansModel::fields(self, visit);
    visit("n_steps_", self.n_steps);
    visit("counts", self.counts);
    // "remainders" is the file format's name for the rounding errors of the centers.
    visit("remainders", self.center_residuals);
    visit("rows_since_reassignment", self.n_samples_since_reassignment);
  }
};

/// Takes steps on random batches until a stopping criterion holds.
/// @param x (n_samples, n_features). May be sparse for the Euclidean and cosine metrics.
/// @param options See MiniBatchKMeansOptions.
/// @param sample_weight (n_samples), or empty for weights of 1.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if an argument is invalid, or n_samples < n_clusters.
MiniBatchKMeansModel fit_minibatch_kmeans(const MatrixView& x,
                                          const MiniBatchKMeansOptions& options,
                                          Span<double> sample_weight = {},
                                          const Execution& execution = {});

/// Takes one step with all of `x` as the batch.
/// @param model The previous result, or a default-constructed model for the first batch.
/// @param x,options,sample_weight,execution As for fit_minibatch_kmeans.
/// @return The updated model, whose `labels` and `inertia` are those of `x`.
/// @throws InvalidArgument if an argument is invalid, or n_clusters or metric differ from `model`.
MiniBatchKMeansModel partial_fit(const MiniBatchKMeansModel& model, const MatrixView& x,
                                 const MiniBatchKMeansOptions& options,
                                 Span<double> sample_weight = {}, const Execution& execution = {});

}  // namespace mlx::classic
