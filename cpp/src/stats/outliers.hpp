// Finds the outliers among training samples, by the rule in mlx/classic/outliers.hpp. If there are
// none, a fit performs the same arithmetic as it would without this step.
#pragma once

#include <cstddef>
#include <vector>

#include "data/row_source.hpp"
#include "data/sample_weights.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::stats {

struct Outliers {
  bool empty() const { return rows.empty(); }
  bool contains(std::size_t row) const;

  /// Returns a weight for each of `row_count` rows that bounds its influence: 1 for an inlier, and
  /// (threshold / distance)^power for an outlier. The result is empty if there are no outliers.
  std::vector<double> compute_mallows_weights(std::size_t row_count, int power) const;

  /// Row indices in ascending order. All of these rows have a positive weight.
  std::vector<std::size_t> rows;
  /// For each of `rows`, its distance divided by the threshold distance.
  std::vector<double> distance_ratios;
};

/// Uses the Euclidean distance from the median, or from the origin for sparse rows. Missing values
/// contribute nothing to a distance.
Outliers find_outliers(parallel::Executor& executor, const data::RowSource& rows,
                       const data::SampleWeights& weights);

/// Finds the outliers of a dense matrix that belong to no small cluster. See
/// select_isolated_outliers.
Outliers find_isolated_outliers(parallel::Executor& executor, MatrixView x,
                                const data::SampleWeights& weights);

/// Finds the rows of a dense matrix that are outliers in at least two features, with the rule
/// applied to each feature alone. Standardization leaves those features almost collinear.
Outliers find_multi_feature_outliers(parallel::Executor& executor, MatrixView x,
                                     const data::SampleWeights& weights);

/// Sample weights that are 0 for outliers. Borrows `weights` if there are none.
class InlierWeights {
 public:
  InlierWeights(const data::SampleWeights& weights, const Outliers& outliers);
  InlierWeights(const InlierWeights&) = delete;
  InlierWeights& operator=(const InlierWeights&) = delete;

  const data::SampleWeights& get() const { return weights_; }

 private:
  std::vector<double> values_;
  data::SampleWeights weights_;
};

}  // namespace mlx::classic::stats
