#include "distributed.hpp"
#include "mlx/classic/gas.hpp"
#include "mlx/classic/som.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<Neighborhood> get_enum_names() {
  return {{"gaussian", Neighborhood::gaussian},
          {"cut_gaussian", Neighborhood::cut_gaussian},
          {"bubble", Neighborhood::bubble},
          {"epanechnikov", Neighborhood::epanechnikov}};
}

template <>
inline Choices<LatticeType> get_enum_names() {
  return {{"rectangular", LatticeType::rectangular}, {"hexagonal", LatticeType::hexagonal}};
}

template <>
inline Choices<SomTraining> get_enum_names() {
  return {{"batch", SomTraining::batch}, {"online", SomTraining::online}};
}

template <>
inline Choices<SomInit> get_enum_names() {
  return {{"pca", SomInit::pca}, {"random", SomInit::random}};
}

namespace {

template <class Options>
Options read_epoch_options(const py::dict& params) {
  Options options;
  read_option(params, "shuffle", options.shuffle);
  read_option(params, "random_state", options.seed);
  read_option(params, "n_epochs", options.n_epochs);
  return options;
}

/// Returns an empty view if "init" is the name of a method rather than the prototypes.
MatrixView read_initial_prototypes(const py::dict& params) {
  return is_float_matrix(params["init"]) ? borrow_matrix(params["init"]) : MatrixView();
}

NeuralGasOptions read_neural_gas_options(const py::dict& params) {
  auto options = read_epoch_options<NeuralGasOptions>(params);
  read_option(params, "n_units", options.n_units);
  const py::tuple learning_rates = params["learning_rate"], ranges = params["neighbor_range"];
  from_python("learning_rate", learning_rates[0], options.initial_learning_rate);
  from_python("learning_rate", learning_rates[1], options.final_learning_rate);
  from_python("neighbor_range", ranges[0], options.initial_neighbor_range);
  from_python("neighbor_range", ranges[1], options.final_neighbor_range);
  options.initial_prototypes = read_initial_prototypes(params);
  // Called only to reject any method name but "random".
  if (!is_float_matrix(params["init"]))
    parse_choice<bool>("init", params["init"], {{"random", true}});
  return options;
}

GrowingGasOptions read_growing_gas_options(const py::dict& params) {
  auto options = read_epoch_options<GrowingGasOptions>(params);
  read_option(params, "max_units", options.max_units);
  read_option(params, "insert_every", options.insert_every);
  read_option(params, "learning_rate", options.learning_rate);
  read_option(params, "neighbor_rate", options.neighbor_rate);
  read_option(params, "max_age", options.max_age);
  read_option(params, "split_decay", options.split_decay);
  read_option(params, "error_decay", options.error_decay);
  return options;
}

}  // namespace

SomOptions read_som_options(const py::dict& params) {
  auto options = read_epoch_options<SomOptions>(params);
  const py::tuple shape = params["shape"], radii = params["radius"];
  from_python("shape", shape[0], options.lattice.rows);
  from_python("shape", shape[1], options.lattice.cols);
  from_python("radius", radii[0], options.initial_radius);
  from_python("radius", radii[1], options.final_radius);
  read_option(params, "lattice", options.lattice.type);
  read_option(params, "wrap", options.lattice.wrapped);
  read_option(params, "neighborhood", options.neighborhood);
  read_option(params, "metric", options.metric);
  read_option(params, "training", options.training);
  read_option(params, "learning_rate", options.learning_rate);
  options.initial_prototypes = read_initial_prototypes(params);
  if (!is_float_matrix(params["init"])) read_option(params, "init", options.init);
  return options;
}

void bind_maps(py::module_& module) {
  py::class_<Prototypes>(module, "Codebook")
      .def("predict", &call_on_samples<&Prototypes::predict, Prototypes>)
      .def("transform", &call_on_samples<&Prototypes::transform, Prototypes>)
      .def("impute", &call_on_samples<&Prototypes::impute, Prototypes>)
      .def("quantization_error",
           &call_on_weighted_samples<&Prototypes::quantization_error, Prototypes>)
      .def("count_transitions",
           [](const Prototypes& model, py::handle labels) {
             return to_python(model.count_transitions(borrow_span<std::int32_t>(labels)));
           })
      .def("find_connected_components",
           [](const Prototypes& model) { return to_python(model.find_connected_components()); });

  auto som = bind_model<SomModel, Prototypes>(module, "SomModel");
  bind_fit(som, "fit", read_som_options, kFitWeighted<fit_som>);
  bind_fit(som, "partial_fit", read_som_options, kPartialFitWeighted);
  som.def("compute_positions",
          [](const SomModel& model) { return to_python(model.lattice.compute_positions()); })
      .def("compute_u_matrix",
           [](const SomModel& model) { return to_python(model.compute_u_matrix()); })
      .def("topographic_error", &call_on_weighted_samples<&SomModel::topographic_error, SomModel>);

  auto neural_gas = bind_model<NeuralGasModel, Prototypes>(module, "NeuralGasModel");
  bind_fit(neural_gas, "fit", read_neural_gas_options, kFitWeighted<fit_neural_gas>);

  auto growing_gas = bind_model<GrowingGasModel, Prototypes>(module, "GrowingGasModel");
  bind_fit(growing_gas, "fit", read_growing_gas_options, kFitWeighted<fit_growing_gas>);
  bind_fit(growing_gas, "partial_fit", read_growing_gas_options, kPartialFitWeighted);
}

}  // namespace mlx::classic::bindings
