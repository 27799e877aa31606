#include "mlx/classic/kmedoids.hpp"

#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<MedoidMethod> get_enum_names() {
  return {{"fasterpam", MedoidMethod::fasterpam}, {"clara", MedoidMethod::clara}};
}

template <>
inline Choices<MedoidInit> get_enum_names() {
  return {{"k-medoids++", MedoidInit::plus_plus}, {"random", MedoidInit::random}};
}

namespace {

KMedoidsOptions read_kmedoids_options(const py::dict& params) {
  KMedoidsOptions options;
  options.distance = read_distance(params);
  read_option(params, "n_clusters", options.n_clusters);
  read_option(params, "method", options.method);
  read_option_if_present(params, "init", options.init);
  read_option_if_present(params, "initial_medoids", options.initial_medoids);
  read_option(params, "n_init", options.n_init);
  read_option(params, "sample_size", options.sample_size);
  read_option(params, "max_iter", options.max_iter);
  read_option(params, "random_state", options.seed);
  return options;
}

}  // namespace

void bind_kmedoids(py::module_& module) {
  auto kmedoids = bind_model<KMedoidsModel>(module, "KMedoidsModel");
  bind_fit(kmedoids, "fit", read_kmedoids_options, kFitWeighted<fit_kmedoids>);
  kmedoids.def("predict", &call_on_samples<&KMedoidsModel::predict, KMedoidsModel>)
      .def("transform", &call_on_samples<&KMedoidsModel::transform, KMedoidsModel>)
      .def("score", &call_on_weighted_samples<&KMedoidsModel::score, KMedoidsModel>);
}

}  // namespace mlx::classic::bindings
