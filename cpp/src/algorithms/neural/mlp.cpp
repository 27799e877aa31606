// The training loops of the multilayer perceptron.
#include "mlx/classic/mlp.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "algorithms/neural/backpropagation.hpp"
#include "algorithms/neural/mlp_init.hpp"
#include "algorithms/neural/validation_set.hpp"
#include "base/checks.hpp"
#include "base/random.hpp"
#include "data/labels.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "optimize/early_stopping.hpp"
#include "optimize/lbfgs.hpp"
#include "simd/neural.hpp"
#include "stats/outliers.hpp"

namespace mlx::classic {
namespace {

/// The adaptive schedule divides the learning rate by this at each plateau, down to the minimum.
constexpr double kAdaptiveRateDivisor = 5, kMinAdaptiveRate = 1e-6;

double compute_invscaling_rate(const MlpOptions& options, std::int64_t n_samples_seen) {
  return options.learning_rate_init / std::pow(double(n_samples_seen) + 1, options.power_t);
}

/// T is the type of the parameters.
template <class T>
class MlpTrainer {
 public:
  /// Borrows its arguments, and updates `model`.
  MlpTrainer(parallel::Executor& executor, const neural::MlpTrainingData& training_data,
             const MlpOptions& options, Mlp& model)
      : executor_(executor),
        training_data_(training_data),
        options_(options),
        model_(model),
        rows_(training_data.weights.find_positive_rows()),
        batch_size_(options.solver == MlpSolver::lbfgs
                        ? rows_.size()
                        : std::min<std::size_t>(options.batch_size, rows_.size())),
        network_(executor, training_data, model, batch_size_) {}

  void fit_lbfgs() {
    optimize::Vector parameters(model_.parameters.cols());
    network_.export_state(neural::kParameters, parameters.data());
    neural::MlpLossTerms loss;
    const auto evaluate_objective = [&](const optimize::Vector& point, optimize::Vector& gradient) {
      network_.import_state(neural::kParameters, point.data());
      loss = network_.train_batch(rows_, {simd::OptimizerParams::Method::gradient_only},
                                  options_.alpha);
      // Method::gradient_only stores the gradient as the first moments.
      network_.export_state(neural::kFirstMoments, gradient.data());
      return loss.data_loss + loss.penalty;
    };
    optimize::Vector initial_gradient(parameters.size());
    evaluate_objective(parameters, initial_gradient);
    set_loss(compute_reported_loss(loss));
    const optimize::LbfgsResult result =
        optimize::minimize_lbfgs(evaluate_objective, parameters, options_.tol, options_.max_iter,
                                 options_.max_fun, [&](std::int64_t n_iter) {
                                   set_loss(compute_reported_loss(loss));
                                   model_.loss_curve.push_back(model_.loss);
                                   executor_.report_progress("steps", n_iter, options_.max_iter);
                                 });
    network_.import_state(neural::kParameters, parameters.data());
    model_.parameters = export_parameters();
    model_.n_iter = result.n_iter;
    model_.converged = result.converged;
  }

  /// Runs epochs until the training loss, or the validation score, stops improving.
  void fit_stochastic(const Execution& execution) {
    std::optional<neural::ValidationSet> validation_set;
    if (options_.early_stopping)
      validation_set.emplace(executor_, training_data_, options_.validation_fraction,
                             base::Random(options_.seed).make_substream(1), rows_);
    optimize::EarlyStopping early_stopping;
    Matrix best_parameters;
    while (model_.n_iter < options_.max_iter && !model_.converged) {
      run_epoch();
      double monitored_loss = model_.loss;
      if (validation_set) {
        model_.parameters = export_parameters();
        model_.validation_scores.push_back(validation_set->score(model_, execution));
        monitored_loss = -model_.validation_scores.back();
        if (monitored_loss < early_stopping.best_loss) best_parameters = model_.parameters;
      }
      if (early_stopping.update(monitored_loss, options_.tol) > options_.n_iter_no_change) {
        model_.converged = !(uses_schedule(LearningRateSchedule::adaptive) &&
                             model_.learning_rate > kMinAdaptiveRate);
        if (!model_.converged) model_.learning_rate /= kAdaptiveRateDivisor;
        early_stopping.no_improvement_count = 0;
      }
      executor_.report_progress("epochs", model_.n_iter, options_.max_iter);
    }
    store_state();
    if (best_parameters.rows() > 0) model_.parameters = std::move(best_parameters);
  }

  void fit_one_epoch() {
    run_epoch();
    store_state();
  }

 private:
  void run_epoch() {
    std::vector<std::size_t> order = rows_;
    // Substream 1 is that of the validation split, so those of the epochs start at 2.
    if (options_.shuffle)
      base::Random(options_.seed).make_substream(2 + model_.n_updates).shuffle(order);
    double loss_sum = 0;
    for (std::size_t first = 0; first < order.size(); first += batch_size_) {
      const data::IndexView batch(&order[first], std::min(batch_size_, order.size() - first));
      ++model_.n_updates;
      const neural::MlpLossTerms loss =
          network_.train_batch(batch, make_optimizer_params(), options_.alpha);
      loss_sum += compute_reported_loss(loss) * double(batch.size());
      if (!std::isfinite(loss_sum)) break;
    }
    set_loss(loss_sum / double(order.size()));
    model_.loss_curve.push_back(model_.loss);
    model_.n_samples_seen += std::int64_t(order.size());
    ++model_.n_iter;
    if (uses_schedule(LearningRateSchedule::invscaling))
      model_.learning_rate = compute_invscaling_rate(options_, model_.n_samples_seen);
  }

  /// Writes the parameters and the optimizer's moments to the model.
  void store_state() {
    model_.parameters = export_parameters();
    check_stable(data::is_finite_row(model_.parameters, 0));
    MatrixBuilder moments(kDTypeOf<T>, 2, model_.parameters.cols());
    network_.export_state(neural::kFirstMoments, moments.mutable_data<T>());
    network_.export_state(neural::kSecondMoments, moments.mutable_data<T>() + moments.cols());
    model_.moments = std::move(moments);
    // Row 1 holds the second moments, which overflow before the first moments do.
    check_stable(data::is_finite_row(model_.moments, 1));
  }

  bool uses_schedule(LearningRateSchedule schedule) const {
    return options_.solver == MlpSolver::sgd && options_.learning_rate == schedule;
  }

  /// model_.n_updates must already include the update that these parameters are for.
  simd::OptimizerParams make_optimizer_params() const {
    using Method = simd::OptimizerParams::Method;
    if (options_.solver == MlpSolver::sgd)
      return {options_.nesterovs_momentum ? Method::nesterov : Method::momentum,
              uses_schedule(LearningRateSchedule::constant) ? options_.learning_rate_init
                                                            : model_.learning_rate,
              options_.momentum};
    const auto t = double(model_.n_updates);
    const double bias_correction =
        std::sqrt(1 - std::pow(options_.beta_2, t)) / (1 - std::pow(options_.beta_1, t));
    return {Method::adam, options_.learning_rate_init * bias_correction, options_.beta_1,
            options_.beta_2, options_.epsilon};
  }

  /// As in scikit-learn, the squared error is reported as a mean over the outputs.
  double compute_reported_loss(neural::MlpLossTerms loss) const {
    const bool is_squared_error = model_.out_activation == OutputActivation::identity;
    return loss.data_loss / double(is_squared_error ? model_.layer_sizes.back() : 1) + loss.penalty;
  }

  void set_loss(double loss) {
    check_stable(std::isfinite(loss));
    model_.loss = loss;
  }

  void check_stable(bool is_finite) const {
    base::check_argument(is_finite,
                         "training diverged to non-finite parameter weights; rescale X and y, as "
                         "StandardScaler does, or lower learning_rate_init=",
                         options_.learning_rate_init);
  }

  Matrix export_parameters() const {
    MatrixBuilder parameters(kDTypeOf<T>, 1, model_.parameters.cols());
    network_.export_state(neural::kParameters, parameters.mutable_data<T>());
    return parameters;
  }

  parallel::Executor& executor_;
  const neural::MlpTrainingData& training_data_;
  const MlpOptions& options_;
  Mlp& model_;
  std::vector<std::size_t> rows_;
  std::size_t batch_size_;
  neural::Backpropagation<T> network_;
};

/// The rate at which a warm start continues the schedule of `sgd`. An adaptive schedule restarts if
/// it has ended, or if it began from another learning_rate_init.
double compute_resumed_rate(const Mlp& model, const MlpOptions& options) {
  if (options.learning_rate == LearningRateSchedule::invscaling)
    return compute_invscaling_rate(options, model.n_samples_seen);
  double rate = options.learning_rate_init;
  while (rate > std::max(model.learning_rate, 0.0)) rate /= kAdaptiveRateDivisor;
  return rate == model.learning_rate && !model.converged ? rate : options.learning_rate_init;
}

enum class TrainingMode : std::uint8_t { until_convergence, one_epoch };

Mlp train_mlp(const Mlp& warm_start_model, neural::MlpTrainingData training_data,
              const MlpOptions& options, TrainingMode mode, const Execution& execution) {
  const bool is_partial_fit = mode == TrainingMode::one_epoch;
  base::check_argument(!is_partial_fit || options.solver != MlpSolver::lbfgs,
                       "partial_fit requires solver='adam' or 'sgd', got 'lbfgs'");
  base::check_argument(!is_partial_fit || !options.early_stopping,
                       "partial_fit does not support early_stopping=True");
  parallel::Executor executor(execution);
  Mlp model = neural::init_mlp(executor, training_data, options, warm_start_model);
  // An outlier's gradient would dominate Adam's second moments and the stopping rule. It grows
  // with the distance under cross-entropy, and with its square in regression.
  training_data.loss_factors =
      stats::find_outliers(executor, training_data.x, training_data.weights)
          .compute_mallows_weights(training_data.x.rows(),
                                   /*power=*/training_data.is_classification() ? 1 : 2);
  if (model.solver != options.solver || model.moments.rows() == 0) {
    model.solver = options.solver;
    model.moments = {};
    model.n_updates = 0;
    model.learning_rate = options.learning_rate_init;
  } else if (!is_partial_fit) {
    model.learning_rate = compute_resumed_rate(model, options);
  }
  if (!options.early_stopping) model.validation_scores.clear();
  model.n_iter = 0;
  model.converged = false;
  const auto run_trainer = [&](auto trainer) {
    if (options.solver == MlpSolver::lbfgs) return trainer.fit_lbfgs();
    is_partial_fit ? trainer.fit_one_epoch() : trainer.fit_stochastic(execution);
  };
  model.parameters.dtype() == DType::float32
      ? run_trainer(MlpTrainer<float>(executor, training_data, options, model))
      : run_trainer(MlpTrainer<double>(executor, training_data, options, model));
  return model;
}

neural::MlpTrainingData make_classification_data(MatrixView x, Span<std::int32_t> y,
                                                 Span<double> sample_weight) {
  data::check_dense_nonempty(x);
  data::count_classes(y, x.rows());  // Validates the labels.
  return {x, y, /*targets=*/{}, {sample_weight, x.rows()}, /*loss_factors=*/{}};
}

neural::MlpTrainingData make_regression_data(MatrixView x, MatrixView y,
                                             Span<double> sample_weight) {
  data::check_dense_nonempty(x);
  return {x, /*labels=*/{}, y, {sample_weight, x.rows()}, /*loss_factors=*/{}};
}

}  // namespace

MlpClassifierModel fit_mlp_classifier(const MatrixView& x, Span<std::int32_t> y,
                                      const MlpOptions& options, Span<double> sample_weight,
                                      const Execution& execution) {
  return resume_mlp_classifier(/*model=*/{}, x, y, options, sample_weight, execution);
}

MlpRegressorModel fit_mlp_regressor(const MatrixView& x, const MatrixView& y,
                                    const MlpOptions& options, Span<double> sample_weight,
                                    const Execution& execution) {
  return resume_mlp_regressor(/*model=*/{}, x, y, options, sample_weight, execution);
}

MlpClassifierModel resume_mlp_classifier(const MlpClassifierModel& model, const MatrixView& x,
                                         Span<std::int32_t> y, const MlpOptions& options,
                                         Span<double> sample_weight, const Execution& execution) {
  return {train_mlp(model, make_classification_data(x, y, sample_weight), options,
                    TrainingMode::until_convergence, execution)};
}

MlpRegressorModel resume_mlp_regressor(const MlpRegressorModel& model, const MatrixView& x,
                                       const MatrixView& y, const MlpOptions& options,
                                       Span<double> sample_weight, const Execution& execution) {
  return {train_mlp(model, make_regression_data(x, y, sample_weight), options,
                    TrainingMode::until_convergence, execution)};
}

MlpClassifierModel partial_fit(const MlpClassifierModel& model, const MatrixView& x,
                               Span<std::int32_t> y, const MlpOptions& options,
                               Span<double> sample_weight, const Execution& execution) {
  return {train_mlp(model, make_classification_data(x, y, sample_weight), options,
                    TrainingMode::one_epoch, execution)};
}

MlpRegressorModel partial_fit(const MlpRegressorModel& model, const MatrixView& x,
                              const MatrixView& y, const MlpOptions& options,
                              Span<double> sample_weight, const Execution& execution) {
  return {train_mlp(model, make_regression_data(x, y, sample_weight), options,
                    TrainingMode::one_epoch, execution)};
}

}  // namespace mlx::classic
