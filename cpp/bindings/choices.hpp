// Enumerators and other choices cross the language boundary by name, never by integer value.
#pragma once

#include <pybind11/pybind11.h>

#include <string>
#include <utility>
#include <vector>

namespace mlx::classic::bindings {

namespace py = pybind11;

/// Python names and their C++ values. Of several names for one value, the first is canonical.
template <class T>
using Choices = std::vector<std::pair<const char*, T>>;

/// Each enumeration that Python reads or writes specializes this, beside its family's bindings.
template <class Enum>
Choices<Enum> get_enum_names() = delete;

template <class Enum>
py::str get_enum_name(Enum enumerator) {
  for (const auto& choice : get_enum_names<Enum>()) {
    if (choice.second == enumerator) return choice.first;
  }
  throw py::value_error("the model contains the unknown enumerator " +
                        std::to_string(static_cast<int>(enumerator)));
}

/// Returns the choice that the string `value` names, or raises a ValueError that lists `choices`.
template <class T>
T parse_choice(const char* name, py::handle value, const Choices<T>& choices) {
  if (py::isinstance<py::str>(value)) {
    for (const auto& choice : choices) {
      if (PyUnicode_CompareWithASCIIString(value.ptr(), choice.first) == 0) return choice.second;
    }
  }
  std::string expected;
  for (const auto& choice : choices) {
    expected += std::string(expected.empty() ? "'" : ", '") + choice.first + "'";
  }
  throw py::value_error(py::str("{} must be one of {}, got {!r}").format(name, expected, value));
}

}  // namespace mlx::classic::bindings
