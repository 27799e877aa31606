#include <pybind11/stl.h>

#include "mlx/classic/agglomerative.hpp"
#include "mlx/classic/divisive.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {
namespace {

void read_cut_options(const py::dict& params, CutOptions& options) {
  read_option(params, "n_clusters", options.n_clusters);
  read_option(params, "distance_threshold", options.distance_threshold);
}

Linkage read_linkage(const py::dict& params, const char* name) {
  return parse_linkage(parse_value<std::string>(name, params[name]), name);
}

AgglomerativeOptions read_agglomerative_options(const py::dict& params) {
  AgglomerativeOptions options{/*CutOptions*/ {}, read_linkage(params, "linkage"),
                               read_distance(params)};
  read_cut_options(params, options);
  return options;
}

DivisiveOptions read_divisive_options(const py::dict& params) {
  DivisiveOptions options{/*CutOptions*/ {}, read_distance(params)};
  read_cut_options(params, options);
  read_option(params, "compute_full_tree", options.compute_full_tree);
  return options;
}

/// A matrix of samples, or if 1-D the condensed matrix of their distances.
struct SamplesOrDistances {
  explicit SamplesOrDistances(const py::array& x)
      : is_condensed(x.ndim() == 1),
        distances(is_condensed ? borrow_span<double>(x) : Span<double>()),
        samples(is_condensed ? MatrixView() : borrow_matrix(x)) {}

  bool is_condensed;
  Span<double> distances;
  MatrixView samples;
};

Dendrogram compute_linkage(const py::array& x, const py::dict& params) {
  const Linkage method = read_linkage(params, "method");
  const Distance distance = read_distance(params);
  const SamplesOrDistances input(x);
  return run_without_gil(params["n_jobs"], [&](const Execution& execution) {
    return input.is_condensed
               ? linkage(input.distances, method, execution)
               : linkage(input.samples, method, distance, /*sample_weight=*/{}, execution);
  });
}

double compute_cophenetic_correlation(const Dendrogram& tree, const py::array& x,
                                      const py::dict& params) {
  const Distance distance = read_distance(params);
  const SamplesOrDistances input(x);
  return run_without_gil(params["n_jobs"], [&](const Execution& execution) {
    return input.is_condensed ? tree.cophenetic_correlation(input.distances, execution)
                              : tree.cophenetic_correlation(input.samples, distance, execution);
  });
}

Dendrogram parse_linkage_matrix(const py::object& linkage_matrix) {
  return py::len(linkage_matrix) == 0 ? Dendrogram()
                                      : Dendrogram::from_linkage(borrow_matrix(linkage_matrix));
}

void bind_dendrogram(py::module_& module) {
  py::class_<Dendrogram>(module, "Dendrogram")
      .def_static("compute_linkage", compute_linkage)
      .def_static("from_linkage", parse_linkage_matrix)
      .def("to_linkage", [](const Dendrogram& tree) { return to_python(tree.to_linkage()); })
      .def("to_newick", &Dendrogram::to_newick)
      .def_property_readonly("n_leaves", &Dendrogram::n_leaves)
      .def("leaf_order", [](const Dendrogram& tree) { return to_python(tree.leaf_order()); })
      .def("cut",
           [](const Dendrogram& tree, py::handle n_clusters) {
             return to_python(tree.cut(parse_value<std::int64_t>("n_clusters", n_clusters)));
           })
      .def("count_clusters_at_height",
           [](const Dendrogram& tree, py::handle height) {
             return tree.n_clusters_at(parse_value<double>("height", height));
           })
      .def("suggest_k", &Dendrogram::suggest_k)
      .def("coefficient", &Dendrogram::coefficient)
      .def("cophenetic_correlation", compute_cophenetic_correlation)
      .def(py::pickle(
          [](const Dendrogram& tree) {
            return py::make_tuple(to_python(tree.to_linkage()), tree.n_unresolved);
          },
          [](const py::tuple& state) {
            Dendrogram tree = parse_linkage_matrix(state[0]);
            tree.n_unresolved = state[1].cast<std::int64_t>();
            tree.validate();
            return tree;
          }));
}

/// Returns a validated copy, since Python can assign to a model's fields.
template <class Model>
Dendrogram get_dendrogram(const Model& model) {
  model.dendrogram.validate();
  return model.dendrogram;
}

}  // namespace

void bind_hierarchy(py::module_& module) {
  bind_dendrogram(module);

  auto agglomerative = bind_model<AgglomerativeModel>(module, "AgglomerativeModel");
  bind_fit(agglomerative, "fit", read_agglomerative_options, kFitWeighted<fit_agglomerative>);
  agglomerative.def("predict", &call_on_samples<&AgglomerativeModel::predict, AgglomerativeModel>)
      .def("get_dendrogram", &get_dendrogram<AgglomerativeModel>);

  auto divisive = bind_model<DivisiveModel>(module, "DivisiveModel");
  bind_fit(divisive, "fit", read_divisive_options, kFitUnweighted<fit_divisive>);
  divisive.def("predict", &call_on_samples<&DivisiveModel::predict, DivisiveModel>)
      .def("get_dendrogram", &get_dendrogram<DivisiveModel>);

  using FeatureModel = FeatureAgglomerationModel;
  auto feature_agglomeration = bind_model<FeatureModel>(module, "FeatureAgglomerationModel");
  bind_fit(feature_agglomeration, "fit", read_agglomerative_options,
           kFitUnweighted<fit_feature_agglomeration>);
  feature_agglomeration.def("transform", &call_on_samples<&FeatureModel::transform, FeatureModel>)
      .def("inverse_transform", &call_on_samples<&FeatureModel::inverse_transform, FeatureModel>)
      .def("get_dendrogram", &get_dendrogram<FeatureModel>);
}

}  // namespace mlx::classic::bindings
