#include "model.hpp"

#include <utility>

namespace mlx::classic::bindings {
namespace {

template <class Function, class... Extra>
void define_method(py::handle model_class, const char* name, Function function,
                   const Extra&... extra) {
  model_class.attr(name) =
      py::cpp_function(function, py::name(name), py::is_method(model_class), extra...);
}

template <class Function, class... Extra>
void define_static_method(py::handle model_class, const char* name, Function function,
                          const Extra&... extra) {
  model_class.attr(name) = py::staticmethod(
      py::cpp_function(std::move(function), py::name(name), py::scope(model_class), extra...));
}

}  // namespace

void define_model_methods(py::handle model_class, const char* kind, const ModelMethods& methods) {
  const auto get_fields = methods.get_fields;
  model_class.attr("kind") = kind;
  define_method(model_class, "get_fields", [get_fields](py::handle self) {
    return get_fields(self, /*selected_name=*/nullptr);
  });
  define_method(model_class, "get_field", [get_fields](py::handle self, const char* name) {
    return py::object(get_fields(self, name)[name]);
  });
  define_method(model_class, "with_field", methods.with_field);
  define_method(model_class, "validate", methods.validate);
  // The archive (0) borrows the arrays of the model (1), so it keeps the model alive.
  define_method(model_class, "to_archive", methods.to_archive, py::keep_alive<0, 1>());
  define_static_method(model_class, "from_archive", methods.from_archive);
}

void define_fit(py::handle model_class, const char* name, FitFunction fit) {
  define_static_method(
      model_class, name,
      [fit = std::move(fit)](py::handle x, py::handle y, py::handle sample_weight,
                             const py::dict& params, py::handle previous) {
        FitData data;
        data.x = borrow_matrix(x);
        data.x_owner = keep_alive(x);
        if (is_float_matrix(y)) {
          data.targets = borrow_matrix(y);
        } else {
          data.labels = borrow_span<std::int32_t>(y);
        }
        data.sample_weight = borrow_span<double>(sample_weight);
        const py::object progress = params.attr("get")("progress");
        return fit(data, params, previous, make_execution(params["n_jobs"], progress));
      },
      py::arg("X"), py::arg("y"), py::arg("sample_weight"), py::arg("params"),
      py::arg("previous") = py::none());
}

}  // namespace mlx::classic::bindings
