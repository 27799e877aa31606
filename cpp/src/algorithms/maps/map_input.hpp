#pragma once

#include "base/checks.hpp"
#include "data/masked_matrix.hpp"
#include "distance/metric_rows.hpp"

namespace mlx::classic::maps {

/// Throws InvalidArgument unless `metric` is euclidean or cosine. Returns it, for use in a member
/// initializer list.
inline Metric check_map_metric(Metric metric) {
  base::check_argument(metric == Metric::euclidean || metric == Metric::cosine, "metric='",
                       to_string(metric), "' is not supported by maps; use euclidean or cosine");
  return metric;
}

/// The samples that a map is fitted or applied to, which may have missing values, and their metric.
class MapInput : public data::MaskedMatrix {
 public:
  /// Validates and borrows `x`.
  MapInput(parallel::Executor& executor, MatrixView x, Metric metric)
      : data::MaskedMatrix(executor, x), space_(executor, check_map_metric(metric), x) {}

  const distance::MetricSpace& space() const { return space_; }

 private:
  distance::MetricSpace space_;
};

}  // namespace mlx::classic::maps
