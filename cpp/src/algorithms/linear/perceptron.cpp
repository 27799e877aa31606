// The perceptron: one linear unit per class, or a single one for two classes.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/linear/online_training.hpp"
#include "base/checks.hpp"
#include "data/class_weights.hpp"
#include "data/data_statistics.hpp"
#include "data/shape_checks.hpp"
#include "optimize/early_stopping.hpp"
#include "parallel/tasks.hpp"
#include "simd/neural.hpp"
#include "stats/outliers.hpp"

namespace mlx::classic {
namespace {

/// `tol` applies only after this many steps. A small data set may need many epochs, which are
/// cheap.
constexpr std::size_t kMinPerceptronSteps = 10'000;

struct BinaryPerceptronResult {
  std::int64_t n_epochs = 0;
  bool converged = false;
};

/// prepare_step(row, target, learning_rate) sets the target to +1 or -1.
template <class PrepareStep>
BinaryPerceptronResult train_binary_perceptron(parallel::Executor& executor, MatrixView x,
                                               const linear::EpochSampler& sampler,
                                               const PerceptronOptions& options,
                                               std::int64_t initial_n_steps,
                                               linear::OnlineUnit& unit,
                                               const PrepareStep& prepare_step) {
  constexpr std::size_t kBlockRows = linear::OnlineUnit::kMaxBlockRows;
  BinaryPerceptronResult result;
  optimize::EarlyStopping early_stopping;
  while (result.n_epochs < options.max_iter) {
    double loss = 0, n_mistakes = 0;
    const auto record_margin = [&](std::size_t row, double margin) {
      // (|margin| - margin) / 2 is the perceptron loss max(0, -margin).
      loss += sampler.get_step_factor(row) * (std::abs(margin) - margin) / 2;
      n_mistakes += margin > 0 ? 0 : 1;
    };
    unit.run_epoch(executor, x,
                   sampler.sample_epoch(initial_n_steps + result.n_epochs * sampler.size()),
                   kBlockRows, prepare_step, record_margin, /*finish_block=*/[] {});
    ++result.n_epochs;
    base::check_argument(
        std::isfinite(loss + std::accumulate(unit.weights.begin(), unit.weights.end(), 0.0)),
        "the perceptron overflows float64 with eta0=", options.eta0, "; rescale X, or lower eta0");
    if (n_mistakes == 0 && options.l1 + options.l2 > 0) {
      // The penalty changed the weights during the epoch, so count again without any updates.
      const simd::LinearUnitState saved_state = unit.state;
      unit.state.l1 = unit.state.l2 = 0;
      const auto prepare_zero_step = [&](std::size_t row, double& target, double& learning_rate) {
        prepare_step(row, target, learning_rate);
        learning_rate = 0;
      };
      unit.run_epoch(executor, x, sampler.sample_epoch(/*stream_id=*/0), kBlockRows,
                     prepare_zero_step, record_margin, /*finish_block=*/[] {});
      unit.state = saved_state;
    }
    result.converged = n_mistakes == 0;
    const bool has_stalled =
        options.tol && early_stopping.update(loss / double(sampler.size()), *options.tol) >=
                           options.n_iter_no_change;
    if (result.converged ||
        (has_stalled && result.n_epochs * sampler.size() >= kMinPerceptronSteps))
      break;
  }
  return result;
}

void check_perceptron_options(const PerceptronOptions& options) {
  linear::check_linear_unit_options(options);
  base::check_argument(options.eta0 > 0 && std::isfinite(options.eta0),
                       "eta0 must be finite and greater than 0, got ", options.eta0);
  // The message names `alpha`, the Python parameter from which both strengths are derived.
  for (const double strength : {options.l1, options.l2})
    base::check_finite_at_least("the penalty (alpha, or in C++ l1 and l2)", strength, 0);
}

}  // namespace

PerceptronModel resume_perceptron(const PerceptronModel& model, const MatrixView& x,
                                  Span<std::int32_t> y, const PerceptronOptions& options,
                                  Span<double> sample_weight, const Execution& execution) {
  check_perceptron_options(options);
  const bool is_fitted = !model.classes.empty();
  data::check_dense_shape(x, is_fitted ? model.coef.cols() : x.cols());
  if (is_fitted) model.validate();
  // A count in [0, 2^62) cannot overflow int64 when training continues.
  base::check_indices("t_", std::vector{model.n_steps}, std::size_t{1} << 62);
  parallel::Executor executor(execution);
  data::check_query_rows(executor, x);
  const data::SampleWeights weights(sample_weight, x.rows());
  const std::vector<double> class_totals = data::sum_weights_by_class(
      y, weights,
      std::max({model.classes.size(), options.class_weight.size(),
                std::size_t(std::max<std::int64_t>(options.n_classes, 0))}));
  const std::vector<double> class_weights = data::compute_class_weights(
      class_totals, options.class_weight, options.class_balancing != ClassBalancing::none);
  const std::size_t n_classes = class_totals.size(), n_units = n_classes == 2 ? 1 : n_classes;
  base::check_argument(!is_fitted || n_classes == model.classes.size(), "y must have the model's ",
                       model.classes.size(), " classes, got ", n_classes);

  // One full step on an outlier would outweigh all other steps. Scaling a row's steps by a positive
  // factor preserves convergence on separable classes.
  const linear::EpochSampler sampler(
      weights, options,
      stats::find_outliers(executor, x, weights).compute_mallows_weights(x.rows(), /*power=*/1));
  PerceptronModel trained;
  trained.classes.resize(n_classes);
  std::iota(trained.classes.begin(), trained.classes.end(), 0);
  trained.intercept.resize(n_units);
  MatrixBuilder coef(DType::float64, n_units, x.cols());
  std::vector<BinaryPerceptronResult> results(n_units);
  const std::vector<double> task_ns(n_units, 10 * double(sampler.size()) * double(10 + x.cols()));
  parallel::run_tasks(
      executor, "classes", task_ns,
      [&](std::size_t k, parallel::Executor& task_executor, parallel::WorkerInfo /*worker*/) {
        linear::OnlineUnit unit(x.cols(), options.fit_intercept);
        unit.state.is_perceptron = true;
        unit.state.l1 = options.eta0 * options.l1;
        unit.state.l2 = std::min(options.eta0 * options.l2, 1.0);
        if (is_fitted) {
          std::copy_n(model.coef.row<double>(k), x.cols(), unit.weights.begin());
          unit.state.intercept = model.intercept[k];
        }
        const auto positive_class = std::int32_t(n_classes == 2 ? 1 : k);
        results[k] = train_binary_perceptron(
            task_executor, x, sampler, options, model.n_steps, unit,
            [&](std::size_t row, double& target, double& learning_rate) {
              target = y[row] == positive_class ? 1 : -1;
              learning_rate = options.eta0 * sampler.get_step_factor(row) * class_weights[y[row]];
            });
        coef.set_values(k, /*first_column=*/0, unit.weights.data(), x.cols());
        trained.intercept[k] = unit.state.intercept;
      });
  trained.coef = std::move(coef);
  trained.converged = true;
  for (const BinaryPerceptronResult& result : results) {
    trained.n_iter = std::max(trained.n_iter, result.n_epochs);
    trained.converged &= result.converged;
  }
  trained.n_steps = model.n_steps + trained.n_iter * std::int64_t(sampler.size());
  return trained;
}

PerceptronModel fit_perceptron(const MatrixView& x, Span<std::int32_t> y,
                               const PerceptronOptions& options, Span<double> sample_weight,
                               const Execution& execution) {
  return resume_perceptron(/*model=*/{}, x, y, options, sample_weight, execution);
}

PerceptronModel partial_fit(const PerceptronModel& model, const MatrixView& x, Span<std::int32_t> y,
                            const PerceptronOptions& options, Span<double> sample_weight,
                            const Execution& execution) {
  PerceptronOptions epoch_options = options;
  epoch_options.max_iter = 1;
  return resume_perceptron(model, x, y, epoch_options, sample_weight, execution);
}

}  // namespace mlx::classic
