// The samples of a clustering, grouped by cluster for scoring.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/index_view.hpp"
#include "mlx/classic/labels.hpp"
#include "mlx/classic/training_data.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::metrics {

/// Returns the number of samples with each label, which may be 0. Checks the shapes.
std::vector<std::size_t> count_cluster_sizes(MatrixView x, LabelView labels);

/// Requires from 2 to n - 1 non-empty clusters, where n excludes noise and `n_samples` includes it.
void check_cluster_count(const std::vector<std::size_t>& cluster_sizes, std::size_t n_samples);

/// Orders the non-noise samples by cluster, and renumbers the non-empty clusters in ascending order
/// of size. A *point* is an index in this order, so each cluster is a range of points.
class Partition {
 public:
  Partition(MatrixView x, LabelView labels);

  std::size_t n_points() const { return sample_indices_.size(); }
  std::size_t n_clusters() const { return offsets_.size() - 1; }
  /// The row of `x` of each point.
  const std::vector<std::size_t>& sample_indices() const { return sample_indices_; }
  /// The renumbered cluster of each point.
  const std::vector<std::int32_t>& labels() const { return labels_; }

  std::size_t get_cluster(std::size_t point) const { return labels_[point]; }
  std::size_t get_cluster_size(std::size_t cluster) const {
    return offsets_[cluster + 1] - offsets_[cluster];
  }
  data::IndexView get_members(std::size_t cluster) const {
    return data::IndexView::range(offsets_[cluster], get_cluster_size(cluster));
  }

  /// Validates and borrows `x`, and fits the metric's parameters on the non-noise samples.
  TrainingData fit_metric(parallel::Executor& executor, MatrixView x,
                          const Distance& distance) const;

  /// Sorts the points of each cluster by value, so that no tie or rounding depends on the order of
  /// the rows of `x`, which must have been validated.
  void sort_members(parallel::Executor& executor, MatrixView x, Metric metric);

 private:
  std::vector<std::size_t> sample_indices_;
  /// The first point of each cluster, followed by n_points().
  std::vector<std::size_t> offsets_{0};
  std::vector<std::int32_t> labels_;
};

}  // namespace mlx::classic::metrics
