#include "algorithms/hierarchy/cut.hpp"

#include <algorithm>
#include <cmath>

#include "base/checks.hpp"

namespace mlx::classic::hierarchy {

void check_cut_options(const CutOptions& options, std::size_t max_clusters, const char* size_name) {
  base::check_argument(
      options.n_clusters.has_value() != options.distance_threshold.has_value(),
      "Exactly one of n_clusters and distance_threshold has to be set, and the other needs to "
      "be None");
  base::check_at_least("distance_threshold", options.distance_threshold.value_or(0), 0);
  const std::int64_t n_clusters = options.n_clusters.value_or(1);
  base::check_at_least("n_clusters", n_clusters, 1);
  base::check_argument(static_cast<std::size_t>(n_clusters) <= max_clusters, size_name, "=",
                       max_clusters, " should be >= n_clusters=", n_clusters);
}

std::vector<std::int64_t> cut_dendrogram(const Dendrogram& dendrogram, const CutOptions& options,
                                         std::size_t max_clusters) {
  if (options.n_clusters) return dendrogram.cut(*options.n_clusters);
  // distance_threshold is exclusive, and the height of n_clusters_at is inclusive, so use the next
  // lower double.
  const double max_height = std::nextafter(options.distance_threshold.value_or(0), -1.0);
  return dendrogram.cut(
      std::min(dendrogram.n_clusters_at(max_height), static_cast<std::int64_t>(max_clusters)));
}

}  // namespace mlx::classic::hierarchy
