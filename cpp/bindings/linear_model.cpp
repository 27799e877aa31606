#include "class_weight_options.hpp"
#include "mlx/classic/linear_units.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<AdalineSolver> get_enum_names() {
  return {{"analytic", AdalineSolver::analytic},
          {"batch", AdalineSolver::batch},
          {"online", AdalineSolver::online}};
}

namespace {

template <class Options>
Options read_linear_unit_options(const py::dict& params) {
  Options options;
  read_option(params, "fit_intercept", options.fit_intercept);
  read_option(params, "shuffle", options.shuffle);
  read_option(params, "random_state", options.seed);
  read_option(params, "max_iter", options.max_iter);
  read_option(params, "n_iter_no_change", options.n_iter_no_change);
  read_option(params, "tol", options.tol);
  return options;
}

AdalineOptions read_adaline_options(const py::dict& params) {
  auto options = read_linear_unit_options<AdalineOptions>(params);
  read_option(params, "solver", options.solver);
  read_option(params, "learning_rate", options.learning_rate);
  read_option(params, "momentum", options.momentum);
  read_option(params, "record_path", options.record_path);
  return options;
}

PerceptronOptions read_perceptron_options(const py::dict& params) {
  auto options = read_linear_unit_options<PerceptronOptions>(params);
  read_option(params, "eta0", options.eta0);
  read_option(params, "l1", options.l1);
  read_option(params, "l2", options.l2);
  read_class_weight_options(params, options);
  read_option(params, "n_classes", options.n_classes);
  return options;
}

}  // namespace

void bind_linear_models(py::module_& module) {
  auto adaline = bind_model<AdalineModel>(module, "AdalineModel");
  bind_fit(adaline, "fit", read_adaline_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return fit_adaline(input.x, input.targets, options, input.sample_weight, execution);
           });
  bind_fit(adaline, "partial_fit", read_adaline_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return partial_fit(input.get_previous_or_empty(), input.x, input.targets, options,
                                input.sample_weight, execution);
           });
  adaline.def("predict", &call_on_samples<&AdalineModel::predict, AdalineModel>);

  auto perceptron = bind_model<PerceptronModel>(module, "PerceptronModel");
  bind_fit(perceptron, "fit", read_perceptron_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return resume_perceptron(input.get_previous_or_empty(), input.x, input.labels, options,
                                      input.sample_weight, execution);
           });
  bind_fit(perceptron, "partial_fit", read_perceptron_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return partial_fit(input.get_previous_or_empty(), input.x, input.labels, options,
                                input.sample_weight, execution);
           });
  perceptron.def("predict", &call_on_samples<&PerceptronModel::predict, PerceptronModel>)
      .def("decision_function",
           &call_on_samples<&PerceptronModel::decision_function, PerceptronModel>);
}

}  // namespace mlx::classic::bindings
