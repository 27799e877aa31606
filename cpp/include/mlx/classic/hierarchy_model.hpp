// The options and the fitted state that agglomerative and divisive clustering have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/dendrogram.hpp"
#include "mlx/classic/training_data.hpp"

namespace mlx::classic {

/// Where to cut a dendrogram into flat clusters. Exactly one field must be set.
struct CutOptions {
  /// The number of clusters.
  std::optional<std::int64_t> n_clusters = 2;
  /// Clusters are not merged at or above this height.
  std::optional<double> distance_threshold;
};

/// A dendrogram of samples, and its cut.
struct HierarchyModel {
  /// The training samples of positive weight.
  TrainingData training;
  /// The hierarchy, with n_samples leaves.
  Dendrogram dendrogram;
  /// The cluster of each training sample, (n_samples,), numbered in order of first occurrence.
  std::vector<std::int64_t> labels;

  /// Assigns each query the label of its nearest training sample.
  /// @param x Queries (n_queries, n_features), or precomputed distances (n_queries, n_samples).
  /// @param execution Threads, cancellation and progress.
  /// @return Labels (n_queries,).
  /// @throws InvalidArgument if `x` has another number of columns, or an invalid value.
  std::vector<std::int64_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    TrainingData::fields(self.training, visit);
    Dendrogram::fields(self.dendrogram, visit);
    visit("labels_", self.labels);
  }
};

}  // namespace mlx::classic
