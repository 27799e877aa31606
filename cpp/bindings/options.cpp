#include "options.hpp"

namespace mlx::classic::bindings {

void read_number_or_auto(const py::dict& params, const char* name, std::optional<double>& option) {
  const py::object value = params[name];
  if (!py::isinstance<py::str>(value)) return read_option(params, name, option.emplace());
  if (value.cast<std::string>() != "auto") throw_type_error(name, value, "'auto' or a number");
  option.reset();
}

Distance read_distance(const py::dict& params) {
  Distance distance;
  MixedColumns& columns = distance.columns;
  read_option(params, "metric", distance.metric);
  if (params.contains("p") && !params["p"].is_none()) read_option(params, "p", distance.p);
  read_option_if_present(params, "VI", distance.inverse_covariance);
  read_option_if_present(params, "column_kinds", columns.kinds);
  read_option_if_present(params, "column_weights", columns.weights);
  read_option_if_present(params, "column_ranges", columns.ranges);
  // These two keys are the saved names of enum members, whose values are names and not booleans.
  read_option_if_present(params, "skip_missing", columns.missing_policy);
  read_option_if_present(params, "clip_outliers", columns.outlier_policy);
  read_option_if_present(params, "expected_differences", columns.expected_differences);
  read_option_if_present(params, "comparison_probabilities", columns.comparison_probabilities);
  return distance;
}

}  // namespace mlx::classic::bindings
