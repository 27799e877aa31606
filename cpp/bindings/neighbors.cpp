#include "mlx/classic/neighbors.hpp"

#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<NeighborWeights> get_enum_names() {
  return {{"uniform", NeighborWeights::uniform}, {"distance", NeighborWeights::distance}};
}

namespace {

/// None stands for the training samples, each of which is then not its own neighbor.
QueryRows borrow_queries(py::handle x) { return x.is_none() ? QueryRows() : borrow_matrix(x); }

VoteOptions parse_vote_options(py::handle n_neighbors, py::handle weights) {
  return {parse_value<std::int64_t>("n_neighbors", n_neighbors),
          parse_value<NeighborWeights>("weights", weights)};
}

NeighborsOptions read_neighbors_options(const py::dict& params) {
  NeighborsOptions options{read_distance(params)};
  read_option(params, "n_neighbors", options.n_neighbors);
  return options;
}

KNeighborsOptions read_kneighbors_options(const py::dict& params) {
  return {read_distance(params), parse_vote_options(params["n_neighbors"], params["weights"])};
}

KNeighborsClassifierOptions read_kneighbors_classifier_options(const py::dict& params) {
  KNeighborsClassifierOptions options{read_kneighbors_options(params)};
  read_option(params, "condense", options.condense);
  return options;
}

py::tuple convert_to_tuple(NeighborLists lists) {
  return py::make_tuple(to_python(std::move(lists.distances)), to_python(std::move(lists.indices)),
                        to_python(std::move(lists.offsets)));
}

py::tuple find_kneighbors(const NeighborsModel& model, py::handle x, py::handle n_neighbors,
                          py::handle n_jobs) {
  const QueryRows queries = borrow_queries(x);
  const auto k = parse_value<std::int64_t>("n_neighbors", n_neighbors);
  return convert_to_tuple(run_without_gil(
      n_jobs, [&](const Execution& execution) { return model.kneighbors(queries, k, execution); }));
}

/// `radius` is a number, or an array with one for each query.
py::tuple find_radius_neighbors(const NeighborsModel& model, py::handle x, py::handle radius,
                                bool sort_results, py::handle n_jobs) {
  const QueryRows queries = borrow_queries(x);
  const bool is_per_query = py::isinstance<py::array>(radius);
  const double common_radius = is_per_query ? 0 : parse_value<double>("radius", radius);
  const Span<double> radii =
      is_per_query ? borrow_span<double>(radius) : Span<double>(&common_radius, 1);
  return convert_to_tuple(run_without_gil(n_jobs, [&](const Execution& execution) {
    return model.radius_neighbors(queries, radii, sort_results, execution);
  }));
}

/// Binds Method(queries, vote, execution) as a method of (X, n_neighbors, weights, n_jobs).
template <auto Method, class Model>
py::object call_with_vote(const Model& model, py::handle x, py::handle n_neighbors,
                          py::handle weights, py::handle n_jobs) {
  const QueryRows queries = borrow_queries(x);
  const VoteOptions vote = parse_vote_options(n_neighbors, weights);
  return to_python(run_without_gil(n_jobs, [&](const Execution& execution) {
    return (model.*Method)(queries, vote, execution);
  }));
}

}  // namespace

void bind_neighbors(py::module_& module) {
  auto neighbors = bind_model<NeighborsModel>(module, "NeighborsModel");
  bind_fit(neighbors, "fit", read_neighbors_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return fit_neighbors(Matrix::wrap(input.x, input.x_owner), options, execution);
           });
  neighbors.def("kneighbors", find_kneighbors).def("radius_neighbors", find_radius_neighbors);

  using Classifier = KNeighborsClassifierModel;
  auto classifier = bind_model<Classifier, NeighborsModel>(module, "KNeighborsClassifierModel");
  bind_fit(classifier, "fit", read_kneighbors_classifier_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return fit_kneighbors_classifier(Matrix::wrap(input.x, input.x_owner), input.labels,
                                              options, execution);
           });
  classifier.def("predict", &call_with_vote<&Classifier::predict, Classifier>)
      .def("predict_proba", &call_with_vote<&Classifier::predict_proba, Classifier>);

  using Regressor = KNeighborsRegressorModel;
  auto regressor = bind_model<Regressor, NeighborsModel>(module, "KNeighborsRegressorModel");
  bind_fit(regressor, "fit", read_kneighbors_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return fit_kneighbors_regressor(Matrix::wrap(input.x, input.x_owner), input.targets,
                                             options, execution);
           });
  regressor.def("predict", &call_with_vote<&Regressor::predict, Regressor>);
}

}  // namespace mlx::classic::bindings
