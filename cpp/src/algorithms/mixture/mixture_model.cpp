// Validation, prediction and scores of a fitted mixture.
#include <algorithm>
#include <cmath>

#include "algorithms/mixture/component_scorer.hpp"
#include "algorithms/mixture/covariance_layout.hpp"
#include "data/dense_matrix.hpp"
#include "data/parameter_checks.hpp"
#include "data/sample_weights.hpp"
#include "linalg/panels.hpp"
#include "mlx/classic/mixture.hpp"
#include "stats/posterior.hpp"

namespace mlx::classic {

void MixtureParams::validate() const {
  mixture::check_shapes(*this);
  data::check_unnormalized_probabilities("weights_", weights, n_components());
  data::check_all_finite("means_", means);
  data::check_all_finite("covariances_", covariances);
  data::check_all_finite("precisions_cholesky_", precisions_cholesky);
}

std::vector<double> MixtureParams::compute_precisions(const Execution& execution) const {
  mixture::check_shapes(*this);
  parallel::Executor executor(execution);
  // Each precision is U * U^T for a d x d factor U. For a single variance, d is 1.
  const std::size_t d = mixture::has_covariance_matrices(covariance_type) ? n_features : 1;
  const parallel::ChunkSchedule schedule(d, /*iteration_ns=*/0.05 * double(d * d),
                                         /*max_grain=*/48);
  std::vector<double> precisions(covariances.size());
  for (std::size_t offset = 0; offset < precisions.size(); offset += d * d) {
    data::DenseMatrix factor(d, d);
    std::copy_n(&precisions_cholesky[offset], d * d, factor[0]);
    const linalg::Float64Panels panels(factor);
    const base::Buffer<const double*> factor_rows = factor.get_row_pointers();
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      data::DenseMatrix products(chunk.size(), panels.padded_size());
      panels.gemm(&factor_rows[chunk.begin], chunk.size(), products[0]);
      for (std::size_t i = chunk.begin; i < chunk.end; ++i)
        std::copy_n(products[i - chunk.begin], d, &precisions[offset + i * d]);
    });
  }
  return precisions;
}

std::vector<std::int32_t> MixtureModel::predict(const MatrixView& x,
                                                const Execution& execution) const {
  parallel::Executor executor(execution);
  const mixture::ComponentScorer scorer(*this, x.rows());
  return stats::predict_most_probable(executor, x, scorer.make_validating_scorer(x));
}

Matrix MixtureModel::predict_proba(const MatrixView& x, PosteriorOutput output,
                                   const Execution& execution) const {
  parallel::Executor executor(execution);
  const mixture::ComponentScorer scorer(*this, x.rows());
  return stats::compute_posterior_matrix(executor, x, scorer.make_validating_scorer(x), output);
}

std::vector<double> MixtureModel::score_samples(const MatrixView& x,
                                                const Execution& execution) const {
  parallel::Executor executor(execution);
  const mixture::ComponentScorer scorer(*this, x.rows());
  return stats::compute_log_likelihoods(executor, x, scorer.make_validating_scorer(x));
}

double MixtureModel::score(const MatrixView& x, Span<double> sample_weight,
                           const Execution& execution) const {
  const std::vector<double> log_likelihoods = score_samples(x, execution);
  return data::SampleWeights(sample_weight, x.rows()).compute_mean([&](std::size_t row) {
    return log_likelihoods[row];
  });
}

double MixtureModel::bic(const MatrixView& x, Span<double> sample_weight,
                         const Execution& execution) const {
  const double mean_log_likelihood = score(x, sample_weight, execution);
  const double total_weight = data::SampleWeights(sample_weight, x.rows()).total();
  return -2 * mean_log_likelihood * total_weight + double(n_parameters()) * std::log(total_weight);
}

double MixtureModel::aic(const MatrixView& x, Span<double> sample_weight,
                         const Execution& execution) const {
  const double mean_log_likelihood = score(x, sample_weight, execution);
  const double total_weight = data::SampleWeights(sample_weight, x.rows()).total();
  return -2 * mean_log_likelihood * total_weight + 2 * double(n_parameters());
}

std::int64_t MixtureModel::n_parameters() const {
  const std::size_t k = n_components(), d = n_features;
  const std::size_t parameters_per_covariance =
      mixture::has_covariance_matrices(covariance_type)
          ? d * (d + 1) / 2
          : mixture::get_covariance_size(covariance_type, d);
  // The weights, which sum to 1, then the means, then the covariances.
  return static_cast<std::int64_t>(
      (k - 1) + k * d + mixture::count_covariances(covariance_type, k) * parameters_per_covariance);
}

}  // namespace mlx::classic
