#include "algorithms/metrics/clustered_points.hpp"

#include <algorithm>

#include "graph/boruvka.hpp"
#include "index/training_data.hpp"

namespace mlx::classic::metrics {

ClusteredPoints::ClusteredPoints(parallel::Executor& executor, MatrixView x, LabelView labels,
                                 const Distance& distance, MemberOrder order)
    : partition_(x, labels),
      samples_(partition_.fit_metric(executor, x, distance)),
      space_(executor, samples_.distance, x),
      pairwise_distances_(executor, order_points(executor, x, order)) {}

distance::MetricRows ClusteredPoints::order_points(parallel::Executor& executor, MatrixView x,
                                                   MemberOrder order) {
  if (order == MemberOrder::by_value) partition_.sort_members(executor, x, space_.metric());
  return {x, space_, partition_.sample_indices()};
}

std::vector<double> ClusteredPoints::compute_separations(
    parallel::Executor& executor, const std::vector<double>& core_distances) const {
  std::vector<double> separations(partition_.n_clusters(), base::kInfinity);
  std::vector<std::size_t> points;
  for (std::size_t point = 0; point < core_distances.size(); ++point) {
    if (core_distances[point] < base::kInfinity) points.push_back(point);
  }
  if (points.empty()) return separations;

  // build_subset_index requires ascending rows.
  const std::vector<std::size_t>& sample_indices = partition_.sample_indices();
  std::sort(points.begin(), points.end(),
            [&](std::size_t a, std::size_t b) { return sample_indices[a] < sample_indices[b]; });
  std::vector<std::size_t> rows;
  rows.reserve(points.size());
  for (const std::size_t point : points) rows.push_back(sample_indices[point]);
  const auto search_index = index::build_subset_index(executor, samples_, rows);
  const auto get_point = [&](std::size_t tree_index) {
    return points[search_index->point_id(tree_index)];
  };

  // By the cut property, a minimum spanning tree contains a minimum edge out of each cluster.
  base::Buffer<double> reduced_core_distances(points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    reduced_core_distances[i] = space_.distance_to_reduced(core_distances[get_point(i)]);
  for (const graph::Edge& edge : graph::build_mst_boruvka(
           executor, *search_index, reduced_core_distances, graph::TieBreak::arbitrary)) {
    const std::size_t a = partition_.get_cluster(get_point(edge.from));
    const std::size_t b = partition_.get_cluster(get_point(edge.to));
    if (a == b) continue;
    for (const std::size_t c : {a, b})
      separations[c] = std::min(separations[c], space_.reduced_to_distance(edge.weight));
  }
  return separations;
}

}  // namespace mlx::classic::metrics
