// The Python class of a model: field access, persistence, fitting and prediction.
#pragma once

#include <cstring>
#include <functional>
#include <string_view>

#include "convert.hpp"
#include "mlx/classic/archive.hpp"
#include "mlx/classic/posterior.hpp"
#include "options.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<PosteriorOutput> get_enum_names() {
  return {{"probability", PosteriorOutput::probability},
          {"log_probability", PosteriorOutput::log_probability},
          {"log_joint", PosteriorOutput::log_joint}};
}

py::bytes serialize_archive(const Archive& archive);
Archive deserialize_archive(const py::bytes& bytes);

// pybind11 compiles a dispatcher for each distinct signature, which dominates the build time. So
// the methods below take the model as a `py::handle`, and all models share their signatures.

/// The methods that follow from a model's `fields`.
struct ModelMethods {
  /// Returns all fields, or unless `selected_name` is null, only that one.
  py::dict (*get_fields)(py::handle self, const char* selected_name);
  /// Returns a copy of the model in which the field `name` has `value`.
  py::object (*with_field)(py::handle self, std::string_view name, py::handle value);
  void (*validate)(py::handle self);
  Archive (*to_archive)(py::handle self);
  py::object (*from_archive)(const Archive& archive);
};

void define_model_methods(py::handle model_class, const char* kind, const ModelMethods& methods);

/// Defines the class, with its ModelMethods and pickling. Pickles contain `class_name`, so it must
/// never change.
template <class Model, class... Base>
py::class_<Model, Base...> bind_model(py::module_& module, const char* class_name) {
  ModelMethods methods{};
  methods.get_fields = [](py::handle self, const char* selected_name) {
    py::dict fields;
    Model::fields(self.cast<const Model&>(), [&](const char* name, const auto& member) {
      if (selected_name == nullptr || std::strcmp(name, selected_name) == 0)
        fields[name] = make_read_only(to_python(member, self));
    });
    return fields;
  };
  methods.with_field = [](py::handle self, std::string_view field_name, py::handle value) {
    Model copy = self.cast<const Model&>();
    Model::fields(copy, [&](const char* name, auto& member) {
      if (name == field_name) from_python(name, value, member);
    });
    return py::cast(std::move(copy));
  };
  methods.validate = [](py::handle self) { self.cast<const Model&>().validate(); };
  methods.to_archive = [](py::handle self) { return to_archive(self.cast<const Model&>()); };
  methods.from_archive = [](const Archive& archive) {
    return py::cast(from_archive<Model>(archive));
  };

  py::class_<Model, Base...> model_class(module, class_name);
  define_model_methods(model_class, Model::kind, methods);
  py::bytes (*const get_state)(const py::object&) = [](const py::object& self) {
    return serialize_archive(to_archive(self.cast<const Model&>()));
  };
  model_class.def(py::pickle(get_state, [](const py::bytes& bytes) {
    return from_archive<Model>(deserialize_archive(bytes));
  }));
  return model_class;
}

/// The data arguments of a fit, as views that are usable without the GIL.
struct FitData {
  MatrixView x;
  std::shared_ptr<void> x_owner;  ///< For models that retain `x` without a copy.
  Span<std::int32_t> labels;      ///< `y` of a classifier: class indices.
  MatrixView targets;             ///< `y` of a regressor, of shape (n_samples, n_outputs).
  Span<double> sample_weight;
};

template <class Model>
struct FitInput : FitData {
  const Model* previous;  ///< The model to continue from, or null.

  const Model& get_previous_or_empty() const {
    static const Model empty{};
    return previous != nullptr ? *previous : empty;
  }
};

using FitFunction = std::function<py::object(const FitData& data, const py::dict& params,
                                             py::handle previous, const Execution& execution)>;

/// Defines the static method `name(X, y, sample_weight, params, previous=None)`, the signature of
/// every `fit` and `partial_fit`.
void define_fit(py::handle model_class, const char* name, FitFunction fit);

/// Defines a fit that calls fit(input, read_options(params), execution) without the GIL.
template <class Class, class ReadOptions, class Fit>
void bind_fit(Class& model_class, const char* name, ReadOptions read_options, Fit fit) {
  using Model = typename Class::type;
  define_fit(model_class, name,
             [read_options, fit](const FitData& data, const py::dict& params, py::handle previous,
                                 const Execution& execution) {
               const auto options = read_options(params);
               const FitInput<Model> input{data, previous.cast<const Model*>()};
               return py::cast([&]() -> Model {
                 const py::gil_scoped_release gil_release;
                 return fit(input, options, execution);
               }());
             });
}

// Adapters from the library's signatures to the `fit` argument of `bind_fit`.

template <auto Fit>
inline constexpr auto kFitUnweighted =
    [](const auto& input, const auto& options, const Execution& execution) {
      return Fit(input.x, options, execution);
    };

template <auto Fit>
inline constexpr auto kFitWeighted =
    [](const auto& input, const auto& options, const Execution& execution) {
      return Fit(input.x, options, input.sample_weight, execution);
    };

template <auto Fit>
inline constexpr auto kFitClassifier =
    [](const auto& input, const auto& options, const Execution& execution) {
      return Fit(input.x, input.labels, options, input.sample_weight, execution);
    };

inline constexpr auto kPartialFitWeighted = [](const auto& input, const auto& options,
                                               const Execution& execution) {
  return partial_fit(input.get_previous_or_empty(), input.x, options, input.sample_weight,
                     execution);
};

/// Binds Method(x, execution) as a method of (X, n_jobs).
template <auto Method, class Model>
py::object call_on_samples(py::handle self, py::handle x, py::handle n_jobs) {
  const auto& model = self.cast<const Model&>();
  const MatrixView samples = borrow_matrix(x);
  return to_python(run_without_gil(
      n_jobs, [&](const Execution& execution) { return (model.*Method)(samples, execution); }));
}

/// Binds Method(x, sample_weight, execution) as a method of (X, sample_weight, n_jobs).
template <auto Method, class Model>
auto call_on_weighted_samples(py::handle self, py::handle x, py::handle sample_weight,
                              py::handle n_jobs) {
  const auto& model = self.cast<const Model&>();
  const MatrixView samples = borrow_matrix(x);
  const Span<double> weights = borrow_span<double>(sample_weight);
  return run_without_gil(n_jobs, [&](const Execution& execution) {
    return (model.*Method)(samples, weights, execution);
  });
}

/// Binds `predict_proba` of a model that applies Bayes' rule. `form` names a PosteriorOutput.
template <class Model>
py::object predict_posterior(py::handle self, py::handle x, py::handle form, py::handle n_jobs) {
  const auto& model = self.cast<const Model&>();
  const MatrixView samples = borrow_matrix(x);
  const auto posterior = parse_value<PosteriorOutput>("form", form);
  return to_python(run_without_gil(n_jobs, [&](const Execution& execution) {
    return model.predict_proba(samples, posterior, execution);
  }));
}

void bind_archive(py::module_& module);
void bind_density(py::module_& module);
void bind_distributed(py::module_& module);
void bind_hierarchy(py::module_& module);
void bind_kmeans(py::module_& module);
void bind_kmedoids(py::module_& module);
void bind_linear_models(py::module_& module);
void bind_maps(py::module_& module);
void bind_mixture(py::module_& module);
void bind_naive_bayes(py::module_& module);
void bind_neighbors(py::module_& module);
void bind_neural_networks(py::module_& module);
void bind_pairwise(py::module_& module);
void bind_scores(py::module_& module);
void bind_sparse(py::module_& module);
void bind_svm(py::module_& module);
void bind_trees(py::module_& module);

}  // namespace mlx::classic::bindings
