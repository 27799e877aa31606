#include "mlx/classic/svm.hpp"

#include "class_weight_options.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<Kernel> get_enum_names() {
  return {{"linear", Kernel::linear},
          {"poly", Kernel::poly},
          {"rbf", Kernel::rbf},
          {"sigmoid", Kernel::sigmoid},
          {"precomputed", Kernel::precomputed}};
}

template <>
inline Choices<LinearSvcPenalty> get_enum_names() {
  return {{"l2", LinearSvcPenalty::l2}, {"l1", LinearSvcPenalty::l1}};
}

template <>
inline Choices<LinearSvcLoss> get_enum_names() {
  return {{"hinge", LinearSvcLoss::hinge}, {"squared_hinge", LinearSvcLoss::squared_hinge}};
}

template <>
inline Choices<DecisionFunctionShape> get_enum_names() {
  return {{"ovr", DecisionFunctionShape::ovr}, {"ovo", DecisionFunctionShape::ovo}};
}

namespace {

void read_cost_options(const py::dict& params, SvmCostOptions& options) {
  read_option(params, "C", options.c);
  read_class_weight_options(params, options);
}

SvcOptions read_svc_options(const py::dict& params) {
  SvcOptions options;
  read_cost_options(params, options);
  read_option(params, "kernel", options.kernel);
  read_option(params, "degree", options.degree);
  read_option(params, "gamma", options.gamma);
  read_option(params, "coef0", options.coef0);
  read_option(params, "tol", options.tol);
  read_option(params, "shrinking", options.shrinking);
  read_option(params, "cache_size", options.cache_size);
  read_option(params, "max_iter", options.max_iter);
  return options;
}

LinearSvcOptions read_linear_svc_options(const py::dict& params) {
  LinearSvcOptions options;
  read_cost_options(params, options);
  read_option(params, "penalty", options.penalty);
  read_option(params, "loss", options.loss);
  read_option(params, "fit_intercept", options.fit_intercept);
  read_option(params, "intercept_scaling", options.intercept_scaling);
  read_option(params, "tol", options.tol);
  read_option(params, "max_iter", options.max_iter);
  read_option(params, "random_state", options.seed);
  return options;
}

py::object call_svc_decision_function(const SvcModel& model, py::handle x, py::handle shape_name,
                                      py::handle n_jobs) {
  const MatrixView samples = borrow_matrix(x);
  const auto shape = parse_value<DecisionFunctionShape>("decision_function_shape", shape_name);
  return to_python(run_without_gil(n_jobs, [&](const Execution& execution) {
    return model.decision_function(samples, shape, execution);
  }));
}

}  // namespace

void bind_svm(py::module_& module) {
  auto svc = bind_model<SvcModel>(module, "SvcModel");
  bind_fit(svc, "fit", read_svc_options, kFitClassifier<fit_svc>);
  svc.def("predict", &call_on_samples<&SvcModel::predict, SvcModel>)
      .def("decision_function", &call_svc_decision_function);

  auto linear_svc = bind_model<LinearSvcModel>(module, "LinearSvcModel");
  bind_fit(linear_svc, "fit", read_linear_svc_options, kFitClassifier<fit_linear_svc>);
  linear_svc.def("predict", &call_on_samples<&LinearSvcModel::predict, LinearSvcModel>)
      .def("decision_function",
           &call_on_samples<&LinearSvcModel::decision_function, LinearSvcModel>);
}

}  // namespace mlx::classic::bindings
