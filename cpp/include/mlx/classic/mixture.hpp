// Gaussian mixtures: the weights, means and covariances of k components that locally maximize
//
//   sum over i of sample_weight[i] * log(sum over c of weight[c] * N(x[i] | mean[c], cov[c])),
//
// by expectation-maximization (Dempster, Laird and Rubin 1977).
//
// By default a variance is at least step^2 / 12, where step is the typical difference between the
// feature's adjacent values, and the diagonal of a singular covariance is raised until it can be
// inverted. Any other covariance is the maximum-likelihood estimate.
//
// Cost: an iteration takes O(n_samples * k * n_features^2) with full covariances, and otherwise
// O(n_samples * k * n_features). No memory is proportional to n_samples * k.
// Ties: the component or class of lowest index wins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/posterior.hpp"

namespace mlx::classic {

/// The constraint on the covariances, which determines the shape of covariances and precisions.
enum class CovarianceType : std::uint8_t {
  full,       ///< A matrix per component: (n_components, n_features, n_features).
  tied,       ///< One matrix for all components: (n_features, n_features).
  diag,       ///< A variance per component and feature: (n_components, n_features).
  spherical,  ///< A variance per component: (n_components,).
};

/// The method that initializes EM.
enum class MixtureInit : std::uint8_t {
  kmeans,            ///< The clusters of k-means on raw, standardized or whitened features.
  kmeans_plus_plus,  ///< A component of minimal variance at each k-means++ seed.
  random_from_data,  ///< A component of minimal variance at each of k random samples.
  random,            ///< Random responsibilities.
};

/// The parameters of a fit.
struct MixtureOptions {
  std::int64_t n_components = 1;                          ///< The number k of components.
  CovarianceType covariance_type = CovarianceType::full;  ///< The constraint on the covariances.
  /// EM stops when the mean log-likelihood changes by less than this.
  double tol = 1e-3;
  /// Added to every variance. If unset, the automatic floor described above applies.
  std::optional<double> reg_covar;
  std::int64_t max_iter = 100;             ///< The maximum number of EM iterations per restart.
  std::int64_t n_init = 1;                 ///< The number of restarts. The highest likelihood wins.
  MixtureInit init = MixtureInit::kmeans;  ///< The initialization method.
  /// The initial weights, of shape (n_components,), or empty to use `init`.
  std::vector<double> weights_init;
  /// The initial means, of shape (n_components, n_features), or empty to use `init`. If set, the
  /// other initial parameters are estimated from the samples nearest to each mean.
  std::vector<double> means_init;
  /// The initial inverse covariances, in the shape for `covariance_type`, or empty to use `init`.
  std::vector<double> precisions_init;
  std::uint64_t seed = 0;  ///< The seed of the initialization.
};

/// The parameters of weighted Gaussian components. All arrays are row-major.
struct MixtureParams {
  CovarianceType covariance_type = CovarianceType::full;  ///< The constraint on the covariances.
  std::int64_t n_features = 0;                            ///< The number of features.
  bool is_float32 = false;          ///< Whether the training samples were float32.
  std::vector<double> weights;      ///< Of shape (n_components,).
  std::vector<double> means;        ///< Of shape (n_components, n_features).
  std::vector<double> covariances;  ///< In the shape for `covariance_type`.
  /// In the same shape: upper triangular matrices U such that U * U^T is the inverse covariance, or
  /// the reciprocals of the standard deviations.
  std::vector<double> precisions_cholesky;

  /// The number of components.
  std::size_t n_components() const { return weights.size(); }

  /// Computes the inverse covariances.
  /// @param execution Threads and cancellation.
  /// @return An array in the shape of `covariances`.
  /// @throws InvalidArgument if the shapes of the fields are inconsistent.
  std::vector<double> compute_precisions(const Execution& execution = {}) const;

  /// Throws InvalidArgument if the fields are inconsistent or not finite.
  void validate() const;

  /// Calls visit(name, field) on each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("covariance_type", self.covariance_type);
    visit("n_features", self.n_features);
    // "single" is the file format's name for single precision.
    visit("single", self.is_float32);
    visit("weights_", self.weights);
    visit("means_", self.means);
    visit("covariances_", self.covariances);
    visit("precisions_cholesky_", self.precisions_cholesky);
  }
};

/// Random samples from a mixture, sorted by component.
struct MixtureSamples {
  Matrix x;  ///< Of shape (n_samples, n_features), in the dtype of the training samples.
  std::vector<std::int32_t> labels;  ///< The component of each sample.
};

/// A fitted Gaussian mixture.
struct MixtureModel : MixtureParams {
  std::vector<std::int32_t> labels;  ///< The most probable component of each training sample.
  std::vector<double> lower_bounds;  ///< The mean log-likelihood before each iteration.
  double lower_bound = 0;            ///< The mean log-likelihood before the last iteration.
  std::int64_t n_iter = 0;           ///< The number of iterations of the best restart.
  bool converged = false;            ///< False if `max_iter` ended the fit.

  /// Predicts the most probable component of each sample.
  /// @param x Dense samples, of shape (n_samples, n_features).
  /// @param execution Threads and cancellation.
  /// @return Component indices, of shape (n_samples,).
  /// @throws InvalidArgument if `x` has the wrong shape or an invalid value.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the responsibilities of the components for each sample.
  /// @param x,execution As for `predict`.
  /// @param output Selects probabilities, their logarithms or joint log-likelihoods.
  /// @return A matrix of shape (n_samples, n_components), in the dtype of `x`.
  /// @throws InvalidArgument as `predict` does.
  Matrix predict_proba(const MatrixView& x, PosteriorOutput output = {},
                       const Execution& execution = {}) const;

  /// Computes the log-likelihood of each sample.
  /// @param x,execution As for `predict`.
  /// @return Log-densities, of shape (n_samples,).
  /// @throws InvalidArgument as `predict` does.
  std::vector<double> score_samples(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the weighted mean of `score_samples`.
  /// @param x,execution As for `predict`.
  /// @param sample_weight Of shape (n_samples,), or empty for equal weights.
  /// @return The mean log-likelihood. Higher is better.
  /// @throws InvalidArgument if `x` or `sample_weight` is invalid.
  double score(const MatrixView& x, Span<double> sample_weight = {},
               const Execution& execution = {}) const;

  /// Computes the Bayesian information criterion, with the total weight as the number of samples.
  /// @param x,sample_weight,execution As for `score`.
  /// @return -2 * log-likelihood + n_parameters() * log(n_samples). Lower is better.
  /// @throws InvalidArgument as `score` does.
  double bic(const MatrixView& x, Span<double> sample_weight = {},
             const Execution& execution = {}) const;

  /// Computes the Akaike information criterion.
  /// @param x,sample_weight,execution As for `score`.
  /// @return -2 * log-likelihood + 2 * n_parameters(). Lower is better.
  /// @throws InvalidArgument as `score` does.
  double aic(const MatrixView& x, Span<double> sample_weight = {},
             const Execution& execution = {}) const;

  /// The number of free parameters.
  std::int64_t n_parameters() const;

  /// Draws random samples from the mixture.
  /// @param n_samples The number of samples, at least 1.
  /// @param seed The seed of the random draws.
  /// @param execution Threads and cancellation.
  /// @return The samples and their components.
  /// @throws InvalidArgument if `n_samples` or the model is invalid.
  MixtureSamples sample(std::int64_t n_samples, std::uint64_t seed,
                        const Execution& execution = {}) const;

  /// The model's name in an archive.
  static constexpr const char* kind = "mixture.GaussianMixture";

  /// Calls visit(name, field) on each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    MixtureParams::fields(self, visit);
    visit("labels_", self.labels);
    visit("lower_bounds_", self.lower_bounds);
    visit("lower_bound_", self.lower_bound);
    visit("n_iter_", self.n_iter);
    visit("converged_", self.converged);
  }
};

/// Fits a Gaussian mixture.
/// @param x Dense samples, of shape (n_samples, n_features), with n_samples >= n_components.
/// @param options The parameters of the fit.
/// @param sample_weight Of shape (n_samples,), or empty for equal weights.
/// @param execution Threads, cancellation and progress.
/// @return The restart of highest likelihood.
/// @throws InvalidArgument if `x`, `sample_weight` or an option is invalid.
MixtureModel fit_mixture(const MatrixView& x, const MixtureOptions& options,
                         Span<double> sample_weight = {}, const Execution& execution = {});

/// Runs EM from the parameters of `model` (a warm start).
/// @param model A fitted mixture.
/// @param x,sample_weight,execution As for `fit_mixture`.
/// @param options `n_components` and `covariance_type` must be those of `model`. The initial
///     parameters and `n_init` are ignored.
/// @return The updated mixture. Its `n_iter` and `lower_bounds` cover only this call.
/// @throws InvalidArgument if an argument is invalid or does not match `model`.
MixtureModel resume_mixture(const MixtureModel& model, const MatrixView& x,
                            const MixtureOptions& options, Span<double> sample_weight = {},
                            const Execution& execution = {});

/// A Bayes classifier with one mixture per class. The components of all classes are concatenated,
/// and the `weights` of each class sum to 1.
struct MixtureClassifierModel : MixtureParams {
  /// The class of each component, in ascending order. A class of zero weight has no component.
  std::vector<std::int32_t> component_classes;
  std::vector<double> class_priors;  ///< Of shape (n_classes,).
  std::int64_t n_iter = 0;           ///< The maximum number of iterations over the classes.
  bool converged = false;            ///< Whether EM converged for every class.

  /// Predicts the most probable class of each sample.
  /// @param x Dense samples, of shape (n_samples, n_features).
  /// @param execution Threads and cancellation.
  /// @return Class indices, of shape (n_samples,).
  /// @throws InvalidArgument if `x` has the wrong shape or an invalid value.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the posterior probabilities of the classes.
  /// @param x,execution As for `predict`.
  /// @param output Selects probabilities, their logarithms or joint log-likelihoods.
  /// @return A matrix of shape (n_samples, n_classes), in the dtype of `x`.
  /// @throws InvalidArgument as `predict` does.
  Matrix predict_proba(const MatrixView& x, PosteriorOutput output = {},
                       const Execution& execution = {}) const;

  /// The model's name in an archive.
  static constexpr const char* kind = "mixture.GaussianMixtureClassifier";

  /// Throws InvalidArgument if the fields are inconsistent or not finite.
  void validate() const;

  /// Calls visit(name, field) on each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    MixtureParams::fields(self, visit);
    visit("component_classes_", self.component_classes);
    visit("class_prior_", self.class_priors);
    visit("n_iter_", self.n_iter);
    visit("converged_", self.converged);
  }
};

/// The parameters of each class's mixture, and the class priors.
struct MixtureClassifierOptions : MixtureOptions {
  /// Of shape (n_classes,), with a sum of 1. If empty, each class's fraction of the total weight.
  std::vector<double> priors;
};

/// Fits one mixture per class, with the same variance floors for all classes. A class with fewer
/// samples than `n_components` gets one component per sample. Tied covariances are tied within each
/// class, and are stored as full covariances.
/// @param x,sample_weight,execution As for `fit_mixture`.
/// @param y Class indices from 0, of shape (n_samples,).
/// @param options The parameters of the fit.
/// @return The fitted classifier.
/// @throws InvalidArgument if `x`, `y`, `sample_weight` or an option is invalid.
MixtureClassifierModel fit_mixture_classifier(const MatrixView& x, Span<std::int32_t> y,
                                              const MixtureClassifierOptions& options,
                                              Span<double> sample_weight = {},
                                              const Execution& execution = {});

// The steps of a distributed fit. See chunks.hpp.

/// How `accumulate` assigns a sample to the components.
enum class MixtureAssignment : std::uint8_t {
  posterior,     ///< In proportion to their posterior probabilities, as in an EM iteration.
  nearest_mean,  ///< Entirely to the component of the nearest mean, as in the initialization.
};

/// Runs the E-step on one chunk.
/// @param model The current mixture.
/// @param x,sample_weight,execution As for `fit_mixture`, for the chunk.
/// @param assignment Determines the responsibilities.
/// @return A float64 matrix with one row per component: its total responsibility, then the weighted
///     first and second moments about its mean. The last column sums to the log-likelihood.
/// @throws InvalidArgument if an argument is invalid or does not match `model`.
Matrix accumulate(const MixtureModel& model, const MatrixView& x, MixtureAssignment assignment,
                  Span<double> sample_weight = {}, const Execution& execution = {});

/// Selects one chunk's part of the subsample from which the variance floors are estimated.
/// @param row_count The number of rows in the chunk.
/// @param sample_weight Of shape (row_count,), or empty for equal weights.
/// @param preceding_weight The total weight of all earlier chunks.
/// @param total_weight The total weight of all chunks.
/// @return Row indices into the chunk, which may repeat.
/// @throws InvalidArgument if `row_count` is 0 or a weight is invalid.
std::vector<std::int64_t> select_floor_sample(std::size_t row_count, Span<double> sample_weight,
                                              double preceding_weight, double total_weight);

/// Runs the M-step.
/// @param model The mixture that was passed to `accumulate`.
/// @param sums The sum of the results of `accumulate` over all chunks.
/// @param variances The variances of the features over all chunks, of shape (n_features,).
/// @param floor_sample The rows that `select_floor_sample` selected from all chunks.
/// @param options The parameters of the fit.
/// @param execution Threads and cancellation.
/// @return The mixture after this iteration.
/// @throws InvalidArgument if an argument is invalid or does not match `model`.
MixtureModel update(const MixtureModel& model, const MatrixView& sums, Span<double> variances,
                    const MatrixView& floor_sample, const MixtureOptions& options,
                    const Execution& execution = {});

}  // namespace mlx::classic
