// The options that a classifier's `class_weight` parameter is converted to.
#pragma once

#include "mlx/classic/class_balancing.hpp"
#include "options.hpp"

namespace mlx::classic::bindings {

template <class Options>
void read_class_weight_options(const py::dict& params, Options& options) {
  read_option(params, "class_weights", options.class_weight);
  options.class_balancing = parse_value<bool>("balanced", params["balanced"])
                                ? ClassBalancing::balanced
                                : ClassBalancing::none;
}

}  // namespace mlx::classic::bindings
