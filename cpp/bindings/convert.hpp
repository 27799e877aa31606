// Conversions between Python objects and the library's types. Input matrices and results are not
// copied.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "choices.hpp"
#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic::bindings {

/// Whether `value` is a non-empty 2-D float32 or float64 ndarray with aligned, contiguous rows.
bool is_float_matrix(py::handle value);
/// Returns a reference to `value` that can be released without holding the GIL.
std::shared_ptr<void> keep_alive(py::handle value);
py::dtype get_dtype(MatrixView matrix);
/// Views an array that satisfies `is_float_matrix`, or a CsrMatrix.
MatrixView borrow_matrix(py::handle matrix);

/// Views a contiguous array of T. None gives an empty span.
template <class T>
Span<T> borrow_span(py::handle vector) {
  if (vector.is_none()) return {};
  if (!py::isinstance<py::array_t<T, py::array::c_style>>(vector)) {
    throw py::type_error("expected a contiguous array of " +
                         std::string(py::str(py::dtype::of<T>())));
  }
  const auto array = py::reinterpret_borrow<py::array>(vector);
  return {static_cast<const T*>(array.data()), static_cast<std::size_t>(array.size())};
}

/// Moves `value` to the heap. Returns its address and the capsule that owns it.
template <class T>
std::pair<T*, py::capsule> move_to_capsule(T value) {
  auto* address = new T(std::move(value));
  return {address, py::capsule(address, [](void* pointer) { delete static_cast<T*>(pointer); })};
}

// Arrays are returned as views that keep `owner` alive. Enumerators are returned by name.
py::object to_python(const Matrix& matrix, py::handle owner);
py::object to_python(Metric metric, py::handle owner);
template <class T>
py::object to_python(const std::vector<T>& values, py::handle owner) {
  if constexpr (std::is_enum_v<T>) {
    // There may be one element per feature, so equal adjacent elements share one string.
    py::tuple names(values.size());
    py::object name;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i == 0 || values[i] != values[i - 1]) name = get_enum_name(values[i]);
      PyTuple_SET_ITEM(names.ptr(), static_cast<py::ssize_t>(i), name.inc_ref().ptr());
    }
    return names;
  } else {
    return py::array_t<T>(static_cast<py::ssize_t>(values.size()), values.data(), owner);
  }
}
template <class T>
py::object to_python(const T& scalar, py::handle /*owner*/) {
  if constexpr (std::is_enum_v<T>) {
    return get_enum_name(scalar);
  } else {
    return py::cast(scalar);
  }
}

/// Transfers the ownership of `result` to Python.
template <class T>
py::object to_python(T result) {
  const auto [address, owner] = move_to_capsule(std::move(result));
  return to_python(*address, owner);
}

/// Clears the writeable flag of an array, or of a sparse array's buffers. Other objects are
/// unchanged.
py::object make_read_only(py::object value);

// A `value` of the wrong type raises a TypeError whose message contains `name`.
void from_python(const char* name, py::handle value, bool& result);
void from_python(const char* name, py::handle value, std::int64_t& result);
void from_python(const char* name, py::handle value, std::uint64_t& result);
void from_python(const char* name, py::handle value, double& result);
void from_python(const char* name, py::handle value, std::string& result);
void from_python(const char* name, py::handle value, Metric& result);
void from_python(const char* name, py::handle value, Matrix& result);
[[noreturn]] void throw_type_error(const char* name, py::handle value, const char* expected);

template <class T, class = std::enable_if_t<std::is_enum_v<T>>>
void from_python(const char* name, py::handle value, T& result) {
  result = parse_choice(name, value, get_enum_names<T>());
}

template <class T>
void from_python(const char* name, py::handle value, std::optional<T>& result) {
  result.reset();
  if (!value.is_none()) from_python(name, value, result.emplace());
}

template <class T>
void from_python(const char* name, py::handle value, std::vector<T>& result) {
  if constexpr (std::is_enum_v<T>) {
    const Choices<T> choices = get_enum_names<T>();
    result.clear();
    for (const py::handle element : value) result.push_back(parse_choice(name, element, choices));
  } else {
    const auto array = py::array_t<T, py::array::c_style | py::array::forcecast>::ensure(value);
    if (!array || array.ndim() != 1) throw_type_error(name, value, "a vector of numbers");
    result.assign(array.data(), array.data() + array.size());
  }
}

/// `from_python` with the result as the return value.
template <class T>
T parse_value(const char* name, py::handle value) {
  T result{};
  from_python(name, value, result);
  return result;
}

/// Returns an Execution that Ctrl-C cancels. It reports to `progress` unless that is None.
Execution make_execution(py::handle n_jobs, py::handle progress);

/// Releases the GIL and returns function(execution).
template <class Function>
auto run_without_gil(py::handle n_jobs, py::handle progress, const Function& function) {
  const Execution execution = make_execution(n_jobs, progress);
  const py::gil_scoped_release gil_release;
  return function(execution);
}

template <class Function>
auto run_without_gil(py::handle n_jobs, const Function& function) {
  return run_without_gil(n_jobs, /*progress=*/Py_None, function);
}

}  // namespace mlx::classic::bindings
