#include <algorithm>

#include "mlx/classic/hopfield.hpp"
#include "mlx/classic/mlp.hpp"
#include "mlx/classic/rbf_network.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<Activation> get_enum_names() {
  return {{"identity", Activation::identity},   {"logistic", Activation::logistic},
          {"tanh", Activation::tanh},           {"relu", Activation::relu},
          {"softplus", Activation::softplus},   {"piecewise_linear", Activation::piecewise_linear},
          {"heaviside", Activation::heaviside}, {"exponential", Activation::exponential}};
}

template <>
inline Choices<MlpSolver> get_enum_names() {
  return {{"adam", MlpSolver::adam}, {"sgd", MlpSolver::sgd}, {"lbfgs", MlpSolver::lbfgs}};
}

template <>
inline Choices<LearningRateSchedule> get_enum_names() {
  return {{"constant", LearningRateSchedule::constant},
          {"invscaling", LearningRateSchedule::invscaling},
          {"adaptive", LearningRateSchedule::adaptive}};
}

template <>
inline Choices<OutputActivation> get_enum_names() {
  return {{"identity", OutputActivation::identity},
          {"exp", OutputActivation::exponential},
          {"logistic", OutputActivation::logistic},
          {"softmax", OutputActivation::softmax}};
}

template <>
inline Choices<MlpLoss> get_enum_names() {
  return {{"squared_error", MlpLoss::squared_error}, {"poisson", MlpLoss::poisson}};
}

namespace {

/// Rejects "exponential", which Python selects only through loss="poisson".
Activation parse_activation(py::handle value) {
  Choices<Activation> choices = get_enum_names<Activation>();
  choices.erase(std::find_if(choices.begin(), choices.end(), [](const auto& choice) {
    return choice.second == Activation::exponential;
  }));
  return parse_choice("activation", value, choices);
}

MlpOptions read_mlp_options(const py::dict& params) {
  MlpOptions options;
  read_option(params, "hidden_layer_sizes", options.hidden_layer_sizes);
  options.activation = parse_activation(params["activation"]);
  read_option(params, "slope", options.slope);
  read_option(params, "alpha", options.alpha);
  read_option_if_present(params, "loss", options.loss);
  read_option_if_present(params, "n_classes", options.n_classes);
  read_option(params, "solver", options.solver);
  read_option(params, "batch_size", options.batch_size);
  read_option(params, "shuffle", options.shuffle);
  read_option(params, "random_state", options.seed);
  read_option(params, "learning_rate_init", options.learning_rate_init);
  read_option(params, "learning_rate", options.learning_rate);
  read_option(params, "power_t", options.power_t);
  read_option(params, "momentum", options.momentum);
  read_option(params, "nesterovs_momentum", options.nesterovs_momentum);
  read_option(params, "beta_1", options.beta_1);
  read_option(params, "beta_2", options.beta_2);
  read_option(params, "epsilon", options.epsilon);
  read_option(params, "max_iter", options.max_iter);
  read_option(params, "max_fun", options.max_fun);
  read_option(params, "tol", options.tol);
  read_option(params, "n_iter_no_change", options.n_iter_no_change);
  read_option(params, "early_stopping", options.early_stopping);
  read_option(params, "validation_fraction", options.validation_fraction);
  return options;
}

RbfOptions read_rbf_options(const py::dict& params) {
  RbfOptions options;
  read_option(params, "n_centers", options.n_centers);
  read_option(params, "gamma", options.gamma);
  read_option(params, "alpha", options.alpha);
  read_option(params, "random_state", options.seed);
  return options;
}

/// Binds `fit` and `partial_fit`. `Targets` is the member of FitInput that holds `y`.
template <auto Resume, auto Targets, class Class>
void bind_mlp_fits(Class& model_class) {
  bind_fit(model_class, "fit", read_mlp_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return Resume(input.get_previous_or_empty(), input.x, input.*Targets, options,
                           input.sample_weight, execution);
           });
  bind_fit(model_class, "partial_fit", read_mlp_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return partial_fit(input.get_previous_or_empty(), input.x, input.*Targets, options,
                                input.sample_weight, execution);
           });
}

void bind_mlp(py::module_& module) {
  module.def("apply_activation", [](py::handle z, py::handle activation, py::handle slope) {
    return to_python(activate(borrow_matrix(z), parse_activation(activation),
                              parse_value<double>("slope", slope)));
  });
  py::class_<Mlp>(module, "Mlp")
      .def("hidden_activations",
           [](const Mlp& model, py::handle x, std::int64_t layer, py::handle n_jobs) {
             const MatrixView samples = borrow_matrix(x);
             return to_python(run_without_gil(n_jobs, [&](const Execution& execution) {
               return model.hidden_activations(samples, layer, execution);
             }));
           });

  using Classifier = MlpClassifierModel;
  auto classifier = bind_model<Classifier, Mlp>(module, "MlpClassifierModel");
  bind_mlp_fits<resume_mlp_classifier, &FitInput<Classifier>::labels>(classifier);
  classifier.def("predict", &call_on_samples<&Classifier::predict, Classifier>)
      .def("predict_proba", &call_on_samples<&Classifier::predict_proba, Classifier>);

  using Regressor = MlpRegressorModel;
  auto regressor = bind_model<Regressor, Mlp>(module, "MlpRegressorModel");
  bind_mlp_fits<resume_mlp_regressor, &FitInput<Regressor>::targets>(regressor);
  regressor.def("predict", &call_on_samples<&Regressor::predict, Regressor>);
}

void bind_rbf_network(py::module_& module) {
  py::class_<RbfNetwork>(module, "RbfNetwork")
      .def("hidden_activations", &call_on_samples<&RbfNetwork::hidden_activations, RbfNetwork>)
      .def("decision_function", &call_on_samples<&RbfNetwork::decision_function, RbfNetwork>);

  auto classifier = bind_model<RbfClassifierModel, RbfNetwork>(module, "RbfClassifierModel");
  bind_fit(classifier, "fit", read_rbf_options, kFitClassifier<fit_rbf_classifier>);
  classifier.def("predict", &call_on_samples<&RbfClassifierModel::predict, RbfClassifierModel>);

  auto regressor = bind_model<RbfRegressorModel, RbfNetwork>(module, "RbfRegressorModel");
  bind_fit(regressor, "fit", read_rbf_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return fit_rbf_regressor(input.x, input.targets, options, input.sample_weight,
                                      execution);
           });
  regressor.def("predict", &call_on_samples<&RbfRegressorModel::predict, RbfRegressorModel>);
}

void bind_hopfield(py::module_& module) {
  auto hopfield = bind_model<HopfieldModel>(module, "HopfieldModel");
  const auto read_no_options = [](const py::dict& /*params*/) { return nullptr; };
  const auto store_patterns = [](const auto& input, std::nullptr_t /*options*/,
                                 const Execution& execution) {
    return partial_fit(input.get_previous_or_empty(), input.x, execution);
  };
  for (const char* name : {"fit", "partial_fit"})
    bind_fit(hopfield, name, read_no_options, store_patterns);
  hopfield.def("recall", &call_on_samples<&HopfieldModel::recall, HopfieldModel>)
      .def("energy", &call_on_samples<&HopfieldModel::energy, HopfieldModel>);
}

}  // namespace

void bind_neural_networks(py::module_& module) {
  bind_mlp(module);
  bind_rbf_network(module);
  bind_hopfield(module);
}

}  // namespace mlx::classic::bindings
