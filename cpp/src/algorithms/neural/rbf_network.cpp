// Fits an RBF network: the centers by k-means, and then the output layer by ridge regression.
#include "mlx/classic/rbf_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/neural/gaussian_layer.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/labels.hpp"
#include "data/row_reader.hpp"
#include "data/sample_weights.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "index/neighbor_search.hpp"
#include "linalg/gram.hpp"
#include "mlx/classic/kmeans.hpp"
#include "optimize/normal_equations.hpp"
#include "stats/outliers.hpp"

namespace mlx::classic {
namespace {

/// The mean squared distance from a center to the nearest other center.
double compute_mean_squared_spacing(parallel::Executor& executor, const Matrix& centers) {
  if (centers.rows() < 2) return 0;
  const index::SearchIndex search_index(executor, centers, /*distance=*/{},
                                        /*precomputed_columns=*/{});
  std::vector<double> squared_distances(centers.rows());
  index::find_k_nearest(
      executor, search_index, search_index.make_self_queries(), /*k=*/1,
      [&](std::size_t row, const index::Neighbor* nearest, std::size_t /*n_neighbors*/) {
        squared_distances[row] = nearest->reduced_distance;
      });
  return data::SampleWeights({}, centers.rows()).compute_mean([&](std::size_t row) {
    return squared_distances[row];
  });
}

/// k-means with `max_centers` clusters, or fewer if there are fewer distinct rows.
KMeansModel fit_centers(MatrixView x, const data::SampleWeights& weights, std::size_t max_centers,
                        std::uint64_t seed, const Execution& execution) {
  KMeansOptions options;
  options.n_clusters = std::int64_t(std::min(max_centers, weights.n_positive()));
  options.seed = seed;
  KMeansModel clusters = fit_kmeans(x, options, weights.values(), execution);
  if (clusters.n_empty == 0) return clusters;
  options.n_clusters -= clusters.n_empty;
  return fit_kmeans(x, options, weights.values(), execution);
}

Matrix concatenate_rows(MatrixView top, MatrixView bottom) {
  data::DenseMatrix rows(top.rows() + bottom.rows(), top.cols());
  data::RowReader reader;
  reader.read_into(top, data::IndexView::range(0, top.rows()), rows[0]);
  reader.read_into(bottom, data::IndexView::range(0, bottom.rows()), rows[top.rows()]);
  return Matrix(rows.view(), top.dtype());
}

/// Sets the centers and gamma. The inliers determine gamma. Outliers get up to a tenth of the
/// centers, so that the output layer can fit their targets without affecting other rows.
RbfNetwork fit_hidden_layer(parallel::Executor& executor, MatrixView x,
                            const data::SampleWeights& weights, const RbfOptions& options,
                            const Execution& execution) {
  const stats::Outliers outliers = stats::find_outliers(executor, x, weights);
  const auto max_centers = std::size_t(options.n_centers);
  const std::size_t n_outlier_centers = std::min(outliers.rows.size(), max_centers / 10);
  const stats::InlierWeights inliers(weights, outliers);
  const KMeansModel clusters =
      fit_centers(x, inliers.get(), max_centers - n_outlier_centers, options.seed, execution);
  const double variance = clusters.inertia / inliers.get().total() +
                          compute_mean_squared_spacing(executor, clusters.centers);
  RbfNetwork network;
  network.gamma = options.gamma.value_or(variance > 0 ? 0.5 / variance : 1);
  network.centers = clusters.centers;
  if (n_outlier_centers == 0) return network;

  std::vector<double> outlier_weights;
  outlier_weights.reserve(outliers.rows.size());
  for (const std::size_t row : outliers.rows) outlier_weights.push_back(weights[row]);
  const Matrix outlier_rows = data::copy_rows(executor, x, outliers.rows);
  const KMeansModel outlier_clusters =
      fit_centers(outlier_rows, {outlier_weights, outlier_weights.size()}, n_outlier_centers,
                  options.seed, execution);
  network.centers = concatenate_rows(clusters.centers, outlier_clusters.centers);
  return network;
}

/// Ridge regression of get_target(row, output) on the hidden activations of `network`.
template <class GetTarget>
LinearModel fit_output_layer(parallel::Executor& executor, const RbfNetwork& network, MatrixView x,
                             const data::SampleWeights& weights, std::size_t n_outputs,
                             const GetTarget& get_target, double alpha) {
  const std::size_t n_centers = network.centers.rows(), n_weights = n_centers + 1;
  std::vector<double> target_means(n_outputs);
  for (std::size_t j = 0; j < n_outputs; ++j)
    target_means[j] = weights.compute_mean([&](std::size_t row) { return get_target(row, j); });
  // The Gram matrix of (activations, 1, centered targets) holds both sides of the normal equations.
  const neural::GaussianLayer hidden_layer(network);
  const data::DenseMatrix gram = linalg::compute_weighted_gram(
      executor, x.rows(), n_weights + n_outputs, [&](std::size_t row, double* out) {
        hidden_layer.compute_activations(x, row, /*n_rows=*/1, &out);
        out[n_centers] = 1;
        for (std::size_t j = 0; j < n_outputs; ++j)
          out[n_weights + j] = get_target(row, j) - target_means[j];
        return weights.scaled(row);
      });
  data::DenseMatrix system(n_weights, n_weights);
  for (std::size_t i = 0; i < n_weights; ++i) {
    system.set_row(i, gram[i]);
    if (i < n_centers) system[i][i] += alpha * weights.scale();
  }
  const optimize::NormalEquationsSolver solver(executor, system, optimize::SolutionNorm::euclidean);
  LinearModel layer;
  MatrixBuilder coef(DType::float64, n_outputs, n_centers);
  for (std::size_t j = 0; j < n_outputs; ++j) {
    std::vector<double> solution(gram[n_weights + j], gram[n_weights + j] + n_weights);
    solver.solve(solution.data());
    coef.set_values(j, /*first_column=*/0, solution.data(), n_centers);
    layer.intercept.push_back(solution.back() + target_means[j]);
    executor.check_cancellation();
  }
  layer.coef = std::move(coef);
  return layer;
}

template <class GetTarget>
RbfNetwork fit_rbf_network(MatrixView x, std::size_t n_outputs, const GetTarget& get_target,
                           const RbfOptions& options, Span<double> sample_weight,
                           const Execution& execution) {
  base::check_at_least("n_centers", options.n_centers, 1);
  base::check_finite_at_least("gamma", options.gamma.value_or(0), 0);
  base::check_finite_at_least("alpha", options.alpha, 0);
  data::check_dense_nonempty(x);
  const data::SampleWeights weights(sample_weight, x.rows());
  parallel::Executor executor(execution);
  const std::size_t max_centers = std::min<std::size_t>(options.n_centers, weights.n_positive());
  // Allows for 4 float64 arrays of the size of the Gram matrix, plus one per thread.
  base::check_memory_limit(
      8 * std::pow(double(max_centers + n_outputs), 2) * double(4 + executor.n_threads()),
      "the output layer", "lower n_centers");
  RbfNetwork network = fit_hidden_layer(executor, x, weights, options, execution);
  network.output_layer =
      fit_output_layer(executor, network, x, weights, n_outputs, get_target, options.alpha);
  return network;
}

}  // namespace

RbfRegressorModel fit_rbf_regressor(const MatrixView& x, const MatrixView& y,
                                    const RbfOptions& options, Span<double> sample_weight,
                                    const Execution& execution) {
  parallel::Executor executor(execution);
  data::check_targets(executor, y, x.rows());
  return {fit_rbf_network(x, y.cols(), y, options, sample_weight, execution)};
}

RbfClassifierModel fit_rbf_classifier(const MatrixView& x, Span<std::int32_t> y,
                                      const RbfOptions& options, Span<double> sample_weight,
                                      const Execution& execution) {
  const std::size_t n_classes = data::count_classes(y, x.rows());
  const bool is_binary = n_classes == 2;
  const auto get_target = [&](std::size_t row, std::size_t output) {
    return std::size_t(y[row]) == (is_binary ? 1 : output) ? 1.0 : -1.0;
  };
  return {
      fit_rbf_network(x, is_binary ? 1 : n_classes, get_target, options, sample_weight, execution),
      std::int64_t(n_classes)};
}

}  // namespace mlx::classic
