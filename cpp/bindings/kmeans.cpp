#include "mlx/classic/kmeans.hpp"
#include "mlx/classic/minibatch_kmeans.hpp"
#include "mlx/classic/outliers.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<KMeansInit> get_enum_names() {
  return {{"k-means++", KMeansInit::kmeans_plus_plus}, {"random", KMeansInit::random}};
}

namespace {

template <class Options>
Options read_kmeans_options(const py::dict& params) {
  Options options;
  read_option(params, "n_clusters", options.n_clusters);
  read_option(params, "metric", options.metric);
  read_option(params, "init", options.init);
  read_option(params, "n_init", options.n_init);
  read_option(params, "random_state", options.seed);
  read_option(params, "max_iter", options.max_iter);
  read_option(params, "tol", options.tol);
  for (const py::handle centers : params["initial_centers"])
    options.initial_centers.push_back(borrow_matrix(centers));
  return options;
}

MiniBatchKMeansOptions read_minibatch_options(const py::dict& params) {
  auto options = read_kmeans_options<MiniBatchKMeansOptions>(params);
  read_option(params, "batch_size", options.batch_size);
  read_option(params, "max_no_improvement", options.max_no_improvement);
  read_option(params, "init_size", options.init_size);
  read_option(params, "reassignment_ratio", options.reassignment_ratio);
  read_option(params, "compute_labels", options.compute_labels);
  return options;
}

}  // namespace

void bind_kmeans(py::module_& module) {
  module.def("compute_outlier_threshold",
             [](py::handle squared_distances, py::handle weights, double sample_count) {
               return compute_outlier_threshold(borrow_span<double>(squared_distances),
                                                borrow_span<double>(weights), sample_count);
             });
  module.def("select_isolated_outliers", [](py::handle outliers, py::handle medians,
                                            py::handle distance_ratios) {
    return to_python(select_isolated_outliers(borrow_matrix(outliers), borrow_span<double>(medians),
                                              borrow_span<double>(distance_ratios)));
  });

  auto kmeans = bind_model<KMeansModel>(module, "KMeansModel");
  bind_fit(kmeans, "fit", read_kmeans_options<KMeansOptions>, kFitWeighted<fit_kmeans>);
  kmeans.def("predict", &call_on_samples<&KMeansModel::predict, KMeansModel>)
      .def("transform", &call_on_samples<&KMeansModel::transform, KMeansModel>)
      .def("score", &call_on_weighted_samples<&KMeansModel::score, KMeansModel>);

  auto minibatch = bind_model<MiniBatchKMeansModel, KMeansModel>(module, "MiniBatchKMeansModel");
  bind_fit(minibatch, "fit", read_minibatch_options, kFitWeighted<fit_minibatch_kmeans>);
  bind_fit(minibatch, "partial_fit", read_minibatch_options, kPartialFitWeighted);
}

}  // namespace mlx::classic::bindings
