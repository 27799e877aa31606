// The terms a and b of the silhouette coefficient (b - a) / max(a, b), and the three algorithms
// that compute them from dense samples. `points` and `pairwise_distances` are in the order of the
// partition's points.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "algorithms/metrics/partition.hpp"
#include "distance/pairwise_distance_provider.hpp"
#include "simd/types.hpp"

namespace mlx::classic::metrics {

struct SilhouetteTerms {
  explicit SilhouetteTerms(std::size_t n_points)
      : intra_cluster_sums(n_points),
        nearest_cluster_means(n_points, std::numeric_limits<double>::infinity()) {}

  /// Records the `sum` of the distances from `point` to the members of `cluster`. Only the sum for
  /// the point's own cluster may be recorded in several parts.
  void add_cluster_sum(const Partition& partition, std::size_t point, std::size_t cluster,
                       double sum) {
    if (partition.get_cluster(point) == cluster) {
      intra_cluster_sums[point] += sum;
    } else {
      nearest_cluster_means[point] =
          std::min(nearest_cluster_means[point], sum / double(partition.get_cluster_size(cluster)));
    }
  }

  /// For each point, a * (cluster size - 1).
  std::vector<double> intra_cluster_sums;
  /// For each point, b.
  std::vector<double> nearest_cluster_means;
};

/// The number of target points per tile, such that their coordinates fit in the L2 cache.
inline std::size_t choose_tile_size(std::size_t n_dims) {
  // 32768 float64 coordinates take 256 KiB.
  return std::clamp<std::size_t>(base::round_up(32768 / n_dims, simd::kMaxLanes), 32,
                                 distance::PairwiseDistanceProvider::kBlockTargets);
}

/// Whether the metric is a squared Euclidean distance between transformed samples.
inline bool has_closed_form_silhouette(Metric metric) {
  return metric == Metric::sqeuclidean || metric == Metric::cosine || metric == Metric::correlation;
}

/// Uses only the clusters' centroids and variances, in time linear in the number of points.
/// Requires has_closed_form_silhouette.
SilhouetteTerms compute_terms_in_closed_form(parallel::Executor& executor,
                                             const Partition& partition,
                                             const distance::MetricRows& points);

/// Skips each cluster whose centroid proves that it is not a point's nearest. Returns nullopt if
/// the metric is not convex, or if compute_terms_from_all_pairs would be faster.
std::optional<SilhouetteTerms> try_compute_terms_with_pruning(
    parallel::Executor& executor, const Partition& partition, const distance::MetricRows& points,
    const distance::PairwiseDistanceProvider& pairwise_distances);

/// Computes each pairwise distance once, and adds it to the sums of both of its points.
SilhouetteTerms compute_terms_from_all_pairs(
    parallel::Executor& executor, const Partition& partition,
    const distance::PairwiseDistanceProvider& pairwise_distances, std::size_t n_dims);

}  // namespace mlx::classic::metrics
