#include "algorithms/kmeans/kmeans_problem.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "assignment/center_distances.hpp"
#include "assignment/kmeans_plus_plus.hpp"
#include "base/checks.hpp"
#include "base/random.hpp"
#include "base/system_limits.hpp"
#include "data/resample.hpp"
#include "data/shape_checks.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::kmeans {
namespace {

/// An upper bound on the magnitude of any center's coordinates, in any iteration.
double compute_max_abs_bound(parallel::Executor& executor, const distance::MetricRows& rows,
                             const data::DataStatistics& statistics,
                             const std::vector<MatrixView>& initial_centers) {
  double bound = rows.space().normalizes_rows() ? 1 : statistics.max_abs;
  for (const MatrixView centers : initial_centers) {
    const distance::MetricRows points(centers, rows.space());
    const data::SampleWeights uniform(/*values=*/{}, centers.rows());
    bound =
        std::max(bound, data::compute_data_statistics(executor, points, uniform, "init").max_abs);
  }
  return bound;
}

double compute_inlier_variance(parallel::Executor& executor, const distance::MetricRows& rows,
                               const data::SampleWeights& weights,
                               const stats::Outliers& outliers) {
  const stats::InlierWeights inlier_weights(weights, outliers);
  return data::compute_data_statistics(executor, rows, inlier_weights.get()).mean_variance;
}

/// get_distances(chunk) returns the reduced distances of the chunk's rows.
template <class GetDistances>
double sum_scaled_costs(parallel::Executor& executor, const distance::MetricRows& rows,
                        const data::SampleWeights& weights, const GetDistances& get_distances) {
  const double sum =
      executor.parallel_sum(rows.make_schedule(/*work_ns=*/3), [&](const parallel::Chunk& chunk) {
        const double* distances = get_distances(chunk);
        double chunk_sum = 0;
        for (std::size_t i = 0; i < chunk.size(); ++i)
          chunk_sum += weights.scaled(chunk.begin + i) * distances[i];
        return chunk_sum;
      });
  // Between unit vectors, the squared Euclidean distance is twice the cosine distance.
  return rows.space().normalizes_rows() ? sum / 2 : sum;
}

}  // namespace

KMeansProblem::KMeansProblem(parallel::Executor& executor, MatrixView x, Span<double> sample_weight,
                             Metric metric, const std::vector<MatrixView>& initial_centers)
    : weights(sample_weight, x.rows()),
      space(executor, metric, x),
      rows(x, space),
      statistics(data::compute_data_statistics(executor, rows, weights)),
      quantizer(rows, compute_max_abs_bound(executor, rows, statistics, initial_centers)) {}

stats::Outliers KMeansProblem::find_dominant_outliers(parallel::Executor& executor) const {
  // The subsample saves a pass over a large matrix, which costs as much as several late iterations.
  constexpr std::size_t kSubsampleSize = 256;
  if (data::count_samples(weights) > 4 * kSubsampleSize) {
    const std::vector<std::size_t> indices =
        data::resample_rows(weights, kSubsampleSize, base::Random(/*seed=*/0));
    const distance::MetricRows subsample(rows.matrix(), space, indices);
    const data::SampleWeights uniform(/*values=*/{}, kSubsampleSize);
    const double subsample_variance = compute_inlier_variance(
        executor, subsample, uniform, stats::find_outliers(executor, subsample, uniform));
    // Outliers dominate only if they more than double the variance of the inliers.
    if (statistics.mean_variance <= 2 * subsample_variance) return {};
  }
  return stats::find_outliers(executor, rows, weights);
}

double KMeansProblem::compute_tolerance(parallel::Executor& executor, double tol,
                                        std::size_t n_clusters,
                                        const stats::Outliers& outliers) const {
  const double variance = outliers.empty() || tol == 0
                              ? statistics.mean_variance
                              : compute_inlier_variance(executor, rows, weights, outliers);
  // Normalizing a direction can change its last bits in every iteration, so each center is allowed
  // a shift of 2^-48, whose square is 2^-96.
  const double rounding_error = space.normalizes_rows() ? 0x1p-96 * double(n_clusters) : 0;
  return std::max(tol * variance, rounding_error);
}

void check_kmeans_metric(Metric metric) {
  base::check_argument(
      metric == Metric::euclidean || metric == Metric::cosine || metric == Metric::correlation ||
          metric == Metric::manhattan,
      "metric='", to_string(metric),
      "' is not supported by k-means; use euclidean, cosine, correlation or manhattan");
}

void check_sparse_support(Metric metric, MatrixView x) {
  base::check_argument(
      !x.is_sparse() || metric == Metric::euclidean || metric == Metric::cosine,
      "X must be dense for metric='", to_string(metric),
      "', got a sparse matrix; convert it with .toarray(), or use euclidean or cosine");
}

void check_common_options(const KMeansCommonOptions& options, MatrixView x) {
  check_kmeans_metric(options.metric);
  const std::int64_t k = options.n_clusters;
  base::check_at_least("n_clusters", k, 1);
  base::check_argument(k < std::numeric_limits<std::int32_t>::max(),
                       "n_clusters must be below 2^31 - 1, got ", k);
  base::check_at_least("n_init", options.n_init.value_or(1), 1);
  // Any number of features is valid, so the expected number is x.cols().
  data::check_shape(x, x.cols());
  check_sparse_support(options.metric, x);
  if (x.is_sparse()) {
    // An estimate of 100 bytes per center coordinate, for the copies of the centers and their sums.
    base::check_memory_limit(100 * double(k) * double(x.cols()), "the dense matrix of centers",
                             "use fewer clusters or features");
  }
  base::check_argument(x.rows() >= std::size_t(k), "n_samples=", x.rows(),
                       " should be >= n_clusters=", k);
  for (const MatrixView centers : options.initial_centers) {
    base::check_argument(centers.rows() == std::size_t(k) && centers.cols() == x.cols(),
                         "init must have the shape (", k, ", ", x.cols(),
                         ") = (n_clusters, n_features), got (", centers.rows(), ", ",
                         centers.cols(), ")");
  }
}

std::size_t resolve_n_init(const KMeansCommonOptions& options, std::int64_t random_default) {
  if (!options.initial_centers.empty()) return options.initial_centers.size();
  return options.n_init.value_or(options.init == KMeansInit::random ? random_default : 1);
}

data::DenseMatrix init_centers(parallel::Executor& executor, const KMeansCommonOptions& options,
                               std::size_t run, const distance::QuantizedMatrix& quantized,
                               const data::SampleWeights& weights) {
  const distance::MetricRows& rows = quantized.rows();
  if (!options.initial_centers.empty())
    return distance::MetricRows(options.initial_centers[run], rows.space()).to_dense();
  base::Random random = base::Random(options.seed).make_substream(run);
  const auto k = std::size_t(options.n_clusters);
  return rows.to_dense(
      options.init == KMeansInit::random
          ? data::sample_without_replacement(weights, k, random)
          : assignment::init_kmeans_plus_plus(executor, quantized, weights, k, random));
}

data::DenseMatrix store_centers(const distance::MetricSpace& space,
                                const data::DenseMatrix& centers, DType dtype, KMeansModel& model) {
  model.centers = Matrix(centers.view(space.n_features()), dtype);
  data::DenseMatrix points = distance::MetricRows(model.centers, space).to_dense();
  base::check_argument(std::isfinite(distance::compute_max_abs(points)),
                       "init has values too large for float32, the dtype of X");
  return points;
}

double compute_scaled_inertia(parallel::Executor& executor, const distance::MetricRows& rows,
                              const data::SampleWeights& weights, const data::DenseMatrix& centers,
                              const std::vector<std::int32_t>& labels) {
  assignment::CenterDistances distances(executor, rows, centers);
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  return sum_scaled_costs(executor, rows, weights, [&](const parallel::Chunk& chunk) {
    double* chunk_distances = base::ensure_capacity(scratch[chunk], chunk.size());
    const auto get_label = [&](std::size_t i) { return labels[chunk.begin + i]; };
    distances.compute_distances(chunk, /*selection=*/chunk, get_label, chunk_distances);
    return chunk_distances;
  });
}

double compute_scaled_inertia(parallel::Executor& executor, const distance::MetricRows& rows,
                              const data::SampleWeights& weights, Span<double> reduced_distances) {
  return sum_scaled_costs(executor, rows, weights, [&](const parallel::Chunk& chunk) {
    return reduced_distances.data() + chunk.begin;
  });
}

double compute_squared_shift(const data::DenseMatrix& previous, const data::DenseMatrix& current) {
  const double *previous_values = previous[0], *current_values = current[0];
  double shift = 0;
  simd::get_distance_kernels().compute_distances(
      {simd::Norm::squared_l2, /*p=*/2, previous.rows() * previous.cols()}, &previous_values,
      &current_values, /*n_pairs=*/1, &shift);
  return shift;
}

}  // namespace mlx::classic::kmeans
