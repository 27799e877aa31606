// Lloyd's iteration in a distributed fit.
#include <algorithm>
#include <cmath>

#include "algorithms/kmeans/distributed.hpp"
#include "algorithms/kmeans/prediction_input.hpp"
#include "assignment/cluster_sums.hpp"
#include "assignment/nearest_center.hpp"
#include "base/checks.hpp"
#include "data/data_statistics.hpp"
#include "data/shape_checks.hpp"
#include "mlx/classic/kmeans.hpp"

namespace mlx::classic {
namespace {

/// The label of each row of a chunk, and its cost: its unweighted term of the inertia.
struct AssignedChunk {
  AssignedChunk(parallel::Executor& executor, const KMeansModel& model, MatrixView x)
      : input(executor, model, x) {
    base::check_argument(model.metric != Metric::manhattan,
                         "metric='manhattan' is not supported in a distributed fit, since the "
                         "medians of chunks cannot be merged");
    data::check_dense_nonempty(x);
    assignment::Assignment nearest =
        assignment::compute_assignment(executor, input.rows, input.centers);
    labels = std::move(nearest.labels);
    costs = std::move(nearest.reduced_distances);
    if (input.space.normalizes_rows()) input.space.reduced_to_distance(costs.data(), costs.size());
  }

  kmeans::PredictionInput input;
  std::vector<std::int32_t> labels;
  base::Buffer<double> costs;
};

}  // namespace

std::vector<double> compute_costs(const KMeansModel& model, const MatrixView& x,
                                  const Execution& execution) {
  parallel::Executor executor(execution);
  const AssignedChunk chunk(executor, model, x);
  return {chunk.costs.begin(), chunk.costs.end()};
}

Matrix accumulate(const KMeansModel& model, const MatrixView& x, Span<double> sample_weight,
                  const Execution& execution) {
  parallel::Executor executor(execution);
  const AssignedChunk chunk(executor, model, x);
  const distance::MetricRows& rows = chunk.input.rows;
  const data::DenseMatrix& centers = chunk.input.centers;
  const data::SampleWeights weights(sample_weight, x.rows());
  assignment::ClusterSums exact_sums(executor, rows, weights,
                                     data::compute_data_statistics(executor, rows, weights),
                                     centers.rows());
  exact_sums.accumulate_all(executor, chunk.labels);

  const std::size_t n_features = x.cols();
  data::DenseMatrix sums(centers.rows(), n_features + 2);
  for (std::size_t cluster = 0; cluster < sums.rows(); ++cluster) {
    const double weight = exact_sums.compute_weight(std::int32_t(cluster));
    if (weight > 0) exact_sums.compute_mean(std::int32_t(cluster), sums[cluster]);
    for (std::size_t j = 0; j < n_features; ++j)
      sums[cluster][j] = weight * (sums[cluster][j] - centers[cluster][j]);
    sums[cluster][n_features] = weight;
  }
  for (std::size_t row = 0; row < x.rows(); ++row)
    sums[chunk.labels[row]][n_features + 1] += weights[row] * chunk.costs[row];
  return Matrix(sums.view());
}

KMeansModel update(const KMeansModel& model, const MatrixView& sums) {
  kmeans::check_sums_shape(model, sums);
  const std::size_t n_features = model.centers.cols();
  const Execution single_thread{/*n_jobs=*/1, {}, {}};
  parallel::Executor executor(single_thread);
  const distance::MetricSpace space(executor, model.metric, model.centers);
  data::DenseMatrix centers = distance::MetricRows(model.centers, space).to_dense();
  for (std::size_t cluster = 0; cluster < centers.rows(); ++cluster) {
    const double weight = kmeans::get_cluster_weight(sums, cluster);
    for (std::size_t j = 0; j < n_features && weight > 0; ++j)
      centers[cluster][j] += sums(cluster, j) / weight;
  }
  base::Buffer<double> scratch;
  space.transform_rows(centers[0], centers.rows(), scratch);
  KMeansModel updated = model;
  updated.centers = Matrix(centers.view(n_features));
  ++updated.n_iter;
  return updated;
}

double compute_mean_variance(const KMeansModel& model, const MatrixView& sums) {
  base::check_argument(model.centers.rows() == 1, "model must have 1 center, got ",
                       model.centers.rows());
  kmeans::check_sums_shape(model, sums);
  const std::size_t n_features = model.centers.cols();
  const double weight = kmeans::get_cluster_weight(sums, /*cluster=*/0),
               inertia = sums(0, n_features + 1);
  base::check_argument(weight > 0, "the total weight in sums must be positive, got ", weight);
  // Between unit vectors, the squared Euclidean distance is twice the cosine distance.
  const double sum_of_squares = model.metric == Metric::euclidean ? inertia : 2 * inertia;
  double squared_mean_offset = 0;
  for (std::size_t j = 0; j < n_features; ++j) {
    const double mean_offset = sums(0, j) / weight;
    squared_mean_offset += mean_offset * mean_offset;
  }
  return std::max(sum_of_squares / weight - squared_mean_offset, 0.0) / double(n_features);
}

bool has_converged(const KMeansModel& previous, const KMeansModel& current, double tolerance) {
  const MatrixView old_centers = previous.centers, new_centers = current.centers;
  base::check_argument(old_centers.rows() == new_centers.rows(), "current must have ",
                       old_centers.rows(), " centers, as previous does, got ", new_centers.rows());
  data::check_dense_nonempty(old_centers, "previous.centers");
  data::check_dense_shape(new_centers, old_centers.cols(), "current.centers");
  double squared_shift = 0, squared_ulps = 0;
  for (std::size_t cluster = 0; cluster < new_centers.rows(); ++cluster) {
    for (std::size_t j = 0; j < new_centers.cols(); ++j) {
      const double shift = new_centers(cluster, j) - old_centers(cluster, j);
      const double magnitude = std::abs(new_centers(cluster, j));
      const double ulp = std::nextafter(magnitude, base::kInfinity) - magnitude;
      squared_shift += shift * shift;
      squared_ulps += ulp * ulp;
    }
  }
  // The sums are relative to the centers, so a converged center can still change by a few ULPs. The
  // factor 16 allows 4 ULPs per coordinate.
  return squared_shift <= tolerance + 16 * squared_ulps;
}

}  // namespace mlx::classic
