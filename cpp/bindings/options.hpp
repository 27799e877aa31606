// Reads options structs from `params`, the dict that an estimator's `_build_options` returns.
#pragma once

#include "convert.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<GowerKind> get_enum_names() {
  return {{"interval", GowerKind::interval},
          {"clipped", GowerKind::clipped},
          {"nominal", GowerKind::nominal},
          {"asymmetric", GowerKind::asymmetric}};
}

template <>
inline Choices<GowerMissingPolicy> get_enum_names() {
  return {{"expected", GowerMissingPolicy::expected}, {"skip", GowerMissingPolicy::skip}};
}

template <>
inline Choices<GowerOutlierPolicy> get_enum_names() {
  return {{"clip", GowerOutlierPolicy::clip}, {"keep", GowerOutlierPolicy::keep}};
}

template <class T>
void read_option(const py::dict& params, const char* name, T& option) {
  from_python(name, params[name], option);
}

/// Leaves `option` at its default if `params` lacks `name`.
template <class T>
void read_option_if_present(const py::dict& params, const char* name, T& option) {
  if (params.contains(name)) read_option(params, name, option);
}

/// Reads a number, or "auto", which resets `option`.
void read_number_or_auto(const py::dict& params, const char* name, std::optional<double>& option);

/// Reads "metric" and its optional parameters, whose keys are the saved names in
/// TrainingData::fields.
Distance read_distance(const py::dict& params);

}  // namespace mlx::classic::bindings
