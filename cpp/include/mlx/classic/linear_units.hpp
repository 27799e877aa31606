// Linear units, trained from w = 0 by the delta rule  w += learning_rate * (target - output) * x.
//
// ADALINE (Widrow and Hoff 1960) has a linear output, and minimizes the mean squared error. The
// perceptron (Rosenblatt 1958) has a step output, and converges if the classes are linearly
// separable. Of classes with equal decision values, the lowest label wins.
// Cost: n_epochs * n_samples * n_features, or n_samples * n_features^2 for the analytic solver.
//
// In online training, integer sample weights are repetitions, up to a total of 65,536 plus 8 per
// sample. Other weights scale the steps. Steps on outliers (outliers.hpp) are scaled down, unless
// ADALINE has an explicit learning rate.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/class_balancing.hpp"
#include "mlx/classic/linear.hpp"

namespace mlx::classic {

/// The options that ADALINE and the perceptron have in common.
struct LinearUnitOptions {
  bool fit_intercept = true;     ///< Whether to fit an intercept.
  bool shuffle = true;           ///< Whether online training visits the samples in random order.
  std::uint64_t seed = 0;        ///< Seeds that order.
  std::int64_t max_iter = 1000;  ///< The maximum number of epochs.
  /// Training stops after this many consecutive epochs without an improvement.
  std::int64_t n_iter_no_change = 5;
  /// The minimum decrease in the loss that counts as an improvement. If unset, `n_iter_no_change`
  /// has no effect.
  std::optional<double> tol = 1e-4;
};

/// How ADALINE minimizes its loss.
enum class AdalineSolver : std::uint8_t {
  /// Solves the normal equations. If they are singular, it returns the coefficients that have the
  /// minimum norm after the features are standardized, or without an intercept scaled to unit RMS.
  analytic,
  batch,   ///< One step per epoch, along the mean of the samples' updates.
  online,  ///< One step per sample: the LMS rule.
};

/// The options of fit_adaline. `tol` is relative to the loss.
struct AdalineOptions : LinearUnitOptions {
  AdalineSolver solver = AdalineSolver::analytic;  ///< The solver.
  /// If unset, the step size is automatic, and the features are implicitly scaled. They are also
  /// centered if there is an intercept.
  std::optional<double> learning_rate;
  double momentum = 0;       ///< The fraction of the previous step that is added to the next.
  bool record_path = false;  ///< Whether to store AdalineModel::path.
};

/// A fitted ADALINE. `coef` has shape (1, n_features).
struct AdalineModel : LinearModel {
  /// Half the mean squared error of each epoch.
  std::vector<double> loss_curve;
  /// With `record_path`: the coefficients followed by the intercept, initially and after each step.
  std::vector<double> path;
  std::int64_t n_iter = 0;  ///< The number of epochs of the last fit.
  bool converged = false;   ///< Whether the stopping criterion was met.

  // The state that partial_fit continues from.
  std::vector<double> velocity;   ///< (n_features + 1,) The last step.
  std::vector<double> means;      ///< (n_features + 1,) One per feature, then the target's.
  std::vector<double> variances;  ///< (n_features + 1,) One per feature, then the target's.
  double total_weight = 0;        ///< The total sample weight behind `means` and `variances`.
  std::int64_t n_steps = 0;       ///< The number of online steps, over all fits.

  /// The same as decision_function: float64 predictions, of shape (n_queries, 1).
  Matrix predict(const MatrixView& x, const Execution& execution = {}) const {
    return decision_function(x, execution);
  }

  /// Identifies the type in an archive.
  static constexpr const char* kind = "linear_model.Adaline";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    LinearModel::fields(self, visit);
    visit("loss_curve_", self.loss_curve);
    visit("path", self.path);
    visit("n_iter_", self.n_iter);
    visit("converged_", self.converged);
    visit("velocity", self.velocity);
    visit("means", self.means);
    visit("variances", self.variances);
    // "weight_seen" is the file format's name for the total sample weight.
    visit("weight_seen", self.total_weight);
    visit("n_steps", self.n_steps);
  }
};

/// Fits ADALINE.
/// @param x Dense training data, of shape (n_samples, n_features).
/// @param y Targets, of shape (n_samples, 1).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid, or if training diverges.
AdalineModel fit_adaline(const MatrixView& x, const MatrixView& y,
                         const AdalineOptions& options = {}, Span<double> sample_weight = {},
                         const Execution& execution = {});

/// Trains for one epoch: online, unless the solver is `batch`.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_adaline does, or if the arguments do not match `model`.
/// @see fit_adaline for the other parameters.
AdalineModel partial_fit(const AdalineModel& model, const MatrixView& x, const MatrixView& y,
                         const AdalineOptions& options, Span<double> sample_weight = {},
                         const Execution& execution = {});

/// The options of fit_perceptron. A sample with a decision value of 0 counts as a mistake. `tol`
/// applies to the mean of max(0, -y f(x)), and only after the first 10,000 steps.
struct PerceptronOptions : LinearUnitOptions {
  /// Sets the default `tol`.
  PerceptronOptions() { tol = 1e-3; }

  double eta0 = 1;  ///< The learning rate.
  double l2 = 0;    ///< Each step multiplies the coefficients by 1 - eta0 * l2.
  double l1 = 0;    ///< Each step moves the coefficients toward zero by eta0 * l1.
  /// Empty, or a factor on the steps of each class, indexed by label.
  std::vector<double> class_weight;
  /// Whether `class_weight` is also multiplied by the inverse class frequencies.
  ClassBalancing class_balancing = ClassBalancing::none;
  /// The minimum number of classes, for a first batch that lacks some.
  std::int64_t n_classes = 0;
};

/// A fitted perceptron: one unit per class against the rest, or a single one for two classes.
struct PerceptronModel : LinearClassifier {
  std::int64_t n_iter = 0;   ///< The largest epoch count of any unit, in the last fit.
  std::int64_t n_steps = 0;  ///< The number of samples in those epochs, summed over all fits.
  bool converged = false;    ///< Whether every unit completed an epoch without a mistake.

  /// Identifies the type in an archive.
  static constexpr const char* kind = "linear_model.Perceptron";
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    LinearClassifier::fields(self, visit);
    visit("n_iter_", self.n_iter);
    visit("t_", self.n_steps);
    visit("converged_", self.converged);
  }
};

/// Fits a perceptron.
/// @param x Dense training data, of shape (n_samples, n_features).
/// @param y Nonnegative class labels, of shape (n_samples,).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid.
PerceptronModel fit_perceptron(const MatrixView& x, Span<std::int32_t> y,
                               const PerceptronOptions& options = {},
                               Span<double> sample_weight = {}, const Execution& execution = {});

/// Trains until convergence, starting from the coefficients of `model`.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_perceptron does, or if the arguments do not match `model`.
/// @see fit_perceptron for the other parameters.
PerceptronModel resume_perceptron(const PerceptronModel& model, const MatrixView& x,
                                  Span<std::int32_t> y, const PerceptronOptions& options,
                                  Span<double> sample_weight = {}, const Execution& execution = {});

/// Trains for one epoch.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_perceptron does, or if the arguments do not match `model`.
/// @see fit_perceptron for the other parameters.
PerceptronModel partial_fit(const PerceptronModel& model, const MatrixView& x, Span<std::int32_t> y,
                            const PerceptronOptions& options, Span<double> sample_weight = {},
                            const Execution& execution = {});

}  // namespace mlx::classic
