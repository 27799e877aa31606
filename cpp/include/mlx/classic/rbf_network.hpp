// The radial basis function network (Moody and Darken 1989): a Gaussian unit
// exp(-gamma * |x - center|^2) at each k-means center, and a linear output layer that minimizes
//
//   sum over i of weight[i] * |y[i] - output[i]|^2 + alpha * |coefficients|^2
//
// If that minimizer is not unique, the coefficients have the minimum norm.
//
// Cost: k-means, plus n_samples * n_centers^2. Of classes with equal outputs, the lowest label
// wins.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/linear.hpp"

namespace mlx::classic {

/// The options of fit_rbf_classifier and fit_rbf_regressor.
struct RbfOptions {
  /// The number of Gaussian units. It is reduced if there are fewer distinct samples.
  std::int64_t n_centers = 30;
  /// If unset, 1 / (2 s), where s is the mean squared distance from a sample to its center plus
  /// that from a center to the nearest other center. Outliers (outliers.hpp) and their centers are
  /// excluded from s.
  std::optional<double> gamma;
  double alpha = 1e-6;     ///< The strength of the L2 penalty on the output layer.
  std::uint64_t seed = 0;  ///< Seeds k-means.
};

/// The network of a fitted RBF classifier or regressor.
struct RbfNetwork {
  Matrix centers;            ///< (n_centers, n_features) The centers of the Gaussian units.
  double gamma = 1;          ///< The value of gamma that was used.
  LinearModel output_layer;  ///< Its `coef` has shape (n_outputs, n_centers).

  /// Computes the outputs of the Gaussian units.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Shape (n_queries, n_centers), in the dtype of `x`.
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  Matrix hidden_activations(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the outputs of the network.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return float64, of shape (n_queries, n_outputs).
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  Matrix decision_function(const MatrixView& x, const Execution& execution = {}) const;

  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("centers_", self.centers);
    visit("gamma_", self.gamma);
    LinearModel::fields(self.output_layer, visit);
  }
};

/// A fitted RBF regressor.
struct RbfRegressorModel : RbfNetwork {
  /// The same as decision_function.
  Matrix predict(const MatrixView& x, const Execution& execution = {}) const {
    return decision_function(x, execution);
  }

  /// Identifies the type in an archive.
  static constexpr const char* kind = "neural_network.RBFNetworkRegressor";
};

/// A fitted RBF classifier. Each class has an output, whose target is 1 for its samples and -1 for
/// the others. With two classes, only the second has one.
struct RbfClassifierModel : RbfNetwork {
  std::int64_t n_classes = 0;  ///< The highest training label plus 1.

  /// Predicts the class with the highest output.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Labels, of shape (n_queries,).
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Identifies the type in an archive.
  static constexpr const char* kind = "neural_network.RBFNetworkClassifier";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    RbfNetwork::fields(self, visit);
    visit("n_classes", self.n_classes);
  }
};

/// Fits an RBF regressor.
/// @param x Dense training data, of shape (n_samples, n_features).
/// @param y Targets, of shape (n_samples, n_outputs).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid.
RbfRegressorModel fit_rbf_regressor(const MatrixView& x, const MatrixView& y,
                                    const RbfOptions& options = {}, Span<double> sample_weight = {},
                                    const Execution& execution = {});

/// Fits an RBF classifier.
/// @param x Dense training data, of shape (n_samples, n_features).
/// @param y Nonnegative class labels, of shape (n_samples,).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid.
RbfClassifierModel fit_rbf_classifier(const MatrixView& x, Span<std::int32_t> y,
                                      const RbfOptions& options = {},
                                      Span<double> sample_weight = {},
                                      const Execution& execution = {});

}  // namespace mlx::classic
