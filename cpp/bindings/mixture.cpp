#include "mlx/classic/mixture.hpp"

#include "distributed.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<CovarianceType> get_enum_names() {
  return {{"full", CovarianceType::full},
          {"tied", CovarianceType::tied},
          {"diag", CovarianceType::diag},
          {"spherical", CovarianceType::spherical}};
}

template <>
inline Choices<MixtureInit> get_enum_names() {
  return {{"kmeans", MixtureInit::kmeans},
          {"k-means++", MixtureInit::kmeans_plus_plus},
          {"random_from_data", MixtureInit::random_from_data},
          {"random", MixtureInit::random}};
}

namespace {

MixtureOptions read_options_with_initial_values(const py::dict& params) {
  MixtureOptions options = read_mixture_options(params);
  read_option(params, "weights_init", options.weights_init);
  read_option(params, "means_init", options.means_init);
  read_option(params, "precisions_init", options.precisions_init);
  return options;
}

MixtureClassifierOptions read_mixture_classifier_options(const py::dict& params) {
  return {read_mixture_options(params),
          parse_value<std::vector<double>>("priors", params["priors"])};
}

template <class Model>
py::object compute_precisions(const Model& model, py::handle n_jobs) {
  return to_python(run_without_gil(
      n_jobs, [&](const Execution& execution) { return model.compute_precisions(execution); }));
}

py::tuple draw_samples(const MixtureModel& model, py::handle n_samples, std::uint64_t seed,
                       py::handle n_jobs) {
  const auto sample_count = parse_value<std::int64_t>("n_samples", n_samples);
  MixtureSamples samples = run_without_gil(n_jobs, [&](const Execution& execution) {
    return model.sample(sample_count, seed, execution);
  });
  return py::make_tuple(to_python(std::move(samples.x)), to_python(std::move(samples.labels)));
}

}  // namespace

MixtureOptions read_mixture_options(const py::dict& params) {
  MixtureOptions options;
  read_option(params, "n_components", options.n_components);
  read_option(params, "covariance_type", options.covariance_type);
  read_option(params, "tol", options.tol);
  read_number_or_auto(params, "reg_covar", options.reg_covar);
  read_option(params, "max_iter", options.max_iter);
  read_option(params, "n_init", options.n_init);
  read_option(params, "init_params", options.init);
  read_option(params, "random_state", options.seed);
  return options;
}

void bind_mixture(py::module_& module) {
  auto mixture = bind_model<MixtureModel>(module, "MixtureModel");
  bind_fit(mixture, "fit", read_options_with_initial_values,
           [](const auto& input, const auto& options, const Execution& execution) {
             return input.previous != nullptr
                        ? resume_mixture(*input.previous, input.x, options, input.sample_weight,
                                         execution)
                        : fit_mixture(input.x, options, input.sample_weight, execution);
           });
  mixture.def("predict", &call_on_samples<&MixtureModel::predict, MixtureModel>)
      .def("predict_proba", &predict_posterior<MixtureModel>)
      .def("score_samples", &call_on_samples<&MixtureModel::score_samples, MixtureModel>)
      .def("score", &call_on_weighted_samples<&MixtureModel::score, MixtureModel>)
      .def("bic", &call_on_weighted_samples<&MixtureModel::bic, MixtureModel>)
      .def("aic", &call_on_weighted_samples<&MixtureModel::aic, MixtureModel>)
      .def("compute_precisions", compute_precisions<MixtureModel>)
      .def("sample", draw_samples);

  using Classifier = MixtureClassifierModel;
  auto classifier = bind_model<Classifier>(module, "MixtureClassifierModel");
  bind_fit(classifier, "fit", read_mixture_classifier_options,
           kFitClassifier<fit_mixture_classifier>);
  classifier.def("predict", &call_on_samples<&Classifier::predict, Classifier>)
      .def("predict_proba", &predict_posterior<Classifier>)
      .def("compute_precisions", compute_precisions<Classifier>);
}

}  // namespace mlx::classic::bindings
