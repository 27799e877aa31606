// ADALINE's public functions.
#include <cmath>

#include "algorithms/linear/adaline_state.hpp"
#include "algorithms/linear/online_training.hpp"
#include "base/checks.hpp"
#include "data/data_statistics.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"

namespace mlx::classic {
namespace {

void check_adaline_options(const AdalineOptions& options) {
  linear::check_linear_unit_options(options);
  base::check_argument(options.solver <= AdalineSolver::online,
                       "solver must be an AdalineSolver enumerator, got ", int(options.solver));
  const double learning_rate = options.learning_rate.value_or(1);
  base::check_argument(learning_rate > 0 && std::isfinite(learning_rate),
                       "learning_rate must be finite and greater than 0, got ", learning_rate);
  base::check_argument(options.momentum >= 0 && options.momentum < 1,
                       "momentum must be in [0, 1), got ", options.momentum);
}

/// Continues from `model`, or from zero weights if it is default-constructed.
AdalineModel train_adaline(AdalineModel model, MatrixView x, MatrixView y,
                           const AdalineOptions& options, std::int64_t max_epochs,
                           Span<double> sample_weight, const Execution& execution) {
  data::check_dense_nonempty(x);
  if (model.intercept.empty()) {
    const std::vector<double> zeros(x.cols() + 1);
    model.velocity = model.means = model.variances = zeros;
    model.coef = Matrix(MatrixView(zeros.data(), 1, x.cols()));
    model.intercept = {0};
  }
  model.validate();
  data::check_dense_shape(x, model.coef.cols());
  parallel::Executor executor(execution);
  const data::SampleWeights weights(sample_weight, x.rows());
  check_adaline_options(options);
  data::compute_data_statistics(executor, x, weights);  // Validates the values.
  data::check_targets(executor, y, x.rows());
  base::check_argument(y.cols() == 1, "y must have 1 column, got ", y.cols());

  model.n_iter = 0;
  model.converged = false;
  linear::AdalineState state(executor, x, y, weights, options, model);
  if (options.solver == AdalineSolver::analytic) {
    linear::solve_normal_equations(state);
  } else {
    linear::run_gradient_descent(state, max_epochs);
  }
  state.store_weights();
  return model;
}

}  // namespace

AdalineModel fit_adaline(const MatrixView& x, const MatrixView& y, const AdalineOptions& options,
                         Span<double> sample_weight, const Execution& execution) {
  return train_adaline(/*model=*/{}, x, y, options, options.max_iter, sample_weight, execution);
}

AdalineModel partial_fit(const AdalineModel& model, const MatrixView& x, const MatrixView& y,
                         const AdalineOptions& options, Span<double> sample_weight,
                         const Execution& execution) {
  AdalineOptions epoch_options = options;
  if (options.solver == AdalineSolver::analytic) epoch_options.solver = AdalineSolver::online;
  return train_adaline(model, x, y, epoch_options, /*max_epochs=*/1, sample_weight, execution);
}

void AdalineModel::validate() const {
  LinearModel::validate();
  base::check_argument(coef.rows() == 1, "coef_ must have 1 row, got ", coef.rows());
  const std::size_t n_weights = coef.cols() + 1;
  base::check_argument(
      velocity.size() == n_weights && means.size() == n_weights && variances.size() == n_weights,
      "velocity, means and variances must have n_features + 1 = ", n_weights, " elements, got ",
      velocity.size(), ", ", means.size(), " and ", variances.size());
  base::check_argument(path.size() % n_weights == 0,
                       "the size of path must be a multiple of n_features + 1 = ", n_weights,
                       ", got ", path.size());
  // A count in [0, 2^62) cannot overflow int64 when training continues.
  base::check_indices("n_steps", std::vector{n_steps}, std::size_t{1} << 62);
}

}  // namespace mlx::classic
