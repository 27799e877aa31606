#include "algorithms/mixture/initialization.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "algorithms/mixture/covariance_layout.hpp"
#include "algorithms/mixture/rescaled_init.hpp"
#include "assignment/kmeans_plus_plus.hpp"
#include "base/checks.hpp"
#include "data/parameter_checks.hpp"
#include "distance/scalar_quantizer.hpp"
#include "linalg/cholesky.hpp"
#include "mlx/classic/kmeans.hpp"

namespace mlx::classic::mixture {
namespace {

std::vector<double> flatten_matrix(MatrixView matrix) {
  const Matrix copy(matrix, DType::float64);
  return {copy.row<double>(0), copy.row<double>(copy.rows())};
}

/// Validates precisions_init, and returns the corresponding covariances.
std::vector<double> invert_precisions_init(parallel::Executor& executor,
                                           const MixtureOptions& options, std::size_t n_features) {
  const CovarianceType type = options.covariance_type;
  const std::vector<double>& precisions = options.precisions_init;
  const std::size_t size =
      count_covariances(type, options.n_components) * get_covariance_size(type, n_features);
  base::check_argument(precisions.size() == size, "precisions_init must have ", size,
                       " elements, got ", precisions.size());
  data::check_all_finite("precisions_init", precisions);
  // The precision of a single variance is treated as a 1 x 1 matrix.
  const std::size_t d = has_covariance_matrices(type) ? n_features : 1;
  std::vector<double> covariances;
  for (std::size_t offset = 0; offset < size; offset += d * d) {
    data::DenseMatrix precision(d, d);
    std::copy_n(&precisions[offset], d * d, precision[0]);
    bool is_symmetric = true;
    for (std::size_t i = 0; i < d; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        // The tolerance is relative to the geometric mean of the two diagonal elements.
        is_symmetric &= std::abs(precision[i][j] - precision[j][i]) <=
                        1e-5 * std::sqrt(precision[i][i]) * std::sqrt(precision[j][j]);
        precision[j][i] = precision[i][j];
      }
    }
    const std::optional<data::DenseMatrix> covariance =
        is_symmetric ? linalg::invert_positive_definite(executor, precision) : std::nullopt;
    if (!covariance) {
      if (d == 1) base::throw_error("precisions_init should be positive, got ", precisions[offset]);
      base::throw_error("precisions_init should be symmetric, positive-definite, but matrix ",
                        offset / (d * d), " is not");
    }
    covariances.insert(covariances.end(), (*covariance)[0], (*covariance)[d]);
  }
  return covariances;
}

MixtureParams init_from_clusters(const MixtureProblem& problem, std::vector<double> centers,
                                 Span<std::int32_t> labels) {
  MixtureParams params = problem.make_point_components(std::move(centers));
  problem.estimate_params(make_hard_responsibilities(labels), params);
  return params;
}

MixtureParams init_from_random_responsibilities(const MixtureProblem& problem,
                                                base::Random random) {
  MixtureParams params = problem.make_point_components();
  problem.estimate_params(make_random_responsibilities(random), params);
  return params;
}

MixtureParams init_from_user_means(const MixtureProblem& problem, const MixtureOptions& options,
                                   const Execution& execution) {
  const std::size_t k = options.n_components, n_features = problem.x().cols();
  const std::vector<double>& means = options.means_init;
  base::check_argument(means.size() == k * n_features,
                       "means_init must have shape (n_components, n_features) = (", k, ", ",
                       n_features, "), got ", means.size(), " elements");
  data::check_all_finite("means_init", means);
  if (!options.weights_init.empty() && !options.precisions_init.empty())
    return problem.make_point_components(means);
  const std::vector<std::int32_t> labels = find_nearest_means(problem.x(), means, execution);
  // A component without samples would stay empty. Random responsibilities give every component
  // about the covariance of the whole data instead.
  MixtureParams params = data::count_empty_clusters(k, labels, problem.weights()) == 0
                             ? init_from_clusters(problem, means, labels)
                             : init_from_random_responsibilities(problem, base::Random(0));
  params.means = means;
  return params;
}

/// Returns the indices of the samples on which the components are centered.
std::vector<std::size_t> select_seed_rows(parallel::Executor& executor,
                                          const MixtureProblem& problem,
                                          const MixtureOptions& options, base::Random random) {
  const auto k = static_cast<std::size_t>(options.n_components);
  if (options.init == MixtureInit::random_from_data)
    return data::sample_without_replacement(problem.weights(), k, random);
  const distance::MetricSpace space(executor, Metric::euclidean, problem.x());
  const distance::MetricRows rows(problem.x(), space);
  const distance::ScalarQuantizer quantizer(rows, problem.max_abs());
  const distance::QuantizedMatrix quantized(executor, rows, quantizer);
  return assignment::init_kmeans_plus_plus(executor, quantized, problem.weights(), k, random);
}

/// Applies options.init to the unscaled features.
MixtureParams init_from_raw_features(parallel::Executor& executor, const MixtureProblem& problem,
                                     const MixtureOptions& options, base::Random random,
                                     const Execution& execution) {
  if (options.init == MixtureInit::random)
    return init_from_random_responsibilities(problem, random);
  const std::uint64_t seed = random.next();
  if (options.init == MixtureInit::kmeans) {
    KMeansOptions kmeans_options;
    kmeans_options.n_clusters = options.n_components;
    kmeans_options.seed = seed;
    const KMeansModel kmeans =
        fit_kmeans(problem.x(), kmeans_options, problem.weights().values(), execution);
    return init_from_clusters(problem, flatten_matrix(kmeans.centers), kmeans.labels);
  }
  // This is the random stream with which k-means would select its seeds.
  const std::vector<std::size_t> seed_rows =
      select_seed_rows(executor, problem, options, base::Random(seed).make_substream(0));
  return problem.make_point_components(
      flatten_matrix(data::RowSource(problem.x()).to_dense(seed_rows).view()));
}

/// With MixtureInit::kmeans, restart 0 has both a raw and a standardized candidate. Later restarts
/// cycle through whitened, raw and standardized features.
std::vector<MixtureParams> draw_candidates(parallel::Executor& executor,
                                           const MixtureProblem& problem,
                                           const MixtureOptions& options, std::size_t restart,
                                           const Execution& execution) {
  const base::Random random = base::Random(options.seed).make_substream(restart);
  // With more features than samples, a second candidate would more than double the time of a fit.
  const bool is_high_dimensional = problem.x().cols() >= problem.weights().n_positive();
  std::optional<MixtureParams> rescaled;
  if (options.init == MixtureInit::kmeans && restart % 3 != 2 &&
      !(restart == 0 && is_high_dimensional)) {
    const FeatureScaling scaling =
        restart % 3 == 1 ? FeatureScaling::whitened : FeatureScaling::standardized;
    rescaled = init_from_rescaled_features(executor, problem, options, scaling,
                                           random.make_substream(0), execution);
  }
  std::vector<MixtureParams> candidates;
  if (restart == 0 || !rescaled)
    candidates.push_back(init_from_raw_features(executor, problem, options, random, execution));
  if (rescaled) candidates.push_back(std::move(*rescaled));
  return candidates;
}

}  // namespace

std::vector<MixtureParams> make_init_candidates(parallel::Executor& executor,
                                                const MixtureProblem& problem,
                                                const MixtureOptions& options, std::size_t restart,
                                                const Execution& execution) {
  if (!options.weights_init.empty())
    data::check_probabilities("weights_init", options.weights_init, options.n_components);
  std::vector<MixtureParams> candidates;
  if (options.means_init.empty()) {
    candidates = draw_candidates(executor, problem, options, restart, execution);
  } else {
    candidates.push_back(init_from_user_means(problem, options, execution));
  }
  for (MixtureParams& candidate : candidates) {
    if (!options.weights_init.empty()) candidate.weights = options.weights_init;
    if (!options.precisions_init.empty())
      candidate.covariances = invert_precisions_init(executor, options, problem.x().cols());
    problem.factorize_covariances(candidate);
  }
  return candidates;
}

}  // namespace mlx::classic::mixture
