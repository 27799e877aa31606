#include "mlx/classic/naive_bayes.hpp"

#include "distributed.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<FeatureDensity> get_enum_names() {
  return {{"gaussian", FeatureDensity::gaussian},
          {"multinomial", FeatureDensity::multinomial},
          {"bernoulli", FeatureDensity::bernoulli},
          {"categorical", FeatureDensity::categorical}};
}

NaiveBayesOptions read_naive_bayes_options(const py::dict& params) {
  NaiveBayesOptions options;
  read_option_if_present(params, "densities", options.densities);
  read_option_if_present(params, "alpha", options.alpha);
  read_option_if_present(params, "min_categories", options.min_categories);
  if (params.contains("var_smoothing"))
    read_number_or_auto(params, "var_smoothing", options.var_smoothing);
  read_option_if_present(params, "binarize", options.binarize);
  read_option_if_present(params, "priors", options.priors);
  read_option_if_present(params, "fit_prior", options.fit_prior);
  read_option_if_present(params, "n_classes", options.n_classes);
  return options;
}

void bind_naive_bayes(py::module_& module) {
  auto naive_bayes = bind_model<NaiveBayesModel>(module, "NaiveBayesModel");
  bind_fit(naive_bayes, "fit", read_naive_bayes_options, kFitClassifier<fit_naive_bayes>);
  bind_fit(naive_bayes, "partial_fit", read_naive_bayes_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return partial_fit(input.get_previous_or_empty(), input.x, input.labels, options,
                                input.sample_weight, execution);
           });
  naive_bayes.def("predict", &call_on_samples<&NaiveBayesModel::predict, NaiveBayesModel>)
      .def("predict_proba", &predict_posterior<NaiveBayesModel>);
}

}  // namespace mlx::classic::bindings
