#include "assignment/running_means.hpp"

#include <cmath>

#include "assignment/cluster_sums.hpp"
#include "base/checks.hpp"
#include "data/sparse_row.hpp"

namespace mlx::classic::assignment {
namespace {

void check_total_weight(double total_weight) {
  base::check_argument(std::isfinite(total_weight),
                       "the sum of sample_weight over all batches overflows float64; rescale it");
}

/// Does not use ClusterSums, whose size far exceeds the number of stored values in a batch.
void add_sparse_batch(parallel::Executor& executor, const distance::MetricRows& batch,
                      const data::SampleWeights& weights, const std::vector<std::int32_t>& labels,
                      data::DenseMatrix& means, std::vector<double>& total_weights) {
  std::vector<std::vector<std::size_t>> rows_by_cluster(means.rows());
  for (std::size_t row = 0; row < labels.size(); ++row) rows_by_cluster[labels[row]].push_back(row);
  const std::size_t n_dims = batch.n_dims();
  const parallel::ChunkSchedule schedule(means.rows(), double(n_dims), /*max_grain=*/1);
  executor.parallel_for(schedule, [&](std::size_t cluster) {
    double* mean = means[cluster];
    double& total_weight = total_weights[cluster];
    const double old_weight = total_weight;
    for (const std::size_t row : rows_by_cluster[cluster]) total_weight += weights[row];
    check_total_weight(total_weight);
    if (total_weight == old_weight) return;
    const double old_fraction = old_weight / total_weight;
    for (std::size_t j = 0; j < n_dims; ++j) mean[j] *= old_fraction;
    data::SparseRow point;
    for (const std::size_t row : rows_by_cluster[cluster]) {
      point.read(batch, row);
      for (std::size_t i = 0; i < point.size(); ++i)
        mean[point.columns()[i]] += weights[row] / total_weight * point.values()[i];
    }
    base::Buffer<double> scratch;
    batch.space().transform_rows(mean, /*row_count=*/1, scratch);
  });
}

}  // namespace

void update_running_means(parallel::Executor& executor, const distance::MetricRows& batch,
                          const data::SampleWeights& weights,
                          const data::DataStatistics& statistics,
                          const std::vector<std::int32_t>& labels, data::DenseMatrix& means,
                          std::vector<double>& total_weights) {
  if (batch.is_sparse())
    return add_sparse_batch(executor, batch, weights, labels, means, total_weights);
  ClusterSums sums(executor, batch, weights, statistics, means.rows());
  sums.accumulate_all(executor, labels);
  const std::vector<std::int32_t> clusters = sums.pop_changed_clusters();
  const parallel::ChunkSchedule schedule(clusters.size(), sums.estimate_mean_ns(),
                                         /*max_grain=*/16);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    base::Buffer<double> batch_mean(batch.n_dims()), scratch;
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      const double batch_weight = sums.compute_weight(clusters[i]);
      if (batch_weight == 0) continue;
      double* mean = means[clusters[i]];
      double& total_weight = total_weights[clusters[i]];
      const double old_fraction = total_weight / (total_weight + batch_weight);
      sums.compute_mean(clusters[i], batch_mean.data());
      for (std::size_t j = 0; j < batch_mean.size(); ++j)
        mean[j] = batch_mean[j] + (mean[j] - batch_mean[j]) * old_fraction;
      batch.space().transform_rows(mean, /*row_count=*/1, scratch);
      total_weight += batch_weight;
      check_total_weight(total_weight);
    }
  });
}

}  // namespace mlx::classic::assignment
