// Silhouette terms from the cluster centroids. For a convex distance, the mean distance from a
// point to a cluster is at least its distance to the centroid (Jensen's inequality). For the
// squared Euclidean distance, it equals that distance plus the cluster's variance.
#include <algorithm>
#include <limits>

#include "algorithms/metrics/centroids.hpp"
#include "algorithms/metrics/silhouette_terms.hpp"
#include "data/row_reader.hpp"
#include "data/subsample.hpp"
#include "linalg/panels.hpp"
#include "simd/distance.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"

namespace mlx::classic::metrics {
namespace {

using distance::PairwiseDistanceProvider;

constexpr std::size_t kMaxChunkPoints = 96;

std::vector<std::size_t> get_cluster_sizes(const Partition& partition) {
  std::vector<std::size_t> sizes(partition.n_clusters());
  for (std::size_t c = 0; c < sizes.size(); ++c) sizes[c] = partition.get_cluster_size(c);
  return sizes;
}

/// The centroids of a partition, in the layout of the distance kernel.
class PackedCentroids {
 public:
  PackedCentroids(parallel::Executor& executor, const Partition& partition,
                  const distance::MetricRows& points)
      : points_(points),
        centroids_(executor, points, partition.labels(), get_cluster_sizes(partition)),
        panels_(centroids_.means) {}

  /// Returns the distances from the `queries` to all centroids, with padded rows.
  data::DenseMatrix compute_distances(data::IndexView queries) const {
    data::DenseMatrix distances(queries.size(), panels_.padded_size());
    data::RowReader reader;
    base::Buffer<double> value_buffer;
    base::Buffer<const double*> pointer_buffer;
    const simd::RowPointers rows = centroids_.subtract_origin(
        reader.read(points_, queries), queries.size(), value_buffer, pointer_buffer);
    simd::get_distance_kernels().estimate_distance_matrix(
        points_.space().distance_params(), rows, queries.size(), panels_.panel_data(0),
        panels_.size(), distances[0], distances.cols());
    points_.space().reduced_to_distance(distances[0], distances.rows() * distances.cols());
    return distances;
  }

  double get_sum_of_squares(std::size_t cluster) const {
    return centroids_.squared_distance_sums[cluster];
  }

 private:
  const distance::MetricRows& points_;
  const Centroids centroids_;
  const linalg::Float64Panels panels_;
};

/// Searches for each point's nearest cluster, with the centroid distances as lower bounds.
class PrunedClusterSearch {
 public:
  PrunedClusterSearch(parallel::Executor& executor, const Partition& partition,
                      const distance::MetricRows& points,
                      const PairwiseDistanceProvider& pairwise_distances)
      : executor_(executor),
        partition_(partition),
        pairwise_distances_(pairwise_distances),
        centroids_(executor, partition, points),
        tile_size_(choose_tile_size(points.n_dims())) {
    for (std::size_t c = 0; c < partition.n_clusters(); ++c)
      cluster_targets_.emplace_back(pairwise_distances, partition.get_members(c));
  }

  /// Computes the `terms` of the `queries`, and returns the number of distances computed. `task`
  /// is for cancellation.
  double compute_terms(data::IndexView queries, const parallel::Chunk& task,
                       SilhouetteTerms& terms) const {
    // The first pass covers a query's own cluster and the other cluster with the nearest centroid.
    // kFirstPass replaces their bounds. The second pass covers the clusters that may be nearer.
    constexpr double kFirstPass = -1;
    const std::size_t k = partition_.n_clusters();
    data::DenseMatrix lower_bounds = centroids_.compute_distances(queries);
    for (std::size_t i = 0; i < queries.size(); ++i) {
      double* bounds = lower_bounds[i];
      const std::size_t cluster = partition_.get_cluster(queries[i]);
      bounds[cluster] = std::numeric_limits<double>::infinity();
      *std::min_element(bounds, bounds + k) = kFirstPass;
      bounds[cluster] = kFirstPass;
    }

    auto n_distances = double(queries.size() * k);
    std::vector<std::size_t> active_queries;
    base::Buffer<double> scratch;
    for (const bool is_first_pass : {true, false}) {
      for (std::size_t c = 0; c < k; ++c) {
        active_queries.clear();
        for (std::size_t i = 0; i < queries.size(); ++i) {
          const double bound = lower_bounds[i][c];
          if (is_first_pass ? bound < 0
                            : bound >= 0 && bound < terms.nearest_cluster_means[queries[i]])
            active_queries.push_back(queries[i]);
        }
        if (!active_queries.empty()) add_cluster_sums(c, active_queries, task, scratch, terms);
        n_distances += double(active_queries.size() * cluster_targets_[c].size());
      }
    }
    return n_distances;
  }

 private:
  void add_cluster_sums(std::size_t cluster, data::IndexView queries, const parallel::Chunk& task,
                        base::Buffer<double>& scratch, SilhouetteTerms& terms) const {
    constexpr std::size_t kBlockRows = PairwiseDistanceProvider::kBlockRows;
    const PairwiseDistanceProvider::PackedTargets& targets = cluster_targets_[cluster];
    double sums[kMaxChunkPoints] = {};
    for (std::size_t begin = 0; begin < targets.size(); begin += tile_size_) {
      const std::size_t end = std::min(targets.size(), begin + tile_size_);
      for (std::size_t row = 0; row < queries.size(); row += kBlockRows) {
        const data::IndexView rows = queries.slice(row, std::min(kBlockRows, queries.size() - row));
        const PairwiseDistanceProvider::DistanceBlock block =
            pairwise_distances_.compute_block(rows, targets, begin, end, scratch);
        simd::get_linalg_kernels().add_block_sums(block.data, block.stride, rows.size(),
                                                  end - begin, sums + row, /*column_sums=*/nullptr);
      }
      if (end % (16 * tile_size_) == 0) executor_.check_cancellation(task);
    }
    for (std::size_t i = 0; i < queries.size(); ++i)
      terms.add_cluster_sum(partition_, queries[i], cluster, sums[i]);
  }

  parallel::Executor& executor_;
  const Partition& partition_;
  const PairwiseDistanceProvider& pairwise_distances_;
  const PackedCentroids centroids_;
  const std::size_t tile_size_;
  std::vector<PairwiseDistanceProvider::PackedTargets> cluster_targets_;
};

}  // namespace

SilhouetteTerms compute_terms_in_closed_form(parallel::Executor& executor,
                                             const Partition& partition,
                                             const distance::MetricRows& points) {
  const PackedCentroids centroids(executor, partition, points);
  const std::size_t k = partition.n_clusters();
  std::vector<double> variances(k);
  for (std::size_t c = 0; c < k; ++c)
    variances[c] = centroids.get_sum_of_squares(c) / double(partition.get_cluster_size(c));
  points.space().reduced_to_distance(variances.data(), k);

  SilhouetteTerms terms(points.size());
  const parallel::ChunkSchedule schedule =
      points.make_schedule(double(k) * (1 + points.space().estimate_pair_ns()), kMaxChunkPoints);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    const data::DenseMatrix distances = centroids.compute_distances(chunk);
    for (std::size_t point = chunk.begin; point < chunk.end; ++point) {
      for (std::size_t c = 0; c < k; ++c) {
        const double mean = distances[point - chunk.begin][c] + variances[c];
        terms.add_cluster_sum(partition, point, c, mean * double(partition.get_cluster_size(c)));
      }
    }
  });
  return terms;
}

std::optional<SilhouetteTerms> try_compute_terms_with_pruning(
    parallel::Executor& executor, const Partition& partition, const distance::MetricRows& points,
    const PairwiseDistanceProvider& pairwise_distances) {
  const simd::Norm norm = points.space().distance_params().norm;
  const bool is_convex =
      norm == simd::Norm::squared_l2 || norm == simd::Norm::l1 || norm == simd::Norm::linf;
  // Per point, pruning computes about 2 * n / k distances to members and k to centroids, and the
  // all-pairs algorithm n / 2. So pruning needs k > 4, k well below n, and enough points to recover
  // the cost of the estimate below.
  const std::size_t n = points.size(), k = partition.n_clusters();
  if (!is_convex || k <= 4 || n < 8 * k || n < 10 * kMaxChunkPoints) return std::nullopt;

  // Estimate the cost on a few points.
  const PrunedClusterSearch search(executor, partition, points, pairwise_distances);
  const std::vector<std::size_t> probes =
      data::sample_evenly_spaced(n, PairwiseDistanceProvider::kBlockRows);
  SilhouetteTerms terms(n);
  const double distances_per_point =
      search.compute_terms(probes, /*task=*/parallel::Chunk{}, terms) / double(probes.size());
  // Pruning must save at least 10% of the n / 2 distances per point of the all-pairs algorithm.
  if (distances_per_point > 0.45 * double(n)) return std::nullopt;

  terms = SilhouetteTerms(n);
  parallel::ChunkSchedule schedule(n, distances_per_point * pairwise_distances.estimate_pair_ns());
  // add_cluster_sums has a buffer for this many points.
  schedule.grain = kMaxChunkPoints;
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    search.compute_terms(/*queries=*/chunk, /*task=*/chunk, terms);
  });
  return terms;
}

}  // namespace mlx::classic::metrics
