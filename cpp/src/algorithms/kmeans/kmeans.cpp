// Lloyd's algorithm minimizes sum_i w_i cost(x_i, centers[labels[i]]) by alternating between the
// labels and the centers.
#include "mlx/classic/kmeans.hpp"

#include <utility>

#include "algorithms/kmeans/empty_clusters.hpp"
#include "algorithms/kmeans/kmeans_problem.hpp"
#include "algorithms/kmeans/lloyd_state.hpp"
#include "base/checks.hpp"

namespace mlx::classic {
namespace {

/// One run from the initial `centers`. The inertia of the result uses the weights
/// SampleWeights::scaled.
KMeansModel run_lloyd(parallel::Executor& executor, const kmeans::KMeansProblem& problem,
                      const distance::QuantizedMatrix& quantized, data::DenseMatrix centers,
                      std::int64_t max_iter, double tolerance) {
  kmeans::LloydState state(executor, problem, quantized, centers);
  KMeansModel model;
  data::DenseMatrix previous_centers;
  while (!model.converged && model.n_iter < max_iter) {
    previous_centers = centers;
    state.assign_rows(centers);
    const bool refilled_empty_clusters = state.refill_empty_clusters(centers);
    state.update_centers(centers);
    model.converged = !refilled_empty_clusters &&
                      kmeans::compute_squared_shift(previous_centers, centers) <= tolerance;
    executor.report_progress("k-means", ++model.n_iter, max_iter);
  }

  const DType dtype = problem.rows.matrix().dtype();
  model.labels =
      state.compute_final_labels(kmeans::store_centers(problem.space, centers, dtype, model));
  kmeans::fill_empty_clusters(executor, problem, quantized, centers, model);
  centers = distance::MetricRows(model.centers, problem.space).to_dense();
  model.inertia = kmeans::compute_scaled_inertia(executor, problem.rows, problem.weights, centers,
                                                 model.labels);
  return model;
}

}  // namespace

KMeansModel fit_kmeans(const MatrixView& x, const KMeansOptions& options,
                       Span<double> sample_weight, const Execution& execution) {
  base::check_at_least("max_iter", options.max_iter, 1);
  base::check_finite_at_least("tol", options.tol, 0);
  kmeans::check_common_options(options, x);
  parallel::Executor executor(execution);
  const kmeans::KMeansProblem problem(executor, x, sample_weight, options.metric,
                                      options.initial_centers);
  const distance::QuantizedMatrix quantized(executor, problem.rows, problem.quantizer);
  const double tolerance = problem.compute_tolerance(executor, options.tol, options.n_clusters,
                                                     problem.find_dominant_outliers(executor));

  KMeansModel best;
  for (std::size_t run = 0; run < kmeans::resolve_n_init(options, /*random_default=*/10); ++run) {
    data::DenseMatrix centers =
        kmeans::init_centers(executor, options, run, quantized, problem.weights);
    KMeansModel model =
        run_lloyd(executor, problem, quantized, std::move(centers), options.max_iter, tolerance);
    if (run == 0 || model.inertia < best.inertia) best = std::move(model);
  }
  best.metric = options.metric;
  best.inertia = data::unscale_inertia(best.inertia, problem.weights);
  best.n_empty = data::count_empty_clusters(best.centers.rows(), best.labels, problem.weights);
  return best;
}

}  // namespace mlx::classic
