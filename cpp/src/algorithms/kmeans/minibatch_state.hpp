// The centers of mini-batch k-means during training, and the step that updates them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/kmeans/kmeans_problem.hpp"
#include "base/random.hpp"
#include "mlx/classic/minibatch_kmeans.hpp"

namespace mlx::classic::kmeans {

/// What to do about clusters that have none of the problem's rows at the end.
enum class EmptyClusterPolicy : std::uint8_t { keep, fill };

class MiniBatchState {
 public:
  /// Continues from the counters of `model`. Borrows `problem` and `options`.
  MiniBatchState(parallel::Executor& executor, const KMeansProblem& problem,
                 const MiniBatchKMeansOptions& options, data::DenseMatrix centers,
                 MiniBatchKMeansModel model);

  const data::DenseMatrix& centers() const { return centers_; }
  std::int64_t n_steps() const { return model_.n_steps; }
  /// The random stream of the next step.
  base::Random make_step_random() const;

  /// Exempts the outliers' centers from reassignment. An outlier without a dedicated center
  /// displaces another center whenever it is drawn.
  void pin_outlier_centers(const stats::Outliers& outliers);

  /// Moves duplicate centers, left by batches with too few distinct rows, onto the problem's rows.
  void relocate_duplicate_centers();

  /// Assigns `batch` and updates the centers. Returns the scaled inertia of its inliers before the
  /// update.
  double run_step(const distance::MetricRows& batch, const data::SampleWeights& weights,
                  base::Random& random, const stats::Outliers& outliers = {});

  /// `scaled_inertia_estimate` is used if options.compute_labels is false.
  MiniBatchKMeansModel build_model(double scaled_inertia_estimate, EmptyClusterPolicy policy) &&;

 private:
  std::vector<std::int32_t> assign_rows(const distance::MetricRows& rows) const;
  double compute_inlier_inertia(const distance::MetricRows& batch,
                                const data::SampleWeights& weights,
                                const std::vector<std::int32_t>& labels,
                                const stats::Outliers& outliers) const;
  /// Whether `point` equals one of the first `center_count` centers, up to rounding error.
  bool coincides_with_center(const double* point, std::size_t center_count) const;
  /// False if a subsample has a row in every cluster, which saves labeling all rows.
  bool may_have_empty_cluster() const;
  /// Moves the centers with the lowest counts to random rows, using at most half of `batch`.
  void reassign_low_count_centers(const distance::MetricRows& batch,
                                  const data::SampleWeights& weights, base::Random& random);

  parallel::Executor& executor_;
  const KMeansProblem& problem_;
  const MiniBatchKMeansOptions& options_;
  data::DenseMatrix centers_;
  MiniBatchKMeansModel model_;
  std::vector<char> is_pinned_;
};

}  // namespace mlx::classic::kmeans
