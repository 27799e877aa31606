// A Bayes classifier whose class-conditional densities are Gaussian mixtures.
#include <algorithm>
#include <cmath>

#include "algorithms/mixture/component_scorer.hpp"
#include "algorithms/mixture/em.hpp"
#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/parameter_checks.hpp"
#include "mlx/classic/mixture.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"
#include "stats/posterior.hpp"

namespace mlx::classic {
namespace {

void append_class_mixture(const MixtureModel& class_mixture, std::size_t label,
                          MixtureClassifierModel& model) {
  const auto append_values = [](std::vector<double>& target, const std::vector<double>& values) {
    target.insert(target.end(), values.begin(), values.end());
  };
  append_values(model.weights, class_mixture.weights);
  append_values(model.means, class_mixture.means);
  // A tied covariance is stored as a full covariance for each component of its class.
  const std::size_t copy_count =
      class_mixture.covariance_type == CovarianceType::tied ? class_mixture.n_components() : 1;
  for (std::size_t copy = 0; copy < copy_count; ++copy) {
    append_values(model.covariances, class_mixture.covariances);
    append_values(model.precisions_cholesky, class_mixture.precisions_cholesky);
  }
  model.component_classes.resize(model.n_components(), static_cast<std::int32_t>(label));
  model.n_iter = std::max(model.n_iter, class_mixture.n_iter);
  model.converged &= class_mixture.converged;
}

/// Fits a mixture to the samples of `problem` that have the indices `rows`.
MixtureModel fit_class_mixture(parallel::Executor& executor, const mixture::MixtureProblem& problem,
                               const std::vector<std::size_t>& rows,
                               const std::vector<double>& class_sample_weight,
                               MixtureOptions options, const Execution& execution) {
  options.n_components = std::min(options.n_components, static_cast<std::int64_t>(rows.size()));
  const Matrix class_x = data::copy_rows(executor, problem.x(), rows);
  const mixture::MixtureProblem class_problem(executor, class_x, options, class_sample_weight,
                                              problem.floors());
  MixtureModel model = mixture::run_restarts(executor, class_problem, options, execution);
  // A nearly singular component would reject new samples of its class.
  class_problem.regularize_near_singular_covariances(model);
  return model;
}

void check_class_fields(const MixtureClassifierModel& model) {
  const std::vector<std::int32_t>& classes = model.component_classes;
  base::check_argument(classes.size() == model.n_components(),
                       "component_classes_ must have n_components = ", model.n_components(),
                       " elements, got ", classes.size());
  base::check_argument(std::is_sorted(classes.begin(), classes.end()),
                       "component_classes_ must be in ascending order");
  base::check_indices("component_classes_", classes, model.class_priors.size());
  data::check_unnormalized_probabilities("class_prior_", model.class_priors,
                                         model.class_priors.size());
}

/// A class's score is its log prior plus the log-sum-exp of its components' scores. The result
/// borrows `model` and `component_scorer`.
stats::JointLogLikelihoodScorer make_class_scorer(const MixtureClassifierModel& model,
                                                  const mixture::ComponentScorer& component_scorer,
                                                  MatrixView x) {
  check_class_fields(model);
  std::vector<double> log_priors = model.class_priors;
  for (double& prior : log_priors) prior = std::log(prior);
  const auto score_tile = [&model, log_priors,
                           components = component_scorer.make_validating_scorer(x)](
                              data::RowTile& tile, const simd::ScoreTile& scores) {
    const std::size_t k = model.n_components();
    double* component_scores = base::ensure_capacity(tile.component_scores, k * simd::kRowTileSize);
    components.score_tile(tile, {component_scores, k});
    for (std::size_t label = 0, end = 0; label < scores.n_classes; ++label) {
      const std::size_t begin = end;
      while (end < k && std::size_t(model.component_classes[end]) == label) ++end;
      double* class_scores = scores.data + label * simd::kRowTileSize;
      // Only the log-sum-exp that the softmax writes to `class_scores` is used.
      simd::get_probability_kernels().apply_softmax(
          {component_scores + begin * simd::kRowTileSize, end - begin}, /*weights=*/nullptr,
          class_scores);
      for (std::size_t row = 0; row < simd::kRowTileSize; ++row)
        class_scores[row] += log_priors[label];
    }
  };
  return {log_priors.size(), component_scorer.estimate_row_ns(), score_tile};
}

}  // namespace

MixtureClassifierModel fit_mixture_classifier(const MatrixView& x, Span<std::int32_t> y,
                                              const MixtureClassifierOptions& options,
                                              Span<double> sample_weight,
                                              const Execution& execution) {
  parallel::Executor executor(execution);
  const mixture::MixtureProblem problem(executor, x, options, sample_weight);
  const std::size_t n_classes = data::count_classes(y, x.rows());
  std::vector<std::vector<std::size_t>> rows_by_class(n_classes);
  for (const std::size_t row : problem.weights().find_positive_rows())
    rows_by_class[y[row]].push_back(row);
  const bool estimates_priors = options.priors.empty();
  if (!estimates_priors) data::check_probabilities("priors", options.priors, n_classes);

  MixtureClassifierModel model;
  model.covariance_type = options.covariance_type == CovarianceType::tied ? CovarianceType::full
                                                                          : options.covariance_type;
  model.n_features = static_cast<std::int64_t>(x.cols());
  model.is_float32 = x.dtype() == DType::float32;
  model.converged = true;
  model.class_priors = options.priors;
  model.class_priors.resize(n_classes);
  bool has_predictable_class = estimates_priors;
  for (std::size_t label = 0; label < n_classes; ++label) {
    const std::vector<std::size_t>& rows = rows_by_class[label];
    if (rows.empty()) continue;
    std::vector<double> class_sample_weight;
    if (!sample_weight.empty()) {
      for (const std::size_t row : rows) class_sample_weight.push_back(sample_weight[row]);
    }
    append_class_mixture(
        fit_class_mixture(executor, problem, rows, class_sample_weight, options, execution), label,
        model);
    if (estimates_priors) {
      model.class_priors[label] =
          data::SampleWeights(class_sample_weight, rows.size()).total() / problem.weights().total();
    }
    has_predictable_class |= model.class_priors[label] > 0;
  }
  base::check_argument(has_predictable_class,
                       "priors must be positive for at least one class that has samples of "
                       "positive weight, got 0 for all of them");
  return model;
}

void MixtureClassifierModel::validate() const {
  MixtureParams::validate();
  check_class_fields(*this);
}

std::vector<std::int32_t> MixtureClassifierModel::predict(const MatrixView& x,
                                                          const Execution& execution) const {
  parallel::Executor executor(execution);
  const mixture::ComponentScorer component_scorer(*this, x.rows());
  return stats::predict_most_probable(executor, x, make_class_scorer(*this, component_scorer, x));
}

Matrix MixtureClassifierModel::predict_proba(const MatrixView& x, PosteriorOutput output,
                                             const Execution& execution) const {
  parallel::Executor executor(execution);
  const mixture::ComponentScorer component_scorer(*this, x.rows());
  return stats::compute_posterior_matrix(executor, x, make_class_scorer(*this, component_scorer, x),
                                         output);
}

}  // namespace mlx::classic
