#include "distance/metric_properties.hpp"

#include "base/checks.hpp"

namespace mlx::classic::distance {

const MetricProperties& get_metric_properties(Metric metric) {
  for (const MetricProperties& properties : kMetricProperties) {
    if (properties.metric == metric) return properties;
  }
  base::throw_error("metric must be an enumerator of Metric, got ", static_cast<int>(metric));
}

}  // namespace mlx::classic::distance
