// scikit-learn's `class_weight`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/sample_weights.hpp"

namespace mlx::classic::data {

/// Returns the total sample weight of each class, for at least `min_classes` classes.
inline std::vector<double> sum_weights_by_class(Span<std::int32_t> y, const SampleWeights& weights,
                                                std::size_t min_classes) {
  std::vector<double> class_totals(count_classes(y, weights.size(), min_classes));
  for (std::size_t row = 0; row < y.size(); ++row) class_totals[y[row]] += weights[row];
  return class_totals;
}

/// Returns the factor by which each class's sample weights are multiplied: `class_weight`, or 1 if
/// that is empty. If `is_balanced`, it is multiplied by the factor that equalizes the nonzero
/// `class_totals`, which are the result of sum_weights_by_class.
inline std::vector<double> compute_class_weights(const std::vector<double>& class_totals,
                                                 std::vector<double> class_weight,
                                                 bool is_balanced) {
  const std::size_t n_classes = class_totals.size();
  if (class_weight.empty()) class_weight.resize(n_classes, 1);
  base::check_argument(class_weight.size() == n_classes,
                       "class_weight must have shape (n_classes,) = (", n_classes, ",), got (",
                       class_weight.size(), ",)");
  const auto n_nonempty_classes =
      double(n_classes - std::count(class_totals.begin(), class_totals.end(), 0.0));
  const double total_weight = std::accumulate(class_totals.begin(), class_totals.end(), 0.0);
  for (std::size_t label = 0; label < n_classes; ++label) {
    base::check_finite_at_least("class_weight", class_weight[label], 0);
    if (is_balanced && class_totals[label] > 0)
      class_weight[label] *= total_weight / (n_nonempty_classes * class_totals[label]);
  }
  return class_weight;
}

}  // namespace mlx::classic::data
