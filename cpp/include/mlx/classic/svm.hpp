// Support vector classifiers (Cortes and Vapnik 1995). With y = +1 or -1, each binary problem is
//
//   minimize  |w|^2 / 2 + C * sum over i of weight[i] * max(0, 1 - y[i] * f(x[i]))
//
// The kernel SVC has one problem per pair of classes, and predicts by voting. A tie goes to the
// class with the highest sum of decision values. The result does not depend on the row order,
// unless the kernel is precomputed. Cost per pair: about n_samples * n_SV * n_features, where n_SV
// is the number of support vectors.
//
// The linear SVC has one problem per class against the rest. A tie goes to the lowest label. Cost:
// linear in n_samples.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/class_balancing.hpp"
#include "mlx/classic/linear.hpp"

namespace mlx::classic {

/// The cost of a sample's margin violation is C times its weight times the weight of its class. A
/// class with zero total cost is omitted from the model.
struct SvmCostOptions {
  /// C, the inverse of the regularization strength.
  double c = 1;
  /// Empty, or the weight of each class, indexed by label.
  std::vector<double> class_weight;
  /// Whether `class_weight` is also multiplied by the inverse class frequencies.
  ClassBalancing class_balancing = ClassBalancing::none;
};

/// The kernel function of two samples a and b.
enum class Kernel : std::uint8_t {
  linear,      ///< a.b
  poly,        ///< (gamma a.b + coef0)^degree
  rbf,         ///< exp(-gamma |a - b|^2)
  sigmoid,     ///< tanh(gamma a.b + coef0)
  precomputed  ///< A row of `x` holds its kernel values against all training samples.
};

/// The options of fit_svc.
struct SvcOptions : SvmCostOptions {
  Kernel kernel = Kernel::rbf;  ///< The kernel function.
  std::int64_t degree = 3;      ///< The degree of `poly`.
  /// If unset, 1 / (n_features * the weighted variance of all elements of `x`), excluding outliers
  /// (outliers.hpp).
  std::optional<double> gamma;
  double coef0 = 0;  ///< The constant term of `poly` and `sigmoid`.
  /// The tolerance for the maximum violation of the optimality conditions, over all samples.
  double tol = 1e-3;
  /// Whether to temporarily exclude samples whose multipliers appear to have converged.
  bool shrinking = true;
  /// The size of the kernel cache in MiB, summed over all threads. It does not affect the result.
  double cache_size = 200;
  /// The maximum number of SMO steps per pair of classes. -1 means max(20 million, 100 per sample).
  std::int64_t max_iter = -1;
};

/// The columns of SvcModel::decision_function if there are more than two classes.
enum class DecisionFunctionShape : std::uint8_t {
  ovr,  ///< One per class: its votes, plus its sum of decision values mapped into (-1/3, 1/3).
  ovo,  ///< One per pair of classes.
};

/// A fitted kernel SVC, in scikit-learn's layout. Pairs of classes are ordered (0, 1), (0, 2), ...,
/// (1, 2), ... A positive decision value favors the first class of its pair, except that with two
/// classes it favors the second.
struct SvcModel {
  Kernel kernel = Kernel::rbf;  ///< The kernel function.
  std::int64_t degree = 3;      ///< The degree of `poly`.
  double gamma = 1;             ///< The kernel coefficient that was used.
  double coef0 = 0;             ///< The constant term of `poly` and `sigmoid`.
  std::int64_t n_samples = 0;   ///< The number of rows of the training data.
  std::int64_t n_features = 0;  ///< The number of columns of the training data.
  /// (n_classes,) The labels of the classes with nonzero cost, in ascending order.
  std::vector<std::int32_t> classes;
  /// (n_classes,) The multiplier of C for each class.
  std::vector<double> class_weight;
  /// (n_classes,) The number of support vectors of each class.
  std::vector<std::int32_t> n_support;
  /// (n_SV,) The training rows of the support vectors, grouped by class.
  std::vector<std::int64_t> support;
  /// (n_SV, n_features) Empty if the kernel is precomputed.
  Matrix support_vectors;
  /// (n_classes - 1, n_SV) The coefficient of each support vector against each other class.
  Matrix dual_coef;
  /// (n_pairs, n_features) The feature weights. Empty unless the kernel is linear.
  Matrix coef;
  std::vector<double> intercept;     ///< (n_pairs,) The intercepts.
  std::vector<std::int64_t> n_iter;  ///< (n_pairs,) The numbers of SMO steps.
  bool converged = false;            ///< Whether every pair met `tol`.
  /// Whether prediction on float32 input uses float32 kernel values, which sufficed in training.
  bool is_float32 = false;

  /// Predicts by one-vs-one voting.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Labels, of shape (n_queries,).
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the decision values.
  /// @param x Dense samples, of shape (n_queries, n_features).
  /// @param shape Has no effect with two classes.
  /// @param execution Threads and cancellation.
  /// @return float64, of shape (n_queries, n_classes) or (n_queries, n_pairs). With two classes,
  ///     (n_queries, 1).
  /// @throws InvalidArgument if `x` has the wrong shape or is not finite.
  Matrix decision_function(const MatrixView& x,
                           DecisionFunctionShape shape = DecisionFunctionShape::ovr,
                           const Execution& execution = {}) const;

  /// Identifies the type in an archive.
  static constexpr const char* kind = "svm.SVC";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("kernel", self.kernel);
    visit("degree", self.degree);
    visit("gamma_", self.gamma);
    visit("coef0", self.coef0);
    visit("n_samples", self.n_samples);
    visit("n_features", self.n_features);
    // "class_numbers" is the file format's name for the class labels.
    visit("class_numbers", self.classes);
    visit("class_weight_", self.class_weight);
    visit("n_support_", self.n_support);
    visit("support_", self.support);
    visit("support_vectors_", self.support_vectors);
    visit("dual_coef_", self.dual_coef);
    visit("coef", self.coef);
    visit("intercept_", self.intercept);
    visit("n_iter_", self.n_iter);
    visit("converged", self.converged);
    // "single" is the file format's name for single precision.
    visit("single", self.is_float32);
  }
};

/// Fits a kernel SVC.
/// @param x Dense training data, of shape (n_samples, n_features).
/// @param y Nonnegative class labels, of shape (n_samples,).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid.
SvcModel fit_svc(const MatrixView& x, Span<std::int32_t> y, const SvcOptions& options = {},
                 Span<double> sample_weight = {}, const Execution& execution = {});

/// The regularization term of a linear SVC.
enum class LinearSvcPenalty : std::uint8_t {
  l2,  ///< Half the sum of the squared weights.
  l1,  ///< The sum of the absolute weights, which makes many zero. It requires `squared_hinge`.
};

/// The loss of a sample in a linear SVC.
enum class LinearSvcLoss : std::uint8_t {
  hinge,          ///< max(0, 1 - y f(x))
  squared_hinge,  ///< max(0, 1 - y f(x))^2
};

/// The options of fit_linear_svc.
struct LinearSvcOptions : SvmCostOptions {
  LinearSvcPenalty penalty = LinearSvcPenalty::l2;    ///< The regularization term.
  LinearSvcLoss loss = LinearSvcLoss::squared_hinge;  ///< The loss function.
  bool fit_intercept = true;                          ///< Whether to fit an intercept.
  /// The intercept is the weight of a constant feature with this value, and is also regularized.
  double intercept_scaling = 1;
  double tol = 1e-4;             ///< The tolerance for the violation of a margin condition.
  std::int64_t max_iter = 1000;  ///< The maximum number of passes over the data, per class.
  std::uint64_t seed = 0;        ///< Seeds the sample order of coordinate descent.
};

/// A fitted linear SVC.
struct LinearSvcModel : LinearClassifier {
  std::int64_t n_iter = 0;  ///< The largest pass count of any binary problem.
  bool converged = false;   ///< Whether every binary problem met `tol`.

  /// Identifies the type in an archive.
  static constexpr const char* kind = "svm.LinearSVC";
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    LinearClassifier::fields(self, visit);
    visit("n_iter_", self.n_iter);
    visit("converged", self.converged);
  }
};

/// Fits a linear SVC.
/// @param x Dense or sparse training data, of shape (n_samples, n_features).
/// @param y Nonnegative class labels, of shape (n_samples,).
/// @param options The hyperparameters.
/// @param sample_weight Empty, or nonnegative weights of shape (n_samples,).
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if the data or an option is invalid.
LinearSvcModel fit_linear_svc(const MatrixView& x, Span<std::int32_t> y,
                              const LinearSvcOptions& options = {}, Span<double> sample_weight = {},
                              const Execution& execution = {});

}  // namespace mlx::classic
