// The fitted state and prediction that all linear models share, whichever solver trained them.
//
// The decision values are X coef' + intercept, at a cost of O(n_outputs * n_features) per sample,
// or O(n_outputs * nnz) if it is sparse. Among classes with equal values, the first is predicted.
#pragma once

#include <cstdint>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// `n_outputs` affine functions of a sample.
struct LinearModel {
  Matrix coef;                    ///< float64, of shape (n_outputs, n_features).
  std::vector<double> intercept;  ///< Shape (n_outputs,).

  /// Computes X coef' + intercept.
  /// @param x Dense or sparse, of shape (n_samples, n_features).
  /// @param execution Threads and cancellation.
  /// @return float64, of shape (n_samples, n_outputs).
  /// @throws InvalidArgument If `x` has the wrong shape or is not finite, or a result overflows.
  Matrix decision_function(const MatrixView& x, const Execution& execution = {}) const;

  /// @throws InvalidArgument If `coef` is empty or not float64, or `intercept` does not match it.
  void validate() const;
  /// Calls visit(name, member) for each saved member. See archive.hpp.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("coef_", self.coef);
    visit("intercept_", self.intercept);
  }
};

/// A linear model with one output per class. Two classes share one output, which is positive for
/// the second.
struct LinearClassifier : LinearModel {
  /// The class ids, non-negative and strictly increasing, of shape (n_classes,).
  std::vector<std::int32_t> classes;

  /// Predicts the class with the highest decision value.
  /// @param x Dense or sparse, of shape (n_samples, n_features).
  /// @param execution Threads and cancellation.
  /// @return Elements of `classes`, of shape (n_samples,).
  /// @throws InvalidArgument As decision_function does.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// @throws InvalidArgument As LinearModel::validate does, or if `classes` is invalid or does not
  ///     match `coef`.
  void validate() const;
  /// Calls visit(name, member) for each saved member. See archive.hpp.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    LinearModel::fields(self, visit);
    // "class_numbers" is the file format's name for the class ids.
    visit("class_numbers", self.classes);
  }
};

}  // namespace mlx::classic
