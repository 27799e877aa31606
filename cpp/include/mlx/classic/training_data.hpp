// The training samples that a model retains for nearest neighbor searches.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic {

namespace index {
class SearchIndex;
}

/// All or some of the training samples, with their metric.
struct TrainingData {
  /// The metric, including the parameters that the fit estimated.
  Distance distance;
  /// The number of rows of the training matrix.
  std::int64_t n_samples = 0;
  /// The ascending row indices of the retained samples, of shape (n_retained,).
  std::vector<std::int64_t> retained_indices;
  /// The retained samples, of shape (n_retained, n_features). With precomputed distances, the shape
  /// is (0, n_samples) or (n_samples, n_samples).
  Matrix rows;

  /// For internal use: a cache that the fit builds, or else the first search.
  mutable std::shared_ptr<const index::SearchIndex> index;

  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  /// @param rows_name,indices_name The saved names of `rows` and `retained_indices`.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit, const char* rows_name = "rows",
                     const char* indices_name = "kept") {
    // The saved names are part of the file format, so some differ from the members' names.
    visit("metric", self.distance.metric);
    visit("p", self.distance.p);
    visit("VI", self.distance.inverse_covariance);
    visit("column_kinds", self.distance.columns.kinds);
    visit("column_weights", self.distance.columns.weights);
    visit("column_ranges", self.distance.columns.ranges);
    visit("skip_missing", self.distance.columns.missing_policy);
    visit("clip_outliers", self.distance.columns.outlier_policy);
    visit("expected_differences", self.distance.columns.expected_differences);
    visit("comparison_probabilities", self.distance.columns.comparison_probabilities);
    visit("metric_origin", self.distance.origin);
    visit("n_samples", self.n_samples);
    visit(indices_name, self.retained_indices);
    visit(rows_name, self.rows);
  }
};

}  // namespace mlx::classic
