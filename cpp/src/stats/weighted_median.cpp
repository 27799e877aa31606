#include "stats/weighted_median.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"

namespace mlx::classic::stats {
namespace {

bool has_lower_value(const WeightedValue& a, const WeightedValue& b) { return a.value < b.value; }

}  // namespace

// Quickselect with a median-of-three pivot and a branchless partition.
double compute_weighted_median(WeightedValue* values, WeightedValue* scratch, std::size_t count,
                               double total_weight) {
  // With `tolerance`, weights that split evenly in exact arithmetic do so after rounding too.
  const double half_weight = total_weight / 2, tolerance = total_weight * 0x1p-44;
  double discarded_weight_below = 0, discarded_weight_above = 0;
  base::Random random(/*seed=*/count);
  for (;;) {
    const auto draw_value = [&] { return values[random.uniform_index(count)].value; };
    const double a = draw_value(), b = draw_value();
    const double pivot = std::clamp(draw_value(), std::min(a, b), std::max(a, b));

    // Moves the elements below `pivot` to the start of `values`, and those above it to `scratch`.
    std::size_t count_below = 0, count_above = 0;
    double weight_below = discarded_weight_below, weight_above = discarded_weight_above;
    for (std::size_t i = 0; i < count; ++i) {
      const WeightedValue element = values[i];
      const int is_below = static_cast<int>(element.value < pivot);
      const int is_above = static_cast<int>(element.value > pivot);
      values[count_below] = scratch[count_above] = element;
      count_below += is_below;
      count_above += is_above;
      weight_below += element.weight * is_below;
      weight_above += element.weight * is_above;
    }

    if (count_below > 0 && weight_below >= half_weight - tolerance) {
      if (weight_below <= half_weight + tolerance)
        return (std::max_element(values, values + count_below, has_lower_value)->value + pivot) / 2;
      discarded_weight_above = total_weight - weight_below;
      count = count_below;
    } else if (count_above > 0 && weight_above >= half_weight - tolerance) {
      if (weight_above <= half_weight + tolerance)
        return (std::min_element(scratch, scratch + count_above, has_lower_value)->value + pivot) /
               2;
      discarded_weight_below = total_weight - weight_above;
      count = count_above;
      std::swap(values, scratch);
    } else {
      return pivot;
    }
  }
}

}  // namespace mlx::classic::stats
