#pragma once

#include <cstddef>

namespace mlx::classic::stats {

struct WeightedValue {
  double value, weight;
};

/// Returns the weighted median, or the midpoint of two values if the weight splits evenly between
/// them. Overwrites `values` and `scratch`, which both have `count` elements. `total_weight` is the
/// sum of the weights.
double compute_weighted_median(WeightedValue* values, WeightedValue* scratch, std::size_t count,
                               double total_weight);

}  // namespace mlx::classic::stats
