#include "algorithms/mixture/rescaled_init.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "algorithms/mixture/covariance_layout.hpp"
#include "data/resample.hpp"
#include "linalg/gram.hpp"
#include "linalg/triangular.hpp"
#include "mlx/classic/kmeans.hpp"
#include "simd/linalg.hpp"
#include "stats/moments.hpp"

namespace mlx::classic::mixture {
namespace {

/// The minimum size of the subsample that k-means clusters, unless there are fewer samples.
constexpr std::size_t kMinSubsampleSize = 1024;

/// With this many samples, the error of an estimated scale is about 5%, which is enough for
/// k-means.
constexpr std::size_t kScaleSubsampleSize = 256;

/// Standard deviations within this factor of each other count as equal.
constexpr double kMaxUniformScaleRatio = 2;

/// Standardized outliers are clamped to this, so that k-means cannot overflow.
constexpr double kMaxZScore = 1e9;

/// A feature's statistics after winsorizing, which keeps outliers from inflating its scale.
struct WinsorizedFeature {
  double lower, upper, mean, stddev;

  double standardize(double value) const {
    return stddev > 0 ? std::clamp((value - mean) / stddev, -kMaxZScore, kMaxZScore) : 0;
  }
};

/// Clamps 1% of `values` at each end, rounded up. Reorders `values`.
WinsorizedFeature winsorize_feature(std::vector<double>& values) {
  const auto rank =
      std::ptrdiff_t(std::min(base::ceil_div(values.size(), 100), (values.size() - 1) / 2));
  std::partial_sort(values.begin(), values.begin() + rank + 1, values.end());
  const double lower = values[rank];
  std::partial_sort(values.begin(), values.begin() + rank + 1, values.end(), std::greater<>());
  const double upper = values[rank];
  stats::Moments moments;
  moments.origin = lower;
  for (const double value : values) moments.add_value(std::clamp(value, lower, upper));
  return {lower, upper, moments.compute_mean(), std::sqrt(moments.compute_variance())};
}

std::vector<WinsorizedFeature> winsorize_features(parallel::Executor& executor, MatrixView x,
                                                  const std::vector<std::size_t>& rows) {
  std::vector<WinsorizedFeature> features(x.cols());
  const parallel::ChunkSchedule schedule(x.cols(), /*iteration_ns=*/10 * double(rows.size()));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<double> values(rows.size());
    for (std::size_t j = chunk.begin; j < chunk.end; ++j) {
      for (std::size_t i = 0; i < rows.size(); ++i) values[i] = x(rows[i], j);
      features[j] = winsorize_feature(values);
    }
  });
  return features;
}

bool has_uniform_scale(const std::vector<WinsorizedFeature>& features) {
  double min_stddev = HUGE_VAL, max_stddev = 0;
  for (const WinsorizedFeature& feature : features) {
    if (feature.stddev > 0) min_stddev = std::min(min_stddev, feature.stddev);
    max_stddev = std::max(max_stddev, feature.stddev);
  }
  return max_stddev <= kMaxUniformScaleRatio * min_stddev;
}

/// Multiplies `z_scores`, the standardized `subsample`, by the inverse Cholesky factor of its
/// winsorized correlation matrix.
void decorrelate_features(parallel::Executor& executor, MatrixView subsample,
                          const std::vector<WinsorizedFeature>& features,
                          data::DenseMatrix& z_scores) {
  const std::size_t n_features = z_scores.cols();
  data::DenseMatrix factor = linalg::compute_weighted_gram(
      executor, z_scores.rows(), n_features, [&](std::size_t i, double* row) {
        for (std::size_t j = 0; j < n_features; ++j)
          row[j] = features[j].standardize(
              std::clamp(subsample(i, j), features[j].lower, features[j].upper));
        return 1 / double(z_scores.rows());
      });
  // The ridge keeps collinear features from amplifying rounding error.
  for (std::size_t j = 0; j < n_features; ++j) factor[j][j] += 1e-6;
  const auto check_cancellation = [&] { executor.check_cancellation(); };
  if (!linalg::factorize_cholesky(factor[0], n_features,
                                  /*min_pivots=*/std::vector<double>(n_features).data(),
                                  check_cancellation))
    return;
  data::DenseMatrix inverse_factor(n_features, n_features);
  linalg::invert_upper_triangular(factor[0], n_features, inverse_factor[0], check_cancellation);
  const base::Buffer<const double*> factor_rows = inverse_factor.get_row_pointers();
  data::DenseMatrix whitened(z_scores.rows(), n_features);
  const parallel::ChunkSchedule schedule(z_scores.rows(),
                                         /*iteration_ns=*/0.2 * double(n_features * n_features));
  executor.parallel_for(schedule, [&](std::size_t i) {
    simd::get_matrix_kernels<double>().add_weighted_rows(
        {factor_rows.data(), n_features, /*first_col=*/0, n_features}, z_scores[i], whitened[i]);
  });
  z_scores = std::move(whitened);
}

}  // namespace

std::optional<MixtureParams> init_from_rescaled_features(
    parallel::Executor& executor, const MixtureProblem& problem, const MixtureOptions& options,
    FeatureScaling scaling, base::Random random, const Execution& execution) {
  const MatrixView x = problem.x();
  const data::SampleWeights& weights = problem.weights();
  const auto n_components = static_cast<std::size_t>(options.n_components);
  const bool has_correlations = has_covariance_matrices(options.covariance_type);
  // With no more samples than this, a covariance is singular and the floor sets the likelihood.
  // That is one per mean, plus n_features per covariance matrix.
  const std::size_t max_singular_sample_count =
      n_components +
      x.cols() *
          (options.covariance_type == CovarianceType::full ? n_components : has_correlations);
  if (n_components == 1 || x.cols() == 1 || weights.n_positive() <= max_singular_sample_count)
    return std::nullopt;

  const std::vector<WinsorizedFeature> features = winsorize_features(
      executor, x,
      data::resample_rows(weights, std::min(kScaleSubsampleSize, data::count_samples(weights)),
                          random.make_substream(0)));
  const bool decorrelates = scaling == FeatureScaling::whitened && has_correlations;
  if (!decorrelates && has_uniform_scale(features)) return std::nullopt;

  // At least 32 samples per component, and 8 times the number at which a covariance is singular.
  const std::size_t subsample_size =
      std::max({kMinSubsampleSize, 32 * n_components, 8 * max_singular_sample_count});
  const bool uses_all_rows = weights.n_positive() <= subsample_size;
  const std::vector<std::size_t> rows =
      uses_all_rows ? weights.find_positive_rows()
                    : data::resample_rows(weights, subsample_size, random.make_substream(1));
  const Matrix subsample = data::copy_rows(executor, x, rows);
  data::DenseMatrix z_scores = data::DenseMatrix::make_uninitialized(rows.size(), x.cols());
  const parallel::ChunkSchedule schedule(rows.size(), /*iteration_ns=*/2 * double(x.cols()));
  executor.parallel_for(schedule, [&](std::size_t i) {
    for (std::size_t j = 0; j < x.cols(); ++j)
      z_scores[i][j] = features[j].standardize(subsample(i, j));
  });
  if (decorrelates) decorrelate_features(executor, subsample, features, z_scores);

  std::vector<double> subsample_weight;
  if (uses_all_rows && weights.has_values()) {
    for (const std::size_t row : rows) subsample_weight.push_back(weights[row]);
  }
  KMeansOptions kmeans_options;
  kmeans_options.n_clusters = options.n_components;
  // All directions have equal variance now, so a poor split is often a local optimum. With many
  // features, restarts of k-means would take longer than EM does.
  kmeans_options.n_init = std::clamp<std::int64_t>(128 / std::int64_t(x.cols()), 1, 4);
  kmeans_options.seed = random.next();
  const KMeansModel kmeans =
      fit_kmeans(z_scores.view(), kmeans_options, subsample_weight, execution);
  const MixtureProblem subsample_problem(executor, subsample, options, subsample_weight,
                                         problem.floors());
  MixtureParams params = subsample_problem.make_point_components();
  subsample_problem.estimate_params(make_hard_responsibilities(kmeans.labels), params);
  return params;
}

}  // namespace mlx::classic::mixture
