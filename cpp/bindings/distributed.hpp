// The options readers that the distributed fits share with their families' bindings.
#pragma once

#include "convert.hpp"
#include "mlx/classic/mixture.hpp"
#include "mlx/classic/naive_bayes.hpp"
#include "mlx/classic/som.hpp"

namespace mlx::classic::bindings {

MixtureOptions read_mixture_options(const py::dict& params);
/// Options that `params` lacks keep their defaults.
NaiveBayesOptions read_naive_bayes_options(const py::dict& params);
SomOptions read_som_options(const py::dict& params);

}  // namespace mlx::classic::bindings
