// The Dunn index: (minimum distance between clusters) / (maximum distance within a cluster).
#include <algorithm>
#include <vector>

#include "algorithms/metrics/clustered_points.hpp"
#include "mlx/classic/cluster_scores.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic {

double dunn_score(const MatrixView& x, LabelView labels, const Distance& distance,
                  const Execution& execution) {
  parallel::Executor executor(execution);
  const metrics::ClusteredPoints points(executor, x, labels, distance,
                                        metrics::MemberOrder::by_sample_index);
  const std::size_t n_points = points.partition().n_points();

  // With core distances of 0, mutual reachability is the distance itself.
  const std::vector<double> separations =
      points.compute_separations(executor, std::vector<double>(n_points, 0.0));
  const double min_separation = *std::min_element(separations.begin(), separations.end());

  std::vector<double> max_distances(n_points);
  points.visit_intra_cluster_distances(
      executor, metrics::PairCoverage::preceding_members,
      [&](std::size_t point, const double* distances, std::size_t count) {
        const simd::ValueRange range = simd::get_statistics_kernels().compute_range(
            {&distances, /*n_rows=*/1, /*first_col=*/0, count});
        max_distances[point] = std::max(max_distances[point], range.max_value);
      });
  const double max_diameter = *std::max_element(max_distances.begin(), max_distances.end());
  return min_separation > 0 ? min_separation / max_diameter : 0;
}

}  // namespace mlx::classic
