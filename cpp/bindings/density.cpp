#include "mlx/classic/dbscan.hpp"
#include "mlx/classic/hdbscan.hpp"
#include "mlx/classic/optics.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<PointType> get_enum_names() {
  return {{"core", PointType::core}, {"border", PointType::border}, {"noise", PointType::noise}};
}

template <>
inline Choices<ClusterSelection> get_enum_names() {
  return {{"eom", ClusterSelection::excess_of_mass}, {"leaf", ClusterSelection::leaf}};
}

template <>
inline Choices<OpticsExtraction> get_enum_names() {
  return {{"xi", OpticsExtraction::xi}, {"dbscan", OpticsExtraction::dbscan}};
}

namespace {

DbscanOptions read_dbscan_options(const py::dict& params) {
  DbscanOptions options{read_distance(params)};
  read_option(params, "eps", options.eps);
  read_option(params, "min_samples", options.min_samples);
  return options;
}

HdbscanOptions read_hdbscan_options(const py::dict& params) {
  HdbscanOptions options;
  options.distance = read_distance(params);
  read_option(params, "min_cluster_size", options.min_cluster_size);
  read_option(params, "min_samples", options.min_samples);
  read_option(params, "cluster_selection_epsilon", options.cluster_selection_epsilon);
  read_option(params, "cluster_selection_method", options.cluster_selection_method);
  read_option(params, "max_cluster_size", options.max_cluster_size);
  read_option(params, "allow_single_cluster", options.allow_single_cluster);
  read_option(params, "alpha", options.alpha);
  read_option(params, "store_centroids", options.store_centroids);
  read_option(params, "store_medoids", options.store_medoids);
  return options;
}

OpticsOptions read_optics_options(const py::dict& params) {
  OpticsOptions options;
  options.distance = read_distance(params);
  read_option(params, "min_samples", options.min_samples);
  read_option(params, "max_eps", options.max_eps);
  read_option(params, "cluster_method", options.cluster_method);
  read_option(params, "eps", options.eps);
  read_option(params, "xi", options.xi);
  read_option(params, "predecessor_correction", options.predecessor_correction);
  read_option(params, "min_cluster_size", options.min_cluster_size);
  return options;
}

/// Returns the type of each training sample, as an array of strings.
py::object get_point_types(const DbscanModel& model) {
  const Choices<PointType> choices = get_enum_names<PointType>();
  py::list names_by_code(choices.size());
  for (const auto& choice : choices)
    names_by_code[static_cast<std::size_t>(choice.second)] = choice.first;
  const std::vector<PointType> types = model.point_types();
  const py::array codes(py::dtype::of<std::uint8_t>(), static_cast<py::ssize_t>(types.size()),
                        types.data());
  return py::module_::import("numpy").attr("take")(names_by_code, codes);
}

}  // namespace

void bind_density(py::module_& module) {
  auto dbscan = bind_model<DbscanModel>(module, "DbscanModel");
  bind_fit(dbscan, "fit", read_dbscan_options, kFitWeighted<fit_dbscan>);
  dbscan.def("predict", &call_on_samples<&DbscanModel::predict, DbscanModel>)
      .def("get_point_types", get_point_types);

  auto hdbscan = bind_model<HdbscanModel>(module, "HdbscanModel");
  bind_fit(hdbscan, "fit", read_hdbscan_options, kFitUnweighted<fit_hdbscan>);
  hdbscan.def("predict", &call_on_samples<&HdbscanModel::predict, HdbscanModel>)
      .def("get_dendrogram",
           [](const HdbscanModel& model) {
             return run_without_gil(
                 /*n_jobs=*/Py_None,
                 [&](const Execution& execution) { return model.dendrogram(execution); });
           })
      .def("dbscan_clustering",
           [](const HdbscanModel& model, py::handle cut_distance, py::handle min_cluster_size) {
             return to_python(model.dbscan_clustering(
                 parse_value<double>("cut_distance", cut_distance),
                 parse_value<std::int64_t>("min_cluster_size", min_cluster_size)));
           });

  auto optics = bind_model<OpticsModel>(module, "OpticsModel");
  bind_fit(optics, "fit", read_optics_options, kFitUnweighted<fit_optics>);
  optics.def("predict", &call_on_samples<&OpticsModel::predict, OpticsModel>);

  module.def("suggest_eps",
             [](py::handle x, py::handle min_samples, const py::dict& params, py::handle n_jobs) {
               const MatrixView samples = borrow_matrix(x);
               const auto neighbor_count = parse_value<std::int64_t>("min_samples", min_samples);
               const Distance distance = read_distance(params);
               return run_without_gil(n_jobs, [&](const Execution& execution) {
                 return suggest_eps(samples, neighbor_count, distance, execution);
               });
             });
}

}  // namespace mlx::classic::bindings
