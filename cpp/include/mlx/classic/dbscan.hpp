// DBSCAN (Ester, Kriegel, Sander and Xu 1996). A sample is a *core* sample if the weights of the
// samples within eps, including its own, sum to at least min_samples. Core samples within eps of
// each other are in one cluster. Any other sample within eps of a core sample is a *border* sample,
// and the remainder are *noise*. An infinite precomputed distance is no edge, at any eps.
//
// Cost: about n_samples * log(n_samples) in low dimensions, and at worst n_samples^2 * n_features.
// Memory is linear at any eps, because no neighbor lists are stored.
// Ties: a border sample joins its nearest core sample; of equidistant ones, the lexicographically
// smallest (with precomputed distances, the one with the lowest index). The partition is therefore
// independent of the order of the samples. Clusters are numbered in order of their first core
// sample.
#pragma once

#include <cstdint>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"
#include "mlx/classic/training_data.hpp"

namespace mlx::classic {

/// The parameters of fit_dbscan.
struct DbscanOptions {
  Distance distance;             ///< The metric.
  double eps = 0.5;              ///< The inclusive radius of a neighborhood. Must be positive.
  std::int64_t min_samples = 5;  ///< The minimum weight of a core sample's neighborhood.
};

/// The role of a training sample in the clustering.
enum class PointType : std::uint8_t { core, border, noise };

/// The result of fit_dbscan.
struct DbscanModel {
  /// The `eps` of the fit.
  double eps = 0;
  /// The core samples and their row indices.
  TrainingData core_samples;
  /// The cluster of each training sample, or -1 for noise, of shape (n_samples,).
  std::vector<std::int64_t> labels;
  /// The radius of the searches. It is `eps`, unless both the samples and `eps` are float32 values:
  /// then it is the largest distance that rounds to `eps`.
  double search_radius = 0;

  /// @return The type of each training sample, of shape (n_samples,).
  std::vector<PointType> point_types() const;

  /// Assigns each sample to the cluster of its nearest core sample.
  /// @param x Of shape (n_queries, n_features), or (n_queries, n_samples) if precomputed.
  /// @param execution Threads, cancellation and progress.
  /// @return Labels of shape (n_queries,), with -1 where no core sample is within `eps`.
  /// @throws InvalidArgument if `x` is invalid.
  std::vector<std::int64_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// The model type in saved files.
  static constexpr const char* kind = "cluster.DBSCAN";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("eps", self.eps);
    visit("search_radius", self.search_radius);
    TrainingData::fields(self.core_samples, visit, "components_", "core_sample_indices_");
    visit("labels_", self.labels);
  }
};

/// Clusters the samples with DBSCAN.
/// @param x Of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed.
/// @param options The metric and the density threshold.
/// @param sample_weight Empty, or of shape (n_samples,). A sample of weight 0 is never a core
///   sample, and is labeled as by `predict`.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if `x`, `sample_weight` or an option is invalid.
DbscanModel fit_dbscan(const MatrixView& x, const DbscanOptions& options,
                       Span<double> sample_weight = {}, const Execution& execution = {});

/// Suggests an eps: the knee of the sorted distances from each sample to its min_samples-th
/// nearest, counting itself. The knee is the point farthest below the chord (Satopaa et al. 2011).
/// The highest 1% of the distances and any further outliers are excluded, so that they cannot move
/// it.
/// @param x Of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed.
/// @param min_samples The value to be used for DBSCAN, in [2, n_samples].
/// @param distance The metric.
/// @param execution Threads, cancellation and progress.
/// @return A positive distance.
/// @throws InvalidArgument if an argument is invalid, or precomputed distances have too few edges.
double suggest_eps(const MatrixView& x, std::int64_t min_samples, const Distance& distance = {},
                   const Execution& execution = {});

}  // namespace mlx::classic
