// OPTICS (Ankerst, Breunig, Kriegel and Sander 1999): orders the samples so that clusters of any
// density appear as valleys in the plot of their reachability.
//
// The core distance of a sample is the distance to its min_samples-th nearest sample, counting
// itself. The reachability of sample p is the minimum of max(core_distance(o), distance(o, p)) over
// the samples o before it, and the ordering always continues with the sample of minimum
// reachability.
//
// Cost: far below n_samples^2 in low dimensions, and at worst n_samples^2 * n_features. Memory is
// linear. The ordering is inherently sequential, so only the core distances use threads.
// Ties: of samples with equal reachability, the one with the lowest index is next.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"
#include "mlx/classic/training_data.hpp"

namespace mlx::classic {

/// How clusters are extracted from the reachability plot.
enum class OpticsExtraction : std::uint8_t {
  xi,      ///< Between steep down and steep up areas.
  dbscan,  ///< By the threshold `eps`.
};

/// The parameters of fit_optics.
struct OpticsOptions {
  /// The metric.
  Distance distance;
  /// The number of neighbors that defines a core distance: an integer of at least 2, or a fraction
  /// of n_samples in [0, 1].
  double min_samples = 5;
  /// Samples farther apart than this are not neighbors.
  double max_eps = std::numeric_limits<double>::infinity();
  /// How clusters are extracted.
  OpticsExtraction cluster_method = OpticsExtraction::xi;
  /// The threshold of the DBSCAN extraction. The default and the maximum are `max_eps`.
  std::optional<double> eps;
  /// For the xi extraction: the minimum relative change in reachability at a cluster boundary.
  double xi = 0.05;
  /// For the xi extraction: whether to remove trailing samples whose predecessor is outside their
  /// cluster (Schubert and Gertz 2018).
  bool predecessor_correction = true;
  /// For the xi extraction: a count or a fraction, like `min_samples`, which is the default.
  std::optional<double> min_cluster_size;
};

/// The result of fit_optics.
struct OpticsModel {
  /// The training samples, for `predict`.
  TrainingData training;
  /// The sample indices in cluster order, of shape (n_samples,).
  std::vector<std::int64_t> ordering;
  /// By sample index, of shape (n_samples,). Infinite where it would exceed max_eps.
  std::vector<double> core_distances;
  /// By sample index, of shape (n_samples,). Infinite for a sample that has no predecessor.
  std::vector<double> reachability;
  /// The sample from which each sample was reached, or -1, of shape (n_samples,).
  std::vector<std::int64_t> predecessor;
  /// The cluster of each training sample, or -1 for noise, of shape (n_samples,).
  std::vector<std::int64_t> labels;
  /// The first and last position in `ordering` of each cluster of the xi extraction, flattened from
  /// shape (n_clusters, 2). A cluster precedes those that contain it.
  std::vector<std::int64_t> cluster_hierarchy;

  /// Assigns each sample the label of its nearest training sample.
  /// @param x Of shape (n_queries, n_features), or (n_queries, n_samples) if precomputed.
  /// @param execution Threads, cancellation and progress.
  /// @return Labels of shape (n_queries,). A sample with no finite precomputed distance gets -1.
  /// @throws InvalidArgument if `x` is invalid.
  std::vector<std::int64_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// The model type in saved files.
  static constexpr const char* kind = "cluster.OPTICS";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    TrainingData::fields(self.training, visit);
    visit("ordering_", self.ordering);
    visit("core_distances_", self.core_distances);
    visit("reachability_", self.reachability);
    visit("predecessor_", self.predecessor);
    visit("labels_", self.labels);
    // "cluster_ranges" is the file format's name for scikit-learn's cluster_hierarchy_.
    visit("cluster_ranges", self.cluster_hierarchy);
  }
};

/// Computes the OPTICS ordering, and extracts clusters from it.
/// @param x Of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed.
/// @param options The metric, the ordering's parameters and the cluster extraction.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model, which holds a copy of `x` unless it is precomputed.
/// @throws InvalidArgument if `x` or an option is invalid.
OpticsModel fit_optics(const MatrixView& x, const OpticsOptions& options,
                       const Execution& execution = {});

}  // namespace mlx::classic
