// The scores that are functions of the cluster centroids: sums of squares, Calinski-Harabasz and
// Davies-Bouldin.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/metrics/centroids.hpp"
#include "algorithms/metrics/partition.hpp"
#include "base/checks.hpp"
#include "data/data_statistics.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "linalg/panels.hpp"
#include "mlx/classic/cluster_scores.hpp"
#include "simd/distance.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic {
namespace {

template <class T>
double sum_values(const std::vector<T>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Returns the centroids, and validates the values of `x`.
metrics::Centroids compute_centroids(parallel::Executor& executor, MatrixView x, LabelView labels,
                                     const std::vector<std::size_t>& cluster_sizes) {
  metrics::Centroids centroids(executor, x, labels, cluster_sizes);
  // An invalid value in any cluster takes this sum out of range, so valid input without noise needs
  // no separate validation pass.
  const double inertia = sum_values(centroids.squared_distance_sums);
  if (!(inertia > 1e-200 && inertia < 1e200) || labels.has_noise())
    data::compute_data_statistics(executor, x, data::SampleWeights(/*values=*/{}, x.rows()));
  return centroids;
}

SumsOfSquares decompose_sum_of_squares(MatrixView x, LabelView labels,
                                       const std::vector<std::size_t>& cluster_sizes,
                                       const Execution& execution) {
  parallel::Executor executor(execution);
  const metrics::Centroids centroids = compute_centroids(executor, x, labels, cluster_sizes);
  const double n_clustered = sum_values(cluster_sizes);
  std::vector<double> overall_mean(x.cols()), separation(cluster_sizes.size());
  for (std::size_t c = 0; c < cluster_sizes.size(); ++c) {
    const auto size = double(cluster_sizes[c]);
    for (std::size_t j = 0; j < x.cols(); ++j)
      overall_mean[j] += centroids.means[c][j] * (size / n_clustered);
  }
  for (std::size_t c = 0; c < cluster_sizes.size(); ++c) {
    const auto size = double(cluster_sizes[c]);
    for (std::size_t j = 0; j < x.cols(); ++j)
      separation[c] += size * std::pow(centroids.means[c][j] - overall_mean[j], 2);
  }
  if (!std::isfinite(sum_values(separation))) data::throw_out_of_range(executor, x);
  return {centroids.squared_distance_sums, separation};
}

}  // namespace

SumsOfSquares compute_sums_of_squares(const MatrixView& x, LabelView labels,
                                      const Execution& execution) {
  data::check_dense_nonempty(x);
  const std::vector<std::size_t> cluster_sizes = metrics::count_cluster_sizes(x, labels);
  base::check_argument(!cluster_sizes.empty(),
                       "labels must contain at least one cluster, got only noise; "
                       "noise_label=None counts it as a cluster");
  return decompose_sum_of_squares(x, labels, cluster_sizes, execution);
}

double calinski_harabasz_score(const MatrixView& x, LabelView labels, const Execution& execution) {
  data::check_dense_nonempty(x);
  const std::vector<std::size_t> cluster_sizes = metrics::count_cluster_sizes(x, labels);
  metrics::check_cluster_count(cluster_sizes, x.rows());
  const SumsOfSquares sums = decompose_sum_of_squares(x, labels, cluster_sizes, execution);
  const double n = sum_values(cluster_sizes);
  const auto k =
      double(cluster_sizes.size() - std::count(cluster_sizes.begin(), cluster_sizes.end(), 0));
  const double within = sum_values(sums.cohesion), between = sum_values(sums.separation);
  if (within == 0) return between > 0 ? base::kInfinity : 1;
  return between / within * (n - k) / (k - 1);
}

double davies_bouldin_score(const MatrixView& x, LabelView labels, const Execution& execution) {
  data::check_dense_nonempty(x);
  const std::vector<std::size_t> cluster_sizes = metrics::count_cluster_sizes(x, labels);
  metrics::check_cluster_count(cluster_sizes, x.rows());
  parallel::Executor executor(execution);
  const metrics::Centroids centroids = compute_centroids(executor, x, labels, cluster_sizes);
  std::vector<const double*> means;
  std::vector<double> scatters;
  for (std::size_t c = 0; c < cluster_sizes.size(); ++c) {
    if (cluster_sizes[c] == 0) continue;
    means.push_back(centroids.means[c]);
    scatters.push_back(centroids.distance_sums[c] / double(cluster_sizes[c]));
  }
  const std::size_t k = means.size();
  linalg::Float64Panels panels(k, x.cols());
  for (std::size_t c = 0; c < k; ++c) panels.set_point(c, means[c]);

  const auto sum_max_ratios = [&](const parallel::Chunk& chunk) {
    data::DenseMatrix separations(chunk.size(), panels.padded_size());
    simd::get_distance_kernels().compute_distance_matrix(
        {simd::Norm::squared_l2, /*p=*/2, x.cols()}, &means[chunk.begin], chunk.size(),
        panels.panel_data(0), k, separations[0], separations.cols());
    simd::get_row_kernels().apply_sqrt(separations[0], chunk.size() * separations.cols());
    double sum = 0;
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      const double* row = separations[i - chunk.begin];
      double max_ratio = 0;
      for (std::size_t j = 0; j < k; ++j) {
        if (j == i) continue;
        const double ratio = row[j] > 0 ? (scatters[i] + scatters[j]) / row[j] : base::kInfinity;
        max_ratio = std::max(max_ratio, ratio);
      }
      sum += max_ratio;
    }
    return sum;
  };
  const parallel::ChunkSchedule schedule(k, double(k) * (2 + 0.1 * double(x.cols())),
                                         /*max_grain=*/24);
  return executor.parallel_sum(schedule, sum_max_ratios) / double(k);
}

}  // namespace mlx::classic
