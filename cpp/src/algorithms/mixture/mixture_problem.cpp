#include "algorithms/mixture/mixture_problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/mixture/covariance_layout.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/data_statistics.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "linalg/triangular.hpp"

namespace mlx::classic::mixture {
namespace {

/// The lower bound on a component's weight.
constexpr double kMinComponentWeight = 1e-280;

/// The maximum number of E-steps that one M-step may take to obtain accurate moments.
constexpr int kMaxEStepAttempts = 4;

bool is_empty_component(double weight) { return weight <= 2 * kMinComponentWeight; }

/// Returns `x`, for use in a member initializer list.
MatrixView validate_fit_arguments(MatrixView x, const MixtureOptions& options) {
  base::check_at_least("n_components", options.n_components, 1);
  base::check_finite_at_least("tol", options.tol, 0);
  if (options.reg_covar) base::check_finite_at_least("reg_covar", *options.reg_covar, 0);
  base::check_at_least("max_iter", options.max_iter, 0);
  base::check_at_least("n_init", options.n_init, 1);
  data::check_dense_nonempty(x);
  const double element_count =
      double(count_covariances(options.covariance_type, options.n_components)) *
      double(get_covariance_size(options.covariance_type, x.cols()));
  // Allows for 10 float64 arrays of the size of the covariances.
  base::check_memory_limit(80 * element_count, "storing the covariances",
                           "use covariance_type='diag' or fewer components");
  return x;
}

}  // namespace

MixtureProblem::MixtureProblem(parallel::Executor& executor, MatrixView x,
                               const MixtureOptions& options, Span<double> sample_weight,
                               std::shared_ptr<VarianceFloors> floors)
    : executor_(executor),
      options_(options),
      weights_(sample_weight, validate_fit_arguments(x, options).rows()),
      rows_(x),
      n_features_(x.cols()),
      total_weight_(weights_.total() * weights_.scale()),
      floors_(std::move(floors)) {
  max_abs_ = data::compute_data_statistics(executor, rows_, weights_).max_abs;
  const auto compute_total_moments = [&](stats::SecondMoments second_moments) {
    return run_e_step(executor, rows_, weights_, make_hard_responsibilities(), second_moments,
                      data_mean_, /*cutoffs=*/{0})
        .moments;
  };

  // The first origin is a sample, so that an offset common to all samples cancels exactly.
  for (std::size_t j = 0; j < n_features_; ++j)
    data_mean_.push_back(x(weights_.max_weight_row(), j));
  // All samples form a single component, whose index is 0.
  const stats::MomentAccumulator moments = compute_total_moments(stats::SecondMoments::variances);
  std::vector<double> variances(n_features_);
  for (std::size_t j = 0; j < n_features_; ++j) {
    const stats::Moments feature_moments = moments.get_moments(0, j);
    variances[j] = feature_moments.compute_variance();
    data_mean_[j] = feature_moments.compute_mean();
  }

  if (!floors_) {
    for (std::size_t j = 0; j < n_features_; ++j)
      data::check_column_spread(variances[j], std::abs(data_mean_[j]), j);
    floors_ = std::make_shared<VarianceFloors>(
        executor, x, draw_floor_sample(weights_, /*preceding_weight=*/0, weights_.total()),
        variances, options);
  }
  // See total_moments_. 1e-12 times a variance is thousands of times its rounding error.
  bool uses_total_moments = options.covariance_type == CovarianceType::tied;
  for (std::size_t j = 0; j < n_features_; ++j)
    uses_total_moments &= get_reg_covar() + (*floors_)[j].min_pivot >= 1e-12 * variances[j];
  if (uses_total_moments) total_moments_ = compute_total_moments(stats::SecondMoments::covariances);
}

MixtureProblem::MixtureProblem(parallel::Executor& executor, const MixtureOptions& options,
                               MatrixView floor_sample, Span<double> variances)
    : executor_(executor),
      options_(options),
      // Placeholders: this object holds no samples.
      weights_({}, 1),
      rows_(MatrixView()),
      n_features_(variances.size()),
      total_weight_(1) {
  validate_fit_arguments(floor_sample, options);
  data::check_finite(executor, floor_sample, "floor_sample");
  std::vector<std::size_t> sample_rows(floor_sample.rows());
  std::iota(sample_rows.begin(), sample_rows.end(), 0);
  floors_ =
      std::make_shared<VarianceFloors>(executor, floor_sample, sample_rows, variances, options);
}

MixtureParams MixtureProblem::make_point_components(std::vector<double> means) const {
  const CovarianceType type = options_.covariance_type;
  const auto k = static_cast<std::size_t>(options_.n_components);
  MixtureParams params;
  params.covariance_type = type;
  params.n_features = static_cast<std::int64_t>(n_features_);
  params.is_float32 = x().dtype() == DType::float32;
  params.weights.assign(k, 1 / double(k));
  params.means = std::move(means);
  while (params.means.size() < k * n_features_)
    params.means.insert(params.means.end(), data_mean_.begin(), data_mean_.end());
  const std::size_t size = get_covariance_size(type, n_features_);
  const std::size_t stride = get_variance_stride(type, n_features_);
  params.covariances.resize(count_covariances(type, k) * size);
  for (std::size_t offset = 0; offset < params.covariances.size(); offset += size) {
    for (std::size_t j = 0; j * stride < size; ++j)
      params.covariances[offset + j * stride] = (*floors_)[j].initial_variance;
  }
  return params;
}

double MixtureProblem::estimate_params(const ResponsibilityFunction& compute_responsibilities,
                                       MixtureParams& params) const {
  const std::size_t k = params.n_components();
  // The skipped responsibilities sum to less than 2^-60 of the component's previous weight.
  std::vector<double> cutoffs(k);
  for (std::size_t c = 0; c < k; ++c)
    cutoffs[c] = 0x1p-60 * params.weights[c] * total_weight_ / double(rows_.size());

  // The E-step is repeated, about the new means, if a mean moved too far from its origin or if a
  // weight fell so much that the skipped responsibilities may matter.
  for (int attempt = 1;; ++attempt) {
    const std::vector<double> origins = params.means;
    const auto [moments, log_likelihood] =
        run_e_step(executor_, rows_, weights_, compute_responsibilities, get_required_moments(),
                   origins, cutoffs);
    bool is_accurate = true;
    for (std::size_t c = 0; c < k; ++c) {
      const double weight = moments.get_total_weight(c) / total_weight_;
      if (weight < 0x1p-10 * params.weights[c] && cutoffs[c] > 0 &&
          !is_empty_component(params.weights[c])) {
        cutoffs[c] = 0;
        is_accurate = false;
      }
      if (is_empty_component(weight)) continue;
      is_accurate &= has_accurate_variances(moments, c);
      for (std::size_t j = 0; j < n_features_; ++j)
        params.means[c * n_features_ + j] += moments.compute_mean_offset(c, j);
    }
    if (is_accurate || attempt == kMaxEStepAttempts) {
      update_weights_and_covariances(moments, origins, params);
      return log_likelihood / total_weight_;
    }
  }
}

void MixtureProblem::run_distributed_m_step(const stats::MomentAccumulator& moments,
                                            MixtureParams& params) const {
  update_weights_and_covariances(moments, params.means, params);
  for (std::size_t c = 0; c < params.n_components(); ++c) {
    if (is_empty_component(params.weights[c])) continue;
    for (std::size_t j = 0; j < n_features_; ++j)
      params.means[c * n_features_ + j] += moments.compute_mean_offset(c, j);
  }
  factorize_covariances(params);
}

stats::SecondMoments MixtureProblem::get_required_moments() const {
  return has_covariance_matrices(options_.covariance_type) && !total_moments_
             ? stats::SecondMoments::covariances
             : stats::SecondMoments::variances;
}

bool MixtureProblem::has_accurate_variances(const stats::MomentAccumulator& moments,
                                            std::size_t component) const {
  for (std::size_t j = 0; j < n_features_; ++j) {
    const double offset = moments.compute_mean_offset(component, j);
    const double floor =
        get_reg_covar() + std::max((*floors_)[j].min_variance, (*floors_)[j].min_pivot);
    // Subtracting offset^2 from the second moment would cancel more than 6 decimal digits.
    if (offset * offset > 1e6 * (moments.compute_covariance(component, j, j) + floor)) return false;
  }
  return true;
}

void MixtureProblem::update_weights_and_covariances(const stats::MomentAccumulator& moments,
                                                    const std::vector<double>& origins,
                                                    MixtureParams& params) const {
  const std::size_t k = params.n_components();
  for (std::size_t c = 0; c < k; ++c)
    params.weights[c] = std::max(moments.get_total_weight(c) / total_weight_, kMinComponentWeight);
  if (params.covariance_type == CovarianceType::tied) {
    estimate_tied_covariance(moments, origins, params.covariances.data());
  } else {
    const std::size_t size = get_covariance_size(params.covariance_type, n_features_);
    const parallel::ChunkSchedule schedule(k, /*iteration_ns=*/5 * double(size + n_features_));
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      for (std::size_t c = chunk.begin; c < chunk.end; ++c) {
        if (!is_empty_component(params.weights[c]))
          estimate_covariance(moments, c, &params.covariances[c * size]);
      }
    });
  }
  floors_->clamp_variances(executor_, params);
}

void MixtureProblem::estimate_covariance(const stats::MomentAccumulator& moments,
                                         std::size_t component, double* covariance) const {
  const CovarianceType type = options_.covariance_type;
  const std::size_t d = n_features_;
  double trace = 0;
  for (std::size_t i = 0; i < d; ++i) {
    const double variance = moments.get_moments(component, i).compute_variance() + get_reg_covar();
    trace += variance;
    if (type == CovarianceType::diag) covariance[i] = variance;
    if (!has_covariance_matrices(type)) continue;
    covariance[i * d + i] = variance;
    for (std::size_t j = 0; j < i; ++j)
      covariance[i * d + j] = covariance[j * d + i] = moments.compute_covariance(component, i, j);
  }
  if (type == CovarianceType::spherical) *covariance = trace / double(d);
}

void MixtureProblem::estimate_tied_covariance(const stats::MomentAccumulator& moments,
                                              const std::vector<double>& origins,
                                              double* covariance) const {
  const std::size_t d = n_features_;
  std::fill_n(covariance, d * d, 0.0);
  if (total_moments_) estimate_covariance(*total_moments_, /*component=*/0, covariance);
  std::vector<double> centered_mean(d), component_covariance(total_moments_ ? 0 : d * d);
  for (std::size_t c = 0; c * d < origins.size(); ++c) {
    const double weight = moments.get_total_weight(c) / total_weight_;
    if (is_empty_component(weight)) continue;
    executor_.check_cancellation();
    if (total_moments_) {
      for (std::size_t j = 0; j < d; ++j) {
        centered_mean[j] =
            (origins[c * d + j] - data_mean_[j]) +
            (moments.compute_mean_offset(c, j) - total_moments_->compute_mean_offset(0, j));
      }
      for (std::size_t i = 0; i < d; ++i) {
        for (std::size_t j = 0; j < d; ++j)
          covariance[i * d + j] -= weight * (centered_mean[i] * centered_mean[j]);
      }
    } else {
      estimate_covariance(moments, c, component_covariance.data());
      for (std::size_t i = 0; i < d * d; ++i) covariance[i] += weight * component_covariance[i];
    }
  }
}

void MixtureProblem::factorize_covariances(MixtureParams& params) const {
  std::vector<double> min_pivots(n_features_);
  for (std::size_t j = 0; j < n_features_; ++j) min_pivots[j] = (*floors_)[j].min_pivot;
  factorize_covariances(params, min_pivots);
}

void MixtureProblem::regularize_near_singular_covariances(MixtureParams& params) const {
  if (options_.reg_covar || !has_covariance_matrices(params.covariance_type)) return;
  std::vector<double> min_pivots(n_features_);
  // Halved, since factorize_covariances adds twice `min_pivots` to the diagonal.
  for (std::size_t j = 0; j < n_features_; ++j) min_pivots[j] = (*floors_)[j].min_variance / 2;
  factorize_covariances(params, min_pivots);
}

void MixtureProblem::factorize_covariances(MixtureParams& params,
                                           const std::vector<double>& min_pivots) const {
  const std::size_t d = n_features_, size = get_covariance_size(params.covariance_type, d);
  params.precisions_cholesky.resize(params.covariances.size());
  if (!has_covariance_matrices(params.covariance_type)) {
    for (std::size_t i = 0; i < params.covariances.size(); ++i) {
      params.covariances[i] = std::max(params.covariances[i], min_pivots[i % size]);
      params.precisions_cholesky[i] = 1 / std::sqrt(params.covariances[i]);
    }
    return;
  }
  const parallel::ChunkSchedule schedule(params.covariances.size() / size,
                                         /*iteration_ns=*/double(size) * (5 + 0.1 * double(d)),
                                         /*max_grain=*/1);
  executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    const auto check_cancellation = [&] { executor_.check_cancellation(chunk); };
    double* covariance = &params.covariances[chunk.index * size];
    std::vector<double> factor(covariance, covariance + size);
    // Each failed factorization adds jitter to the diagonal, 100 times as much as the previous one.
    double relative_jitter = 1e-12;
    while (!linalg::factorize_cholesky(factor.data(), d, min_pivots.data(), check_cancellation)) {
      base::check_argument(relative_jitter < 1e12,
                           "a covariance matrix is outside the range of float64; rescale X, or "
                           "lower reg_covar");
      for (std::size_t j = 0; j < d; ++j) {
        double& variance = covariance[j * (d + 1)];
        variance += relative_jitter * std::abs(variance) + 2 * min_pivots[j];
      }
      factor.assign(covariance, covariance + size);
      relative_jitter *= 100;
    }
    linalg::invert_upper_triangular(
        factor.data(), d, &params.precisions_cholesky[chunk.index * size], check_cancellation);
  });
}

}  // namespace mlx::classic::mixture
