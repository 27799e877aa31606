#include "algorithms/metrics/partition.hpp"

#include <algorithm>
#include <numeric>

#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/row_order.hpp"
#include "data/shape_checks.hpp"
#include "index/training_data.hpp"

namespace mlx::classic::metrics {

std::vector<std::size_t> count_cluster_sizes(MatrixView x, LabelView labels) {
  // Any number of features is valid, so the expected number is x.cols().
  data::check_shape(x, x.cols());
  base::check_argument(labels.size() == x.rows(), "labels must have n_samples=", x.rows(),
                       " entries, got ", labels.size());
  std::vector<std::size_t> sizes(labels.n_clusters());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] != data::kNoise) ++sizes[labels[i]];
  }
  return sizes;
}

void check_cluster_count(const std::vector<std::size_t>& cluster_sizes, std::size_t n_samples) {
  const std::size_t n_clusters =
      cluster_sizes.size() - std::count(cluster_sizes.begin(), cluster_sizes.end(), 0);
  const std::size_t n_clustered =
      std::accumulate(cluster_sizes.begin(), cluster_sizes.end(), std::size_t{0});
  base::check_argument(n_clusters >= 2 && n_clusters < n_clustered, "Number of labels is ",
                       n_clusters, ". Valid values are 2 to n_samples - 1 (inclusive)",
                       n_clustered < n_samples
                           ? ". Noise is excluded; noise_label=None counts it as a cluster"
                           : "");
}

Partition::Partition(MatrixView x, LabelView labels) {
  const std::vector<std::size_t> sizes = count_cluster_sizes(x, labels);
  check_cluster_count(sizes, x.rows());
  std::vector<std::size_t> labels_by_size(sizes.size());
  std::iota(labels_by_size.begin(), labels_by_size.end(), 0);
  std::stable_sort(labels_by_size.begin(), labels_by_size.end(),
                   [&](std::size_t a, std::size_t b) { return sizes[a] < sizes[b]; });

  // Counting sort of the samples by renumbered cluster.
  std::vector<std::size_t> next_points(sizes.size());
  for (const std::size_t label : labels_by_size) {
    if (sizes[label] == 0) continue;
    next_points[label] = offsets_.back();
    labels_.resize(offsets_.back() + sizes[label], static_cast<std::int32_t>(n_clusters()));
    offsets_.push_back(labels_.size());
  }
  sample_indices_.resize(labels_.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] != data::kNoise) sample_indices_[next_points[labels[i]]++] = i;
  }
}

TrainingData Partition::fit_metric(parallel::Executor& executor, MatrixView x,
                                   const Distance& distance) const {
  std::vector<double> sample_weight;
  if (n_points() < x.rows()) {
    sample_weight.resize(x.rows());
    for (const std::size_t i : sample_indices_) sample_weight[i] = 1;
  }
  return index::borrow_training_data(executor, x, distance, sample_weight);
}

void Partition::sort_members(parallel::Executor& executor, MatrixView x, Metric metric) {
  if (metric == Metric::precomputed)
    return data::sort_rows_by_distances(executor, x, offsets_, sample_indices_);
  for (std::size_t c = 0; c < n_clusters(); ++c) {
    data::sort_rows_by_values(executor, x, sample_indices_.data() + offsets_[c],
                              sample_indices_.data() + offsets_[c + 1]);
  }
}

}  // namespace mlx::classic::metrics
