// The training loop of mini-batch k-means. minibatch_state.hpp has the step.
#include "mlx/classic/minibatch_kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/kmeans/kmeans_problem.hpp"
#include "algorithms/kmeans/minibatch_init.hpp"
#include "algorithms/kmeans/minibatch_state.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "optimize/early_stopping.hpp"

namespace mlx::classic {
namespace {

void check_minibatch_options(const MiniBatchKMeansOptions& options) {
  base::check_argument(options.metric != Metric::manhattan,
                       "metric='manhattan' is not supported by mini-batch k-means; use KMeans");
  base::check_at_least("max_iter", options.max_iter, 1);
  base::check_at_least("batch_size", options.batch_size, 1);
  base::check_finite_at_least("tol", options.tol, 0);
  base::check_at_least("max_no_improvement", options.max_no_improvement.value_or(0), 0);
  base::check_at_least("init_size", options.init_size.value_or(1), 1);
  base::check_finite_at_least("reassignment_ratio", options.reassignment_ratio, 0);
}

/// The centers before rounding. A residual that is too large to be a rounding error is ignored,
/// since the caller has then replaced the center.
Matrix restore_unrounded_centers(const MiniBatchKMeansModel& model) {
  MatrixBuilder centers(model.centers, DType::float64);
  auto* values = centers.mutable_data<double>();
  for (std::size_t i = 0; i < model.center_residuals.size(); ++i) {
    const double residual = model.center_residuals[i];
    // 2^-24 is the maximum relative error of rounding to float32.
    if (std::abs(residual) <= 0x1p-24 * std::abs(values[i])) values[i] += residual;
  }
  return centers;
}

}  // namespace

MiniBatchKMeansModel fit_minibatch_kmeans(const MatrixView& x,
                                          const MiniBatchKMeansOptions& options,
                                          Span<double> sample_weight, const Execution& execution) {
  check_minibatch_options(options);
  kmeans::check_common_options(options, x);
  parallel::Executor executor(execution);
  const kmeans::KMeansProblem problem(executor, x, sample_weight, options.metric,
                                      options.initial_centers);
  const stats::Outliers outliers = problem.find_dominant_outliers(executor);
  kmeans::MiniBatchState state(executor, problem, options,
                               kmeans::init_minibatch_centers(executor, problem, options, outliers),
                               /*model=*/{});
  state.pin_outlier_centers(outliers);

  const auto n_samples = double(problem.weights.n_positive());
  const auto batch_size = std::size_t(std::min(double(options.batch_size), n_samples));
  // max_iter counts epochs. The limit of 2^62 keeps the number of steps within int64.
  const auto max_steps =
      std::int64_t(std::min(double(options.max_iter) * n_samples / double(batch_size), 0x1p62));
  const double tolerance =
      problem.compute_tolerance(executor, options.tol, options.n_clusters, outliers);
  const data::WeightedSampler sampler(problem.weights);
  const data::SampleWeights batch_weights(/*values=*/{}, batch_size);
  // The coefficient of the moving average, which spans about one epoch, as in scikit-learn.
  const double smoothing = std::min(2 * double(batch_size) / (n_samples + 1), 1.0);
  double smoothed_cost = 0;  // An exponential moving average of the batches' mean costs.
  optimize::EarlyStopping early_stopping;
  bool converged = false;
  data::DenseMatrix previous_centers;
  while (!converged && state.n_steps() < max_steps) {
    if (options.tol > 0) previous_centers = state.centers();
    base::Random random = state.make_step_random();
    const std::vector<std::size_t> indices = sampler.sample(batch_size, random);
    const distance::MetricRows batch(x, problem.space, indices);
    const double cost = state.run_step(batch, batch_weights, random, outliers) / double(batch_size);
    // The cost of the first batch measures only the initialization, so it is not averaged or
    // tested.
    smoothed_cost =
        state.n_steps() <= 2 ? cost : smoothed_cost + smoothing * (cost - smoothed_cost);
    if (state.n_steps() > 1) {
      // With a margin of one ULP, a cost equal to the best is not an improvement.
      const double ulp = smoothed_cost - std::nextafter(smoothed_cost, -base::kInfinity);
      const std::int64_t no_improvement_count = early_stopping.update(smoothed_cost, ulp);
      converged =
          (options.max_no_improvement && no_improvement_count >= *options.max_no_improvement) ||
          (options.tol > 0 &&
           kmeans::compute_squared_shift(previous_centers, state.centers()) <= tolerance);
    }
    executor.report_progress("mini-batches", state.n_steps(), max_steps);
  }

  const double scaled_total_weight = problem.weights.total() * problem.weights.scale();
  MiniBatchKMeansModel model = std::move(state).build_model(smoothed_cost * scaled_total_weight,
                                                            kmeans::EmptyClusterPolicy::fill);
  // A drawn row represents the mean weight. A later partial_fit adds sample weights to the counts.
  for (double& count : model.counts) count *= problem.weights.total() / n_samples;
  model.n_iter = std::int64_t(std::ceil(double(model.n_steps) * double(batch_size) / n_samples));
  model.converged = converged;
  return model;
}

MiniBatchKMeansModel partial_fit(const MiniBatchKMeansModel& model, const MatrixView& x,
                                 const MiniBatchKMeansOptions& options, Span<double> sample_weight,
                                 const Execution& execution) {
  check_minibatch_options(options);
  const bool is_first_batch = model.n_steps == 0;
  if (is_first_batch) {
    kmeans::check_common_options(options, x);
  } else {
    model.validate();
    data::check_shape(x, model.centers.cols());
    base::check_argument(options.n_clusters == std::int64_t(model.centers.rows()),
                         "n_clusters cannot change between calls of partial_fit: expected ",
                         model.centers.rows(), ", got ", options.n_clusters);
    base::check_argument(options.metric == model.metric,
                         "metric cannot change between calls of partial_fit: expected '",
                         to_string(model.metric), "', got '", to_string(options.metric), "'");
  }
  parallel::Executor executor(execution);
  const Matrix previous_centers = restore_unrounded_centers(model);
  const kmeans::KMeansProblem problem(
      executor, x, sample_weight, options.metric,
      is_first_batch ? options.initial_centers : std::vector<MatrixView>{previous_centers});
  data::DenseMatrix centers =
      is_first_batch ? kmeans::init_minibatch_centers(executor, problem, options)
                     : distance::MetricRows(previous_centers, problem.space).to_dense();
  kmeans::MiniBatchState state(executor, problem, options, std::move(centers), model);
  state.relocate_duplicate_centers();
  base::Random random = state.make_step_random();
  const double inertia = state.run_step(problem.rows, problem.weights, random);
  // A later batch need not cover every cluster, nor the first one every user-supplied center.
  const bool fills_clusters =
      is_first_batch && (options.initial_centers.empty() || options.reassignment_ratio > 0);
  return std::move(state).build_model(inertia, fills_clusters ? kmeans::EmptyClusterPolicy::fill
                                                              : kmeans::EmptyClusterPolicy::keep);
}

void MiniBatchKMeansModel::validate() const {
  KMeansModel::validate();
  base::check_argument(
      counts.size() == centers.rows() && center_residuals.size() == centers.rows() * centers.cols(),
      "cluster_centers_ must have the fitted shape, with ", counts.size(), " rows and ",
      center_residuals.size(), " elements, got (", centers.rows(), ", ", centers.cols(), ")");
  for (const double count : counts) base::check_finite_at_least("counts", count, 0);
  // The messages use the names of the saved fields.
  for (const auto& [name, counter] : {std::pair("n_steps_", n_steps),
                                      {"rows_since_reassignment", n_samples_since_reassignment}}) {
    base::check_argument(counter >= 0 && counter < std::int64_t{1} << 62, name,
                         " must be in [0, 2^62), got ", counter);
  }
}

}  // namespace mlx::classic
