// Naive Bayes: the features are independent given the class, and each has its own type of density
// (John and Langley 1995; McCallum and Nigam 1998). The predicted class c maximizes
//
//   log P(c) + sum over j of log P(x[j] | c).
//
// NaN is a missing value, and contributes nothing to a fit or a prediction. Neither does a category
// that no training sample had, nor a Gaussian feature that was constant.
//
// Cost: one pass to fit, and O(n_samples * n_classes * n_features) to predict.
// Ties: the class of lowest index wins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/posterior.hpp"

namespace mlx::classic {

/// The distribution of a feature within a class. The letters are the codes in saved models.
enum class FeatureDensity : char {
  gaussian = 'g',     ///< Real values.
  multinomial = 'm',  ///< Counts. All such features together form one multinomial distribution.
  bernoulli = 'b',    ///< Binary values. See NaiveBayesOptions::binarize.
  categorical = 'c',  ///< Category indices from 0. A fractional part is truncated.
};

/// The parameters of a fit.
struct NaiveBayesOptions {
  /// One density for all features, or one per feature.
  std::vector<FeatureDensity> densities{FeatureDensity::gaussian};
  /// Additive smoothing of the counts: one value, or one per feature. With 0, a count of zero is
  /// replaced by the smallest positive normal number.
  std::vector<double> alpha{1.0};
  /// The minimum number of categories, which count as seen even without a training sample: one
  /// value, or one per feature.
  std::vector<std::int64_t> min_categories{0};
  /// This fraction of a Gaussian feature's variance is added to its variance in each class. If
  /// unset, each variance is at least step^2 / 12, where step is the smallest difference among the
  /// feature's 8 lowest distinct values.
  std::optional<double> var_smoothing;
  /// A Bernoulli value above this threshold counts as 1. If unset, the values must be 0 or 1.
  std::optional<double> binarize = 0.0;
  /// The class priors, of shape (n_classes,), or empty to use `fit_prior`.
  std::vector<double> priors;
  /// Whether the priors are the classes' fractions of the total weight. Otherwise they are uniform
  /// over the classes of positive weight.
  bool fit_prior = true;
  /// The minimum number of classes, for a first batch that lacks some.
  std::int64_t n_classes = 0;
};

/// The statistics of the n_gaussian Gaussian features, in their order in the input. For a class
/// with no observed value of a feature, the mean and variance are those over all classes.
struct GaussianStatistics {
  /// The total weight of the observed values, of shape (n_classes, n_gaussian).
  std::vector<double> weights;
  std::vector<double> means;      ///< Of shape (n_classes, n_gaussian).
  std::vector<double> variances;  ///< Before smoothing, of shape (n_classes, n_gaussian).
  /// The smoothing variance, of shape (n_gaussian,). It is 0 for a constant feature.
  std::vector<double> epsilon;
  /// Whether `epsilon` is added to the variances. Otherwise it is their lower bound.
  bool is_epsilon_added = false;
  /// Each feature's lowest distinct values, of shape (8, n_gaussian), in ascending order and padded
  /// with infinity. Empty for a model from a format-1 file; an unset var_smoothing then means 1e-9.
  std::vector<double> lowest_values;
};

/// The statistics of the features of one discrete density, with one row per class.
struct CountStatistics {
  std::vector<double> counts;             ///< The weighted counts, before smoothing.
  std::vector<double> log_probabilities;  ///< After smoothing, in the shape of `counts`.
};

/// A fitted naive Bayes classifier.
struct NaiveBayesModel {
  std::vector<FeatureDensity> densities;  ///< Of shape (n_features,).
  std::vector<double> class_counts;       ///< The total weights, of shape (n_classes,).
  std::vector<double> class_log_priors;   ///< Of shape (n_classes,).
  GaussianStatistics gaussian;            ///< For the Gaussian features.
  CountStatistics multinomial;            ///< Of shape (n_classes, n_multinomial).
  /// Of shape (n_classes, 2, n_bernoulli): first for the value 1, then for the value 0.
  CountStatistics bernoulli;
  double binarize_threshold = 0;        ///< A Bernoulli value above this counts as 1.
  bool requires_binary_values = false;  ///< Whether Bernoulli values must be 0 or 1.
  /// Of shape (n_classes, sum of n_categories): the categories of all features, concatenated.
  CountStatistics categorical;
  std::vector<std::int64_t> n_categories;  ///< For each categorical feature.
  /// For each column of `categorical`, 1 if that category counts as seen, and otherwise 0.
  std::vector<std::int32_t> category_seen;

  /// The number of classes.
  std::size_t n_classes() const { return class_counts.size(); }
  /// The number of features.
  std::size_t n_features() const { return densities.size(); }

  /// Predicts the most probable class of each sample.
  /// @param x Of shape (n_samples, n_features). It may be sparse if all features are multinomial,
  ///     or all are Bernoulli.
  /// @param execution Threads and cancellation.
  /// @return Class indices, of shape (n_samples,).
  /// @throws InvalidArgument if `x` has the wrong shape, or a value that its density excludes.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the posterior probabilities of the classes.
  /// @param x,execution As for `predict`.
  /// @param output Selects probabilities, their logarithms or joint log-likelihoods.
  /// @return A matrix of shape (n_samples, n_classes), in the dtype of `x`.
  /// @throws InvalidArgument as `predict` does.
  Matrix predict_proba(const MatrixView& x, PosteriorOutput output = {},
                       const Execution& execution = {}) const;

  /// The model's name in an archive.
  static constexpr const char* kind = "naive_bayes.MixedNB";

  /// Throws InvalidArgument if the fields are inconsistent or out of range.
  void validate() const;

  /// Calls visit(name, field) on each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    // The saved names are part of the file format, so some differ from the members' names.
    visit("densities", self.densities);
    visit("class_count_", self.class_counts);
    visit("class_log_prior_", self.class_log_priors);
    visit("gaussian_weights", self.gaussian.weights);
    visit("gaussian_means", self.gaussian.means);
    visit("gaussian_variances", self.gaussian.variances);
    visit("gaussian_floors", self.gaussian.epsilon);
    visit("gaussian_floors_are_added", self.gaussian.is_epsilon_added);
    visit("gaussian_lowest_values", self.gaussian.lowest_values);
    visit("multinomial_counts", self.multinomial.counts);
    visit("multinomial_logs", self.multinomial.log_probabilities);
    visit("bernoulli_counts", self.bernoulli.counts);
    visit("bernoulli_logs", self.bernoulli.log_probabilities);
    visit("threshold", self.binarize_threshold);
    visit("binary_only", self.requires_binary_values);
    visit("categorical_counts", self.categorical.counts);
    visit("categorical_logs", self.categorical.log_probabilities);
    visit("n_categories", self.n_categories);
    visit("seen", self.category_seen);
  }
};

/// Fits a naive Bayes classifier.
/// @param x Of shape (n_samples, n_features). It may be sparse if all features are multinomial, or
///     all are Bernoulli.
/// @param y Class indices from 0, of shape (n_samples,).
/// @param options The parameters of the fit.
/// @param sample_weight Of shape (n_samples,), or empty for equal weights.
/// @param execution Threads and cancellation.
/// @return The fitted classifier.
/// @throws InvalidArgument if `x`, `y`, `sample_weight` or an option is invalid.
NaiveBayesModel fit_naive_bayes(const MatrixView& x, Span<std::int32_t> y,
                                const NaiveBayesOptions& options, Span<double> sample_weight = {},
                                const Execution& execution = {});

/// Adds a batch of samples. The first batch fixes the densities, the classes and `binarize`.
/// @param model The result for the earlier batches, or a default-constructed model for the first.
/// @param x,y,options,sample_weight,execution As for `fit_naive_bayes`.
/// @return The fit to all batches so far.
/// @throws InvalidArgument if an argument is invalid or does not match `model`.
NaiveBayesModel partial_fit(const NaiveBayesModel& model, const MatrixView& x, Span<std::int32_t> y,
                            const NaiveBayesOptions& options, Span<double> sample_weight = {},
                            const Execution& execution = {});

/// The step of a distributed fit (see chunks.hpp): combines the models of two sets of samples.
/// @param first,second Models with the same densities and number of classes.
/// @param options The smoothing and priors of the result.
/// @param execution Threads and cancellation.
/// @return The fit to the samples of both.
/// @throws InvalidArgument if a model or an option is invalid, or the models do not match.
NaiveBayesModel merge(const NaiveBayesModel& first, const NaiveBayesModel& second,
                      const NaiveBayesOptions& options, const Execution& execution = {});

}  // namespace mlx::classic
