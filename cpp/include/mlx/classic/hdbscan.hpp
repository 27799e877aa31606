// HDBSCAN (Campello, Moulavi and Sander 2013): builds the hierarchy of DBSCAN's core clusters over
// all eps, and selects the most stable ones.
//
// The core distance of a sample is the distance to its min_samples-th nearest sample, counting
// itself. The hierarchy is the exact minimum spanning tree under the mutual reachability distance
// max(core_distance(i), core_distance(j), distance(i, j)). An infinite precomputed distance is no
// edge, and no cluster spans two connected components.
//
// Cost: about n_samples * log(n_samples) in low dimensions, and at worst n_samples^2 * n_features.
// Memory is linear.
// Ties: edges of equal height are removed together, so the partition depends neither on the choice
// of spanning tree nor on the order of the samples. Clusters are numbered in order of first sample.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/dendrogram.hpp"
#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"
#include "mlx/classic/training_data.hpp"

namespace mlx::classic {

/// How flat clusters are selected from the condensed tree.
enum class ClusterSelection : std::uint8_t {
  excess_of_mass,  ///< The disjoint clusters of maximum total stability.
  leaf,            ///< The leaves.
};

/// The parameters of fit_hdbscan.
struct HdbscanOptions {
  /// The metric.
  Distance distance;
  /// The minimum number of samples in a cluster. At least 2.
  std::int64_t min_cluster_size = 5;
  /// The number of neighbors that defines a core distance. The default is `min_cluster_size`.
  std::optional<std::int64_t> min_samples;
  /// How flat clusters are selected.
  ClusterSelection cluster_selection_method = ClusterSelection::excess_of_mass;
  /// Clusters that split below this distance remain merged (Malzer and Baum 2020).
  double cluster_selection_epsilon = 0;
  /// The maximum size of a cluster that ClusterSelection::excess_of_mass selects.
  std::optional<std::int64_t> max_cluster_size;
  /// Whether the root of the condensed tree can be selected.
  bool allow_single_cluster = false;
  /// The divisor of pairwise distances. Core distances are not divided.
  double alpha = 1;
  /// Whether to compute HdbscanModel::centroids.
  bool store_centroids = false;
  /// Whether to compute HdbscanModel::medoids. The cost is quadratic in each cluster's size.
  bool store_medoids = false;
};

/// The result of fit_hdbscan.
struct HdbscanModel {
  /// The training samples, for `predict`.
  TrainingData training;
  /// The cluster of each training sample, or -1 for noise, of shape (n_samples,).
  std::vector<std::int64_t> labels;
  /// Membership strengths in [0, 1], of shape (n_samples,): the density 1 / height at which a
  /// sample leaves its cluster, relative to the density at which the cluster ends. 0 for noise.
  std::vector<double> probabilities;
  /// The hierarchy in Sibson's (1973) pointer representation, of shape (n_samples,). A cluster is
  /// represented by its lowest sample index, and that of sample i merges into that of parents[i].
  std::vector<std::int64_t> parents;
  /// The height of each of those merges. Sample 0 is its own parent at infinity, and the first
  /// sample of any other connected component merges with it at infinity.
  std::vector<double> heights;
  /// The cluster means weighted by `probabilities`, of shape (n_clusters, n_features), or with no
  /// columns unless requested. Spherical means for haversine, great_circle, cosine and correlation.
  Matrix centroids;
  /// The cluster medoids, weighted and shaped as `centroids`.
  Matrix medoids;

  /// Assigns each sample the label of its nearest training sample.
  /// @param x Of shape (n_queries, n_features), or (n_queries, n_samples) if precomputed.
  /// @param execution Threads, cancellation and progress.
  /// @return Labels of shape (n_queries,). A sample with no finite precomputed distance gets -1.
  /// @throws InvalidArgument if `x` is invalid.
  std::vector<std::int64_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Converts the hierarchy to a binary tree. Clusters that merge at one height join the first of
  /// them in sequence, so only a cut between distinct heights is meaningful.
  /// @param execution Threads, cancellation and progress.
  /// @return The single-linkage tree under mutual reachability. Its heights are finite: connected
  ///   components merge at the largest float32, or at the maximum other height if that is larger.
  /// @throws InvalidArgument if the fields are inconsistent.
  Dendrogram dendrogram(const Execution& execution = {}) const;

  /// Cuts the hierarchy at one height, which gives DBSCAN's clusters without border samples.
  /// @param cut_distance Samples that merge strictly below this height share a cluster.
  /// @param min_cluster_size Smaller clusters are labeled as noise.
  /// @return Labels of shape (n_samples,), with -1 for noise.
  /// @throws InvalidArgument if `cut_distance` is negative or `min_cluster_size` is less than 1.
  std::vector<std::int64_t> dbscan_clustering(double cut_distance,
                                              std::int64_t min_cluster_size = 5) const;

  /// The model type in saved files.
  static constexpr const char* kind = "cluster.HDBSCAN";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    TrainingData::fields(self.training, visit);
    visit("labels_", self.labels);
    visit("probabilities_", self.probabilities);
    visit("parents", self.parents);
    visit("heights", self.heights);
    visit("centroids_", self.centroids);
    visit("medoids_", self.medoids);
  }
};

/// Clusters the samples with HDBSCAN.
/// @param x Of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed.
/// @param options The metric, the hierarchy's parameters and the cluster selection.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model, which holds a copy of `x` unless it is precomputed.
/// @throws InvalidArgument if `x` or an option is invalid, or if sparse precomputed distances that
///   store no infinity are disconnected or have too few entries in a row.
HdbscanModel fit_hdbscan(const MatrixView& x, const HdbscanOptions& options,
                         const Execution& execution = {});

}  // namespace mlx::classic
