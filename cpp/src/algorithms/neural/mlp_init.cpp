#include "algorithms/neural/mlp_init.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "algorithms/neural/layers.hpp"
#include "base/checks.hpp"
#include "base/random.hpp"
#include "base/system_limits.hpp"
#include "data/labels.hpp"
#include "data/validation.hpp"

namespace mlx::classic::neural {
namespace {

void check_mlp_options(const MlpOptions& options) {
  for (const std::int64_t size : options.hidden_layer_sizes)
    base::check_argument(size > 0, "hidden_layer_sizes must be > 0, got ", size);
  // Called only to validate its arguments.
  make_activation_params(options.activation, options.slope);
  base::check_argument(options.activation != Activation::heaviside,
                       "activation='heaviside' has no gradient; use 'logistic' with a large slope");
  base::check_argument(options.solver <= MlpSolver::lbfgs,
                       "solver must be an MlpSolver enumerator, got ", int(options.solver));
  base::check_argument(options.learning_rate <= LearningRateSchedule::adaptive,
                       "learning_rate must be a LearningRateSchedule enumerator, got ",
                       int(options.learning_rate));
  base::check_argument(options.loss <= MlpLoss::poisson, "loss must be an MlpLoss enumerator, got ",
                       int(options.loss));
  base::check_finite_at_least("alpha", options.alpha, 0);
  base::check_finite_at_least("power_t", options.power_t, 0);
  base::check_at_least("tol", options.tol, 0);
  for (const auto& [name, value] : {std::pair("batch_size", options.batch_size),
                                    {"max_iter", options.max_iter},
                                    {"max_fun", options.max_fun},
                                    {"n_iter_no_change", options.n_iter_no_change}})
    base::check_at_least(name, value, 1);
  // The bounds keep these within the range of float32.
  for (const auto& [name, value] :
       {std::pair("learning_rate_init", options.learning_rate_init), {"epsilon", options.epsilon}})
    base::check_argument(value > 1e-30 && value < 1e30, name, " must be in (1e-30, 1e30), got ",
                         value);
  for (const auto& [name, value] : {std::pair("beta_1", options.beta_1),
                                    {"beta_2", options.beta_2},
                                    {"validation_fraction", options.validation_fraction}})
    base::check_argument(value >= 0 && value < 1, name, " must be in [0, 1), got ", value);
  base::check_argument(options.momentum >= 0 && options.momentum <= 1,
                       "momentum must be in [0, 1], got ", options.momentum);
}

void check_training_data(parallel::Executor& executor, const MlpTrainingData& training_data,
                         MlpLoss loss) {
  data::check_finite(executor, training_data.x);
  if (training_data.is_classification()) return;
  const MatrixView y = training_data.targets;
  data::check_targets(executor, y, training_data.x.rows());
  if (loss != MlpLoss::poisson) return;
  for (std::size_t row = 0; row < y.rows(); ++row) {
    for (std::size_t j = 0; j < y.cols(); ++j)
      base::check_argument(y(row, j) >= 0,
                           "loss='poisson' requires y >= 0, but y is negative at row ", row,
                           ": got ", y(row, j));
  }
}

/// The rank of each class in the order of first occurrence. It makes the initialization independent
/// of the label encoding. For regression it is the identity.
std::vector<std::size_t> rank_by_first_occurrence(const MlpTrainingData& training_data,
                                                  std::size_t n_classes) {
  const std::size_t unranked = n_classes;
  std::vector<std::size_t> ranks(n_classes, unranked);
  std::size_t next_rank = 0;
  for (std::size_t row = 0; row < training_data.labels.size() && next_rank < n_classes; ++row) {
    std::size_t& rank = ranks[training_data.labels[row]];
    if (training_data.weights[row] > 0 && rank == unranked) rank = next_rank++;
  }
  for (std::size_t& rank : ranks) {
    if (rank == unranked) rank = next_rank++;
  }
  return ranks;
}

Matrix init_glorot_uniform(const MlpTrainingData& training_data, const Mlp& model,
                           std::uint64_t seed) {
  const std::vector<Layer> layers = make_layers(model.layer_sizes, ParameterLayout::packed);
  MatrixBuilder parameters(training_data.x.dtype(), 1, layers.back().end());
  const bool is_binary = model.out_activation == OutputActivation::logistic;
  const std::vector<std::size_t> ranks =
      rank_by_first_occurrence(training_data, is_binary ? 2 : layers.back().n_outputs);
  base::Random random(seed);
  for (const Layer& layer : layers) {
    const bool is_hidden = &layer != &layers.back();
    // The bound of Glorot and Bengio (2010), with scikit-learn's factor of 2 for `logistic`.
    const double bound = std::sqrt((model.activation == Activation::logistic ? 2 : 6) /
                                   double(layer.n_inputs + layer.n_outputs));
    std::vector<double> draws(layer.n_outputs), row(layer.n_outputs);
    for (std::size_t offset = layer.offset; offset < layer.end(); offset += layer.stride) {
      for (double& draw : draws) draw = bound * (2 * random.uniform() - 1);
      if (is_hidden) {
        row = draws;
      } else if (is_binary) {
        row[0] = ranks[0] == 0 ? draws[0] : -draws[0];
      } else {
        for (std::size_t j = 0; j < row.size(); ++j) row[j] = draws[ranks[j]];
      }
      parameters.set_values(/*row_index=*/0, offset, row.data(), row.size());
    }
  }
  return parameters;
}

std::string format_layer_sizes(const Mlp& model) {
  std::string text;
  for (const std::int64_t size : model.layer_sizes)
    text += (text.empty() ? "(" : ", ") + std::to_string(size);
  return text + ")";
}

}  // namespace

Mlp init_mlp(parallel::Executor& executor, const MlpTrainingData& training_data,
             const MlpOptions& options, const Mlp& warm_start_model) {
  check_mlp_options(options);
  check_training_data(executor, training_data, options.loss);
  const MatrixView x = training_data.x;
  const bool is_warm_start = !warm_start_model.layer_sizes.empty();
  if (is_warm_start) warm_start_model.validate();
  Mlp model = is_warm_start ? warm_start_model : Mlp();

  std::size_t n_outputs = training_data.targets.cols();
  if (training_data.is_classification()) {
    std::int64_t n_model_classes = 0;
    if (is_warm_start)
      n_model_classes =
          model.out_activation == OutputActivation::logistic ? 2 : model.layer_sizes.back();
    const std::size_t n_classes = data::count_classes(training_data.labels, x.rows(),
                                                      std::max(n_model_classes, options.n_classes));
    model.out_activation = n_classes == 2 ? OutputActivation::logistic : OutputActivation::softmax;
    n_outputs = n_classes == 2 ? 1 : n_classes;
  } else {
    model.out_activation = options.loss == MlpLoss::poisson ? OutputActivation::exponential
                                                            : OutputActivation::identity;
  }
  model.layer_sizes = options.hidden_layer_sizes;
  model.layer_sizes.insert(model.layer_sizes.begin(), std::int64_t(x.cols()));
  model.layer_sizes.push_back(std::int64_t(n_outputs));
  model.activation = options.activation;
  model.slope = options.slope;
  if (is_warm_start) {
    if (model.layer_sizes != warm_start_model.layer_sizes)
      base::throw_error("(n_features, hidden_layer_sizes..., n_outputs) must be ",
                        format_layer_sizes(warm_start_model), " to continue training, got ",
                        format_layer_sizes(model));
    base::check_argument(model.out_activation == warm_start_model.out_activation,
                         "loss and the number of classes must not change to continue training");
  }

  // The additional rows and columns allow for the activations and the padding.
  double n_elements = 0;
  for (std::size_t i = 1; i < model.layer_sizes.size(); ++i)
    n_elements += (double(model.layer_sizes[i - 1]) + 200) * (double(model.layer_sizes[i]) + 32);
  // L-BFGS stores a float64 history of steps and gradients. The other solvers are allowed 9 copies
  // of the parameters.
  const double bytes_per_element =
      options.solver == MlpSolver::lbfgs ? 300 : 9 * double(get_itemsize(x.dtype()));
  base::check_memory_limit(n_elements * bytes_per_element, "the network",
                           "lower hidden_layer_sizes");
  if (!is_warm_start) model.parameters = init_glorot_uniform(training_data, model, options.seed);
  return model;
}

}  // namespace mlx::classic::neural
