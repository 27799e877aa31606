#include "algorithms/linear/adaline_state.hpp"

#include <cmath>
#include <numeric>

#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "simd/statistics.hpp"
#include "simd/types.hpp"
#include "stats/moments.hpp"

namespace mlx::classic::linear {
namespace {

/// Merges the means and variances of the features and the target into the model's.
void update_moments(parallel::Executor& executor, MatrixView x, MatrixView y,
                    const data::SampleWeights& weights, AdalineModel& model) {
  const std::size_t d = x.cols(), padded_size = base::round_up(d, simd::kMaxLanes);
  LeastSquaresProblem batch{executor, x, y, weights, std::vector<double>(d), /*bias=*/0};
  data::copy_row(x, weights.max_weight_row(), batch.origin.data());
  const std::vector<double> zeros(d);
  // The first moments about `batch.origin`, followed by the second moments.
  const parallel::SumAccumulator batch_sums =
      batch.reduce_blocks(2 * padded_size, [&](const simd::RowSlice& block, std::size_t /*first*/,
                                               const double* normalized_weights, double* sums) {
        simd::get_statistics_kernels().add_column_moments(block, normalized_weights, zeros.data(),
                                                          sums, sums + padded_size);
      });
  model.total_weight += weights.total();
  // The weights of the two parts sum to 1, so that large sample weights cannot cause an overflow.
  const double fraction = weights.total() / model.total_weight;
  const auto merge_moments = [&](std::size_t j, const stats::Moments& batch_moments) {
    auto moments =
        stats::Moments::from_mean_and_variance(1 - fraction, model.means[j], model.variances[j]);
    moments.merge(batch_moments);
    model.means[j] = moments.compute_mean();
    model.variances[j] = moments.compute_variance();
  };
  for (std::size_t j = 0; j < d; ++j)
    merge_moments(j, {fraction, batch.origin[j], fraction * batch_sums[j],
                      fraction * batch_sums[padded_size + j]});
  const double y_mean = weights.compute_mean([&](std::size_t row) { return y(row, 0); });
  const double y_variance = weights.compute_mean(
      [&](std::size_t row) { return (y(row, 0) - y_mean) * (y(row, 0) - y_mean); });
  merge_moments(d, stats::Moments::from_mean_and_variance(fraction, y_mean, y_variance));
}

/// Converts weights for x to weights for x - origin.
std::vector<double> center_weights(std::vector<double> weights, const std::vector<double>& origin) {
  weights.back() += std::inner_product(origin.begin(), origin.end(), weights.begin(), 0.0);
  return weights;
}

std::vector<double> uncenter_weights(std::vector<double> weights,
                                     const std::vector<double>& origin) {
  weights.back() -= std::inner_product(origin.begin(), origin.end(), weights.begin(), 0.0);
  return weights;
}

}  // namespace

AdalineState::AdalineState(parallel::Executor& executor, MatrixView x, MatrixView y,
                           const data::SampleWeights& sample_weights,
                           const AdalineOptions& fit_options, AdalineModel& initial_model)
    : problem{executor,
              x,
              y,
              sample_weights,
              /*origin=*/{},
              /*bias=*/fit_options.fit_intercept ? 1.0 : 0.0},
      options(fit_options),
      model(initial_model),
      rate_scales(x.cols() + 1, 1.0) {
  if (!options.learning_rate && options.solver == AdalineSolver::online)
    outliers = stats::find_multi_feature_outliers(executor, x, sample_weights);
  const stats::InlierWeights inlier_weights(sample_weights, outliers);
  update_moments(executor, x, y, inlier_weights.get(), model);
  // Standardize the features implicitly, unless a learning rate requests the plain LMS rule.
  if (!options.learning_rate || options.solver == AdalineSolver::analytic) {
    if (options.fit_intercept) {
      problem.origin.assign(model.means.begin(), model.means.end() - 1);
      if (model.loss_curve.empty()) model.intercept[0] = model.means.back();
    }
    for (std::size_t j = 0; j < x.cols(); ++j) {
      const double mean_square =
          model.variances[j] + (options.fit_intercept ? 0 : model.means[j] * model.means[j]);
      // The threshold keeps the reciprocal finite. A feature below it is not trained.
      rate_scales[j] = mean_square > 1e-300 ? 1 / mean_square : 0;
    }
  }
  weights.assign(model.coef.row<double>(0), model.coef.row<double>(0) + x.cols());
  weights.push_back(model.intercept[0]);
  weights = center_weights(weights, problem.origin);
  velocity = center_weights(model.velocity, problem.origin);
  if (model.path.empty()) record_path();
}

void AdalineState::record_path() {
  if (!options.record_path) return;
  // 3 * 8 bytes per element: a reallocation holds the old array and one of twice its size.
  base::check_memory_limit(24 * double(model.path.size()), "path_", "set record_path=False");
  const std::vector<double> uncentered = uncenter_weights(weights, problem.origin);
  model.path.insert(model.path.end(), uncentered.begin(), uncentered.end());
}

void AdalineState::record_epoch(double loss) {
  // With an explicit learning rate, a loss above 1e4 times the baseline counts as divergence.
  check_stable(std::isfinite(loss) &&
               (!options.learning_rate || loss <= 1e4 * compute_baseline_loss()));
  model.loss_curve.push_back(loss);
  ++model.n_iter;
}

void AdalineState::store_weights() {
  const std::vector<double> uncentered = uncenter_weights(weights, problem.origin);
  check_stable(std::isfinite(std::accumulate(uncentered.begin(), uncentered.end(), 0.0)));
  model.coef = Matrix(MatrixView(uncentered.data(), 1, problem.x.cols()));
  model.intercept = {uncentered.back()};
  model.velocity = uncenter_weights(velocity, problem.origin);
}

double AdalineState::compute_baseline_loss() const {
  return (model.variances.back() + std::pow(model.means.back(), 2)) / 2;
}

void AdalineState::check_stable(bool is_stable) const {
  base::check_argument(is_stable || !options.learning_rate,
                       "training diverged: learning_rate=", options.learning_rate.value_or(0),
                       " is too large for X; lower it, or use 'auto'");
  base::check_argument(is_stable, "the squared errors are too large for float64; rescale y");
}

}  // namespace mlx::classic::linear
