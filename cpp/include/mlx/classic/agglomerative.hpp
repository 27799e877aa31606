// Agglomerative clustering: starting from one cluster per sample, merge the two nearest clusters
// until one remains. The linkage defines the distance between two clusters. The algorithms follow
// Murtagh (1983) and Muellner (2011).
//
// Cost, for n samples and d features: single, Ward, centroid and median linkage take about
// O(n log n) time in low dimensions, O(n^2 d) at worst, and linear memory. The other linkages take
// O(n^2 d) time and up to 4 n^2 bytes.
//
// Ties: duplicate samples merge first. Other ties allow several valid dendrograms. Which one is
// returned depends on the order of the samples, never on the number of threads.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "mlx/classic/hierarchy_model.hpp"

namespace mlx::classic {

/// The distance between two clusters. Ward, centroid and median linkage require the Euclidean
/// metric.
enum class Linkage : std::uint8_t {
  single,           ///< The minimum distance between their members.
  complete,         ///< The maximum distance between their members.
  average,          ///< The mean distance between their members (UPGMA).
  median_pairwise,  ///< The median of those distances. Up to O(n^3) time and 12 n^2 bytes.
  weighted,         ///< The mean of the distances to a cluster's two children (WPGMA).
  ward,             ///< sqrt(2 * the increase in the within-cluster sum of squares).
  centroid,         ///< The distance between their means (UPGMC).
  median,           ///< As `centroid`, with each center midway between its children's (WPGMC).
};

/// Converts the name of a linkage to its enumerator.
/// @param name The enumerator's name, such as "ward".
/// @param parameter_name The name of the parameter in the error message.
/// @return The linkage.
/// @throws InvalidArgument if `name` is unknown.
Linkage parse_linkage(std::string_view name, const char* parameter_name = "linkage");

/// Computes the agglomerative hierarchy of samples.
/// @param x Samples (n_samples, n_features), or precomputed distances (n_samples, n_samples).
/// @param method The linkage.
/// @param distance The metric between samples.
/// @param sample_weight (n_samples,), or empty for all 1. A sample of weight 0 merges with its
///     nearest sample of positive weight at height 0, and affects no other merge.
/// @param execution Threads, cancellation and progress.
/// @return A dendrogram with n_samples leaves.
/// @throws InvalidArgument for invalid input, or a metric that `method` does not support.
/// @throws InsufficientMemory if `method` needs a distance matrix that does not fit in memory.
Dendrogram linkage(const MatrixView& x, Linkage method, const Distance& distance = {},
                   Span<double> sample_weight = {}, const Execution& execution = {});

/// Computes the agglomerative hierarchy from a condensed distance matrix.
/// @param condensed The upper triangle in row-major order, (n_samples * (n_samples - 1) / 2,).
///     Every linkage except single copies it.
/// @param method The linkage.
/// @param execution Threads, cancellation and progress.
/// @return A dendrogram with n_samples leaves.
/// @throws InvalidArgument for an invalid size, or a distance that is negative or out of range.
/// @throws InsufficientMemory if the copy does not fit in memory.
Dendrogram linkage(Span<double> condensed, Linkage method, const Execution& execution = {});

/// Options of fit_agglomerative and fit_feature_agglomeration.
struct AgglomerativeOptions : CutOptions {
  /// The distance between two clusters.
  Linkage linkage = Linkage::ward;
  /// The metric between their members.
  Distance distance;
};

/// The result of fit_agglomerative.
struct AgglomerativeModel : HierarchyModel {
  /// The model's type in a saved file.
  static constexpr const char* kind = "cluster.AgglomerativeClustering";
};

/// Computes the agglomerative hierarchy of samples, and cuts it into flat clusters.
/// @param x Samples (n_samples, n_features), or precomputed distances (n_samples, n_samples).
/// @param options The linkage, the metric and the cut.
/// @param sample_weight (n_samples,), or empty for all 1.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model, which holds a copy of the samples.
/// @throws InvalidArgument for invalid input or options.
/// @throws InsufficientMemory if the linkage needs a distance matrix that does not fit in memory.
AgglomerativeModel fit_agglomerative(const MatrixView& x, const AgglomerativeOptions& options,
                                     Span<double> sample_weight = {},
                                     const Execution& execution = {});

/// The result of fit_feature_agglomeration: a hierarchy of features.
struct FeatureAgglomerationModel {
  /// The hierarchy, with n_features leaves.
  Dendrogram dendrogram;
  /// The cluster of each feature, (n_features,).
  std::vector<std::int64_t> labels;

  /// Pools each cluster of features into its mean.
  /// @param x Samples (n_samples, n_features).
  /// @param execution Threads, cancellation and progress.
  /// @return (n_samples, n_clusters), with the dtype of `x`.
  /// @throws InvalidArgument if `x` has another number of features, or a non-finite value.
  Matrix transform(const MatrixView& x, const Execution& execution = {}) const;

  /// Broadcasts the value of each cluster to its features.
  /// @param x Pooled samples (n_samples, n_clusters).
  /// @param execution Threads, cancellation and progress.
  /// @return (n_samples, n_features), with the dtype of `x`.
  /// @throws InvalidArgument if `x` has another number of columns, or a non-finite value.
  Matrix inverse_transform(const MatrixView& x, const Execution& execution = {}) const;

  /// The model's type in a saved file.
  static constexpr const char* kind = "cluster.FeatureAgglomeration";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    Dendrogram::fields(self.dendrogram, visit);
    visit("labels_", self.labels);
  }
};

/// Computes the agglomerative hierarchy of features, and cuts it into flat clusters.
/// @param x Samples (n_samples, n_features). With up to 64 features it is normally read in place.
///     Its transpose is copied for more features, and for weighted, Mahalanobis, geographic and
///     general Minkowski metrics.
/// @param options The linkage, the metric and the cut.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument for invalid input or options, or a metric that allows missing values.
/// @throws InsufficientMemory if the linkage needs a distance matrix that does not fit in memory.
FeatureAgglomerationModel fit_feature_agglomeration(const MatrixView& x,
                                                    const AgglomerativeOptions& options,
                                                    const Execution& execution = {});

}  // namespace mlx::classic
