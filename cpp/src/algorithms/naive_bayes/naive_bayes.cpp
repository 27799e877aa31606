#include "mlx/classic/naive_bayes.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/naive_bayes/counts.hpp"
#include "algorithms/naive_bayes/densities.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/labels.hpp"
#include "data/parameter_checks.hpp"
#include "data/row_source.hpp"
#include "data/shape_checks.hpp"
#include "simd/statistics.hpp"
#include "stats/posterior.hpp"

namespace mlx::classic::naive_bayes {
namespace {

struct DensityOperations {
  const FeatureGroup FeatureLayout::* group;
  void (*fit)(const TrainingBatch&, const NaiveBayesOptions&, NaiveBayesModel&);
  LikelihoodTerm (*make_term)(const FeatureLayout&);
};

constexpr DensityOperations kDensityOperations[] = {
    {&FeatureLayout::gaussian, fit_gaussian, make_gaussian_term},
    {&FeatureLayout::multinomial, fit_multinomial, make_multinomial_term},
    {&FeatureLayout::bernoulli, fit_bernoulli, make_bernoulli_term},
    {&FeatureLayout::categorical, fit_categorical, make_categorical_term},
};

void check_densities(const std::vector<FeatureDensity>& densities) {
  for (const FeatureDensity density : densities) {
    base::check_argument(
        density == FeatureDensity::gaussian || density == FeatureDensity::multinomial ||
            density == FeatureDensity::bernoulli || density == FeatureDensity::categorical,
        "densities must be gaussian, multinomial, bernoulli or categorical, got the code ",
        int(density));
  }
}

void check_per_feature_option(const char* name, std::size_t size, std::size_t n_features) {
  base::check_argument(size == 1 || size == n_features, name,
                       " must have 1 or n_features = ", n_features, " elements, got ", size);
}

void check_options(const NaiveBayesOptions& options, std::size_t n_features,
                   std::size_t n_classes) {
  check_per_feature_option("alpha", options.alpha.size(), n_features);
  check_per_feature_option("min_categories", options.min_categories.size(), n_features);
  for (const double alpha : options.alpha) base::check_finite_at_least("alpha", alpha, 0);
  for (const std::int64_t count : options.min_categories)
    base::check_at_least("min_categories", count, 0);
  if (options.var_smoothing)
    base::check_finite_at_least("var_smoothing", *options.var_smoothing, 0);
  if (!options.priors.empty())
    data::check_unnormalized_probabilities("priors", options.priors, n_classes);
}

/// The inexpensive part of NaiveBayesModel::validate, which rules out reads beyond the arrays.
void check_model_shapes(const FeatureLayout& layout) {
  const NaiveBayesModel& model = layout.model;
  const std::size_t k = model.n_classes(), n_gaussian = layout.gaussian.size;
  const std::size_t category_count = model.category_seen.size();
  base::check_at_least("n_classes", k, 1);
  // The messages use the saved names of NaiveBayesModel::fields.
  base::check_size("class_log_prior_", model.class_log_priors.size(), k);
  base::check_size("gaussian_weights", model.gaussian.weights.size(), k * n_gaussian);
  base::check_size("gaussian_means", model.gaussian.means.size(), k * n_gaussian);
  base::check_size("gaussian_variances", model.gaussian.variances.size(), k * n_gaussian);
  base::check_size("gaussian_floors", model.gaussian.epsilon.size(), n_gaussian);
  if (!model.gaussian.lowest_values.empty()) {
    base::check_size("gaussian_lowest_values", model.gaussian.lowest_values.size(),
                     simd::kLowestValueCount * n_gaussian);
  }
  base::check_size("multinomial_counts", model.multinomial.counts.size(),
                   k * layout.multinomial.size);
  base::check_size("multinomial_logs", model.multinomial.log_probabilities.size(),
                   k * layout.multinomial.size);
  base::check_size("bernoulli_counts", model.bernoulli.counts.size(),
                   k * 2 * layout.bernoulli.size);
  base::check_size("bernoulli_logs", model.bernoulli.log_probabilities.size(),
                   k * 2 * layout.bernoulli.size);
  base::check_size("categorical_counts", model.categorical.counts.size(), k * category_count);
  base::check_size("categorical_logs", model.categorical.log_probabilities.size(),
                   k * category_count);
  base::check_size("n_categories", model.n_categories.size(), layout.categorical.size);
  base::check_indices("n_categories", model.n_categories, category_count + 1);
  base::check_size(
      "seen", model.category_seen.size(),
      std::accumulate(model.n_categories.begin(), model.n_categories.end(), std::int64_t{0}));
}

/// Adds the weights of `batch` to the class counts, and recomputes the priors.
void fit_class_priors(const TrainingBatch& batch, const NaiveBayesOptions& options,
                      NaiveBayesModel& model) {
  const std::size_t k = batch.n_classes;
  const parallel::SumAccumulator batch_counts = parallel::parallel_reduce(
      batch.executor,
      parallel::make_reduction_schedule(batch.y.size(), /*row_ns=*/1, /*min_grain=*/4096 + 8 * k),
      parallel::SumAccumulator(k),
      [&](const parallel::Chunk& chunk, parallel::SumAccumulator& counts) {
        for (std::size_t row = chunk.begin; row < chunk.end; ++row)
          counts[batch.y[row]] += batch.weights[row];
      });
  for (std::size_t c = 0; c < k; ++c) model.class_counts[c] += batch_counts[c];

  std::vector<double> priors = options.priors.empty() ? model.class_counts : options.priors;
  if (options.priors.empty() && !options.fit_prior) {
    for (double& prior : priors) prior = prior > 0 ? 1 : 0;
  }
  const double sum = data::check_unnormalized_probabilities("class_count_", priors, k);
  model.class_log_priors.resize(k);
  for (std::size_t c = 0; c < k; ++c) model.class_log_priors[c] = std::log(priors[c] / sum);
}

/// Adds the first y.size() rows of `x` to `model`.
NaiveBayesModel fit_batch(NaiveBayesModel model, MatrixView x, Span<std::int32_t> y,
                          const NaiveBayesOptions& options, Span<double> sample_weight,
                          const Execution& execution) {
  check_options(options, x.cols(), model.n_classes());
  parallel::Executor executor(execution);
  const FeatureLayout layout(model, x);
  const data::SampleWeights weights(sample_weight, y.size());
  const data::RowSource rows(x, data::IndexView::range(0, y.size()));
  const TrainingBatch batch{executor, layout, rows, y, weights, model.n_classes()};
  for (const DensityOperations& density : kDensityOperations) {
    if ((layout.*density.group).size > 0) density.fit(batch, options, model);
  }
  fit_class_priors(batch, options, model);
  return model;
}

/// The result borrows `layout`.
stats::JointLogLikelihoodScorer make_scorer(const FeatureLayout& layout) {
  check_model_shapes(layout);
  std::vector<LikelihoodTerm> terms;
  for (const DensityOperations& density : kDensityOperations) {
    if ((layout.*density.group).size > 0) terms.push_back(density.make_term(layout));
  }
  const std::vector<double>& log_priors = layout.model.class_log_priors;
  const double row_ns = double(layout.x.cols()) * (0.3 + 0.1 * double(log_priors.size()));
  return {
      log_priors.size(), row_ns,
      [&log_priors, terms = std::move(terms)](data::RowTile& tile, const simd::ScoreTile& scores) {
        stats::init_scores(scores, log_priors.data());
        for (const LikelihoodTerm& add_term : terms) add_term(tile, scores);
      }};
}

/// A matrix with the model's number of features, for calls that read only its shape.
MatrixView make_placeholder_input(const NaiveBayesModel& model) {
  return {&model.binarize_threshold, DType::float64, /*rows=*/1, model.n_features(), /*stride=*/0};
}

}  // namespace
}  // namespace mlx::classic::naive_bayes

namespace mlx::classic {

NaiveBayesModel fit_naive_bayes(const MatrixView& x, Span<std::int32_t> y,
                                const NaiveBayesOptions& options, Span<double> sample_weight,
                                const Execution& execution) {
  // Any number of features is accepted, so this rejects only an empty matrix.
  data::check_shape(x, x.cols());
  naive_bayes::check_per_feature_option("densities", options.densities.size(), x.cols());
  naive_bayes::check_densities(options.densities);
  base::check_at_least("n_classes", options.n_classes, 0);
  const std::size_t n_classes = data::count_classes(y, x.rows(), options.n_classes);
  // Allows for 8 float64 values per class and feature.
  base::check_memory_limit(64 * double(n_classes) * double(x.cols()),
                           "storing the class statistics", "use fewer classes or features");
  NaiveBayesModel model;
  model.densities = options.densities;
  model.densities.resize(x.cols(), options.densities[0]);
  model.class_counts.resize(n_classes);
  model.requires_binary_values = !options.binarize;
  model.binarize_threshold = options.binarize.value_or(0);
  base::check_argument(std::isfinite(model.binarize_threshold), "binarize must be finite, got ",
                       model.binarize_threshold);
  return naive_bayes::fit_batch(std::move(model), x, y, options, sample_weight, execution);
}

NaiveBayesModel partial_fit(const NaiveBayesModel& model, const MatrixView& x, Span<std::int32_t> y,
                            const NaiveBayesOptions& options, Span<double> sample_weight,
                            const Execution& execution) {
  if (model.n_features() == 0) return fit_naive_bayes(x, y, options, sample_weight, execution);
  naive_bayes::check_model_shapes(naive_bayes::FeatureLayout(model, x));
  const std::size_t max_label = data::count_classes(y, x.rows()) - 1;
  base::check_argument(max_label < model.n_classes(),
                       "y must be below the n_classes of the first batch, ", model.n_classes(),
                       ", got ", max_label);
  return naive_bayes::fit_batch(model, x, y, options, sample_weight, execution);
}

NaiveBayesModel merge(const NaiveBayesModel& first, const NaiveBayesModel& second,
                      const NaiveBayesOptions& options, const Execution& execution) {
  first.validate();
  second.validate();
  base::check_argument(first.densities == second.densities,
                       "the models to merge must have the same densities");
  base::check_argument(first.n_classes() == second.n_classes(),
                       "the models to merge must have the same n_classes, got ", first.n_classes(),
                       " and ", second.n_classes());
  NaiveBayesModel merged = first;
  naive_bayes::merge_counts(second.class_counts, merged.class_counts);
  naive_bayes::merge_counts(second.multinomial.counts, merged.multinomial.counts);
  naive_bayes::merge_counts(second.bernoulli.counts, merged.bernoulli.counts);
  naive_bayes::merge_gaussian(second, merged);
  naive_bayes::merge_categorical(second, merged);
  // An empty batch recomputes the priors and the smoothed parameters.
  return naive_bayes::fit_batch(std::move(merged), naive_bayes::make_placeholder_input(first),
                                /*y=*/{}, options, /*sample_weight=*/{}, execution);
}

void NaiveBayesModel::validate() const {
  naive_bayes::check_densities(densities);
  naive_bayes::check_model_shapes(
      naive_bayes::FeatureLayout(*this, naive_bayes::make_placeholder_input(*this)));
  data::check_unnormalized_probabilities("class_count_", class_counts, n_classes());
  const auto check_non_negative = [](const char* name, const std::vector<double>& values) {
    for (const double value : values) base::check_finite_at_least(name, value, 0);
  };
  check_non_negative("gaussian_weights", gaussian.weights);
  check_non_negative("gaussian_variances", gaussian.variances);
  check_non_negative("gaussian_floors", gaussian.epsilon);
  check_non_negative("multinomial_counts", multinomial.counts);
  check_non_negative("bernoulli_counts", bernoulli.counts);
  check_non_negative("categorical_counts", categorical.counts);
  data::check_all_finite("gaussian_means", gaussian.means);
  data::check_all_finite("multinomial_logs", multinomial.log_probabilities);
  data::check_all_finite("bernoulli_logs", bernoulli.log_probabilities);
  data::check_all_finite("categorical_logs", categorical.log_probabilities);
}

std::vector<std::int32_t> NaiveBayesModel::predict(const MatrixView& x,
                                                   const Execution& execution) const {
  parallel::Executor executor(execution);
  const naive_bayes::FeatureLayout layout(*this, x);
  return stats::predict_most_probable(executor, x, naive_bayes::make_scorer(layout));
}

Matrix NaiveBayesModel::predict_proba(const MatrixView& x, PosteriorOutput output,
                                      const Execution& execution) const {
  parallel::Executor executor(execution);
  const naive_bayes::FeatureLayout layout(*this, x);
  return stats::compute_posterior_matrix(executor, x, naive_bayes::make_scorer(layout), output);
}

}  // namespace mlx::classic
