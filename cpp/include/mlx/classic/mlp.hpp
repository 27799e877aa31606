// The multilayer perceptron, trained by backpropagation (Rumelhart, Hinton and Williams 1986). On
// each batch it minimizes
//
//   (sum over i of weight[i] * loss[i] + alpha * |coefficients|^2 / 2) / sum over i of weight[i]
//
// in the dtype of the training data. The losses of outliers (outliers.hpp) are scaled down, so that
// their gradients are bounded.
//
// Cost: 3 * n_epochs * n_samples * n_parameters. Of equally probable classes, the lowest label
// wins.
#pragma once

#include <cstdint>
#include <vector>

#include "mlx/classic/activation.hpp"
#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// The optimizer of an MLP.
enum class MlpSolver : std::uint8_t {
  adam,   ///< Kingma and Ba (2015).
  sgd,    ///< Stochastic gradient descent with momentum.
  lbfgs,  ///< Liu and Nocedal (1989), on the full batch.
};

/// How the learning rate of MlpSolver::sgd changes between epochs.
enum class LearningRateSchedule : std::uint8_t {
  constant,    ///< learning_rate_init
  invscaling,  ///< learning_rate_init / (n_samples_seen + 1)^power_t
  adaptive,    ///< Divided by 5 at each plateau, down to 1e-6.
};

/// The loss of an MLP regressor. Classifiers use the cross-entropy.
enum class MlpLoss : std::uint8_t {
  squared_error,  ///< Half the squared error.
  poisson,        ///< Half the Poisson deviance, with an exponential output activation.
};

/// The options of fit_mlp_classifier and fit_mlp_regressor.
struct MlpOptions {
  std::vector<std::int64_t> hidden_layer_sizes{100};  ///< The number of units per hidden layer.
  Activation activation = Activation::relu;           ///< The activation of the hidden layers.
  double slope = 1;                                   ///< The parameter of `activation`.
  double alpha = 1e-4;                                ///< The strength of the L2 penalty.
  MlpLoss loss = MlpLoss::squared_error;              ///< Used only for regression.
  /// The minimum number of classes, for a first batch that lacks some.
  std::int64_t n_classes = 0;

  MlpSolver solver = MlpSolver::adam;  ///< The optimizer.
  std::int64_t batch_size = 200;       ///< The number of samples per update of `adam` and `sgd`.
  bool shuffle = true;                 ///< Whether each epoch visits the samples in random order.
  std::uint64_t seed = 0;              ///< Seeds the initialization, order and validation split.
  double learning_rate_init = 1e-3;    ///< The initial learning rate of `adam` and `sgd`.
  /// The schedule of `sgd`.
  LearningRateSchedule learning_rate = LearningRateSchedule::constant;
  double power_t = 0.5;            ///< The exponent of `invscaling`.
  double momentum = 0.9;           ///< The momentum of `sgd`.
  bool nesterovs_momentum = true;  ///< Whether `sgd` uses Nesterov's momentum.
  double beta_1 = 0.9;             ///< The decay rate of the first moments of `adam`.
  double beta_2 = 0.999;           ///< The decay rate of the second moments of `adam`.
  double epsilon = 1e-8;           ///< The term that `adam` adds to its denominator.

  std::int64_t max_iter = 200;   ///< The maximum number of epochs, or of `lbfgs` iterations.
  std::int64_t max_fun = 15000;  ///< The maximum number of loss evaluations of `lbfgs`.
  /// The minimum change that counts as an improvement. For `lbfgs`, the tolerance for the largest
  /// element of the gradient.
  double tol = 1e-4;
  /// Training stops after more than this many consecutive epochs without an improvement.
  std::int64_t n_iter_no_change = 10;
  /// Whether to monitor the accuracy or R^2 on a validation set, and restore the best parameters.
  bool early_stopping = false;
  double validation_fraction = 0.1;  ///< The fraction of the samples in that validation set.
};

/// The activation of an MLP's output layer.
enum class OutputActivation : std::uint8_t {
  identity,     ///< Regression with the squared error.
  exponential,  ///< Poisson regression.
  logistic,     ///< Two classes, with one output unit.
  softmax,      ///< Any other number of classes.
};

/// The network of a fitted MLP classifier or regressor.
struct Mlp {
  /// n_features, the hidden layer sizes, and the number of output units.
  std::vector<std::int64_t> layer_sizes;
  Activation activation = Activation::relu;  ///< The activation of the hidden layers.
  double slope = 1;                          ///< The parameter of `activation`.
  /// The activation of the output layer.
  OutputActivation out_activation = OutputActivation::identity;
  /// (1, n_parameters) For each layer in turn: its coefficients, of shape (n_inputs, n_outputs) in
  /// row-major order, followed by its intercepts.
  Matrix parameters;

  std::vector<double> loss_curve;         ///< The training loss of each epoch.
  std::vector<double> validation_scores;  ///< The score of each epoch, with `early_stopping`.
  double loss = 0;                        ///< The most recent training loss.
  std::int64_t n_iter = 0;                ///< The number of epochs of the last fit.
  std::int64_t n_samples_seen = 0;        ///< Summed over all epochs of all fits.
  bool converged = false;                 ///< Whether the stopping criterion was met.

  MlpSolver solver = MlpSolver::adam;  ///< The optimizer that the following state belongs to.
  Matrix moments;                      ///< (2, n_parameters) or empty: first and second moments.
  std::int64_t n_updates = 0;          ///< The number of optimizer steps.
  double learning_rate = 0;            ///< The current learning rate of the schedule.

  /// Computes the outputs of a hidden layer.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param layer The index of the hidden layer, from 0.
  /// @param execution Threads and cancellation.
  /// @return Shape (n_queries, layer_sizes[layer + 1]), in the dtype of `parameters`.
  /// @throws InvalidArgument if `layer` is out of range, or `x` has the wrong shape or is not
  /// finite.
  Matrix hidden_activations(const MatrixView& x, std::int64_t layer,
                            const Execution& execution = {}) const;

  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    // The saved names are part of the file format, so some differ from the members' names.
    visit("widths", self.layer_sizes);
    visit("activation", self.activation);
    visit("slope", self.slope);
    visit("output", self.out_activation);
    visit("parameters", self.parameters);
    visit("loss_curve", self.loss_curve);
    visit("validation_scores", self.validation_scores);
    visit("loss_", self.loss);
    visit("n_iter_", self.n_iter);
    visit("t_", self.n_samples_seen);
    visit("converged", self.converged);
    visit("solver", self.solver);
    visit("moments", self.moments);
    visit("n_updates", self.n_updates);
    visit("learning_rate", self.learning_rate);
  }
};

/// A fitted MLP classifier.
struct MlpClassifierModel : Mlp {
  /// Predicts the most probable class.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Labels, of shape (n_queries,).
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Predicts the class probabilities.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Shape (n_queries, n_classes), in the dtype of `parameters`.
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  Matrix predict_proba(const MatrixView& x, const Execution& execution = {}) const;

  /// Identifies the type in an archive.
  static constexpr const char* kind = "neural_network.MLPClassifier";
};

/// A fitted MLP regressor.
struct MlpRegressorModel : Mlp {
  /// Predicts the targets.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Shape (n_queries, n_outputs), in the dtype of `parameters`.
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  Matrix predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Identifies the type in an archive.
  static constexpr const char* kind = "neural_network.MLPRegressor";
};

/// Fits an MLP classifier.
/// @param x Dense training data, of shape (n_samples, n_features).
/// @param y Nonnegative class labels, of shape (n_samples,).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid, or if training diverges.
MlpClassifierModel fit_mlp_classifier(const MatrixView& x, Span<std::int32_t> y,
                                      const MlpOptions& options = {},
                                      Span<double> sample_weight = {},
                                      const Execution& execution = {});

/// Fits an MLP regressor.
/// @param x Dense training data, of shape (n_samples, n_features).
/// @param y Targets, of shape (n_samples, n_outputs).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid, or if training diverges.
MlpRegressorModel fit_mlp_regressor(const MatrixView& x, const MatrixView& y,
                                    const MlpOptions& options = {}, Span<double> sample_weight = {},
                                    const Execution& execution = {});

/// Trains until convergence, starting from the parameters of `model` and, if the solver is still
/// the same `adam` or `sgd`, from its optimizer state. The stopping rule restarts.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_mlp_classifier does, or if the arguments do not match `model`.
/// @see fit_mlp_classifier for the other parameters.
MlpClassifierModel resume_mlp_classifier(const MlpClassifierModel& model, const MatrixView& x,
                                         Span<std::int32_t> y, const MlpOptions& options,
                                         Span<double> sample_weight = {},
                                         const Execution& execution = {});

/// The counterpart of resume_mlp_classifier for regression.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_mlp_regressor does, or if the arguments do not match `model`.
/// @see fit_mlp_regressor for the other parameters.
MlpRegressorModel resume_mlp_regressor(const MlpRegressorModel& model, const MatrixView& x,
                                       const MatrixView& y, const MlpOptions& options,
                                       Span<double> sample_weight = {},
                                       const Execution& execution = {});

/// Trains for one epoch. It requires `adam` or `sgd`, without `early_stopping`.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_mlp_classifier does, or if the arguments do not match `model`.
/// @see fit_mlp_classifier for the other parameters.
MlpClassifierModel partial_fit(const MlpClassifierModel& model, const MatrixView& x,
                               Span<std::int32_t> y, const MlpOptions& options,
                               Span<double> sample_weight = {}, const Execution& execution = {});

/// Trains for one epoch. It requires `adam` or `sgd`, without `early_stopping`.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_mlp_regressor does, or if the arguments do not match `model`.
/// @see fit_mlp_regressor for the other parameters.
MlpRegressorModel partial_fit(const MlpRegressorModel& model, const MatrixView& x,
                              const MatrixView& y, const MlpOptions& options,
                              Span<double> sample_weight = {}, const Execution& execution = {});

}  // namespace mlx::classic
