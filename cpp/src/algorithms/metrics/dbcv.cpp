// Density-based clustering validation (Moulavi et al. 2014):
//
//   DBCV = sum_c (|c| / n) * (separation_c - sparseness_c) / max(separation_c, sparseness_c)
//
// Both terms are mutual reachability distances between the internal nodes of the clusters' minimum
// spanning trees: the maximum edge within cluster c, and the minimum distance to another cluster.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/metrics/clustered_points.hpp"
#include "base/checks.hpp"
#include "graph/prim.hpp"
#include "mlx/classic/cluster_scores.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic {
namespace {

/// The sum of distance^-exponent over the positive distances. To avoid overflow it is stored as
/// scaled_sum = sum of (min_distance / distance)^exponent.
struct InversePowerSum {
  double min_distance = base::kInfinity, scaled_sum = 0;

  /// Overwrites `distances`. Skips the terms with min_distance / distance <= `min_ratio`.
  void add_distances(double* distances, std::size_t count, std::int64_t exponent,
                     double min_ratio) {
    double new_min = min_distance;
    for (std::size_t j = 0; j < count; ++j) {
      if (distances[j] < new_min && distances[j] > 0) new_min = distances[j];
    }
    if (new_min == base::kInfinity) return;
    if (new_min < min_distance) {
      scaled_sum *= std::pow(new_min / min_distance, double(exponent));
      min_distance = new_min;
    }

    constexpr std::size_t kBlockSize = distance::PairwiseDistanceProvider::kBlockTargets;
    for (std::size_t begin = 0; begin < count; begin += kBlockSize) {
      const std::size_t size = std::min(kBlockSize, count - begin);
      double* bases = distances + begin;
      double terms[kBlockSize];
      for (std::size_t j = 0; j < size; ++j) {
        const double ratio = new_min / bases[j];
        bases[j] = ((ratio > min_ratio) & (ratio <= 1)) ? ratio : 0;
        terms[j] = 1;
      }
      // Exponentiation by squaring.
      for (std::int64_t bits = exponent; bits > 0; bits /= 2) {
        for (std::size_t j = 0; bits % 2 == 1 && j < size; ++j) terms[j] *= bases[j];
        for (std::size_t j = 0; bits > 1 && j < size; ++j) bases[j] *= bases[j];
      }
      simd::get_linalg_kernels().add_block_sums(terms, /*stride=*/0, /*n_rows=*/1, size,
                                                &scaled_sum, /*column_sums=*/nullptr);
    }
  }
};

/// The all-points core distance of each point: (mean of distance^-exponent)^(-1 / exponent), over
/// the other members of its cluster.
std::vector<double> compute_all_points_core_distances(parallel::Executor& executor,
                                                      const metrics::ClusteredPoints& points,
                                                      std::int64_t exponent) {
  const metrics::Partition& partition = points.partition();
  std::vector<InversePowerSum> sums(partition.n_points());
  // Terms below 1e-30 of the largest term are negligible.
  const double min_ratio = std::pow(1e-30, 1 / double(exponent));
  points.visit_intra_cluster_distances(
      executor, metrics::PairCoverage::all_members,
      [&](std::size_t point, double* distances, std::size_t count) {
        sums[point].add_distances(distances, count, exponent, min_ratio);
      });
  std::vector<double> core_distances(sums.size());
  for (std::size_t point = 0; point < sums.size(); ++point) {
    const auto [min_distance, scaled_sum] = sums[point];
    const auto n_others = double(partition.get_cluster_size(partition.get_cluster(point)) - 1);
    if (scaled_sum > 0)
      core_distances[point] = min_distance * std::pow(n_others / scaled_sum, 1 / double(exponent));
  }
  return core_distances;
}

/// Returns the maximum edge between internal nodes of the minimum spanning tree of `members`, or
/// the maximum of all its edges if there is no such edge. Sets the `core_distances` of the leaves
/// to infinity, which excludes them from the separations.
double compute_density_sparseness(parallel::Executor& executor,
                                  const distance::PairwiseDistanceProvider& pairwise_distances,
                                  data::IndexView members, std::vector<double>& core_distances) {
  // Mutual reachability has many ties. This order resolves them toward the lowest core distance, so
  // that points in sparse regions remain leaves.
  const std::size_t first_point = members[0];
  std::vector<std::size_t> order(members.size());
  std::iota(order.begin(), order.end(), first_point);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return core_distances[a] < core_distances[b];
  });
  const base::Buffer<graph::Edge> edges =
      graph::build_mst_prim(executor, pairwise_distances, order, core_distances);

  std::vector<std::size_t> degrees(members.size());
  for (const graph::Edge& edge : edges) {
    ++degrees[edge.from - first_point];
    ++degrees[edge.to - first_point];
  }
  const auto is_internal = [&](std::size_t point) { return degrees[point - first_point] > 1; };
  double max_internal_weight = -1, max_weight = 0;
  for (const graph::Edge& edge : edges) {
    max_weight = std::max(max_weight, edge.weight);
    if (is_internal(edge.from) && is_internal(edge.to))
      max_internal_weight = std::max(max_internal_weight, edge.weight);
  }
  // A cluster of two points has no internal node, so both points represent it.
  if (members.size() != 2) {
    for (const std::size_t point : order) {
      if (!is_internal(point)) core_distances[point] = base::kInfinity;
    }
  }
  return max_internal_weight >= 0 ? max_internal_weight : max_weight;
}

}  // namespace

double dbcv_score(const MatrixView& x, LabelView labels, const Distance& distance,
                  std::optional<std::int64_t> dimensions, const Execution& execution) {
  base::check_argument(dimensions || distance.metric != Metric::precomputed,
                       "metric='precomputed' requires dimensions, the number of features of the "
                       "original samples");
  base::check_at_least("dimensions", dimensions.value_or(1), 1);
  parallel::Executor executor(execution);
  const metrics::ClusteredPoints points(executor, x, labels, distance,
                                        metrics::MemberOrder::by_value);
  const metrics::Partition& partition = points.partition();

  std::vector<double> core_distances =
      compute_all_points_core_distances(executor, points, dimensions.value_or(x.cols()));
  std::vector<double> sparseness(partition.n_clusters());
  for (std::size_t c = 0; c < partition.n_clusters(); ++c) {
    sparseness[c] = compute_density_sparseness(executor, points.pairwise_distances(),
                                               partition.get_members(c), core_distances);
  }
  const std::vector<double> separations = points.compute_separations(executor, core_distances);

  double sum = 0;
  for (std::size_t c = 0; c < partition.n_clusters(); ++c) {
    if (separations[c] < base::kInfinity && separations[c] != sparseness[c]) {
      sum += double(partition.get_cluster_size(c)) * (separations[c] - sparseness[c]) /
             std::max(separations[c], sparseness[c]);
    }
  }
  return sum / double(x.rows());
}

}  // namespace mlx::classic
