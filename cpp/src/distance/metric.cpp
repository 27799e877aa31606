#include "mlx/classic/metric.hpp"

#include <string>
#include <utility>

#include "base/checks.hpp"
#include "distance/metric_properties.hpp"

namespace mlx::classic {
namespace {

constexpr std::pair<std::string_view, Metric> kMetricAliases[] = {
    {"p", Metric::minkowski},         {"l2", Metric::euclidean},       {"l1", Metric::manhattan},
    {"cityblock", Metric::manhattan}, {"infinity", Metric::chebyshev},
};

}  // namespace

Metric parse_metric(std::string_view name) {
  for (const auto& properties : distance::kMetricProperties) {
    if (properties.name == name) return properties.metric;
  }
  for (const auto& [alias, metric] : kMetricAliases) {
    if (alias == name) return metric;
  }
  std::string valid_names;
  const auto append_name = [&](std::string_view valid_name) {
    valid_names.append(valid_names.empty() ? "" : ", ").append(valid_name);
  };
  for (const auto& properties : distance::kMetricProperties) append_name(properties.name);
  for (const auto& alias : kMetricAliases) append_name(alias.first);
  base::throw_error("metric='", name, "' is not supported; expected one of ", valid_names);
}

std::string_view to_string(Metric metric) { return distance::get_metric_properties(metric).name; }

void MixedColumns::validate() const {
  for (std::size_t j = 0; j < kinds.size(); ++j) {
    base::check_argument(kinds[j] == GowerKind::interval || kinds[j] == GowerKind::clipped ||
                             kinds[j] == GowerKind::nominal || kinds[j] == GowerKind::asymmetric,
                         "kinds[", j, "] must be an enumerator of GowerKind, got ",
                         static_cast<int>(kinds[j]));
  }
  base::check_argument(
      missing_policy == GowerMissingPolicy::expected || missing_policy == GowerMissingPolicy::skip,
      "missing_policy must be expected (0) or skip (1), got ", static_cast<int>(missing_policy));
  base::check_argument(
      outlier_policy == GowerOutlierPolicy::keep || outlier_policy == GowerOutlierPolicy::clip,
      "outlier_policy must be keep (0) or clip (1), got ", static_cast<int>(outlier_policy));
}

}  // namespace mlx::classic
