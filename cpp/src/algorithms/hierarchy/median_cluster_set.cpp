#include "algorithms/hierarchy/median_cluster_set.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "stats/weighted_median.hpp"

namespace mlx::classic::hierarchy {
namespace {

/// Evaluates the medians lazily. A merged cluster's median lies between those of its two children,
/// so the matrix stores their minimum as a lower bound, marked by a set sign bit. The median is
/// computed only when that bound does not exceed a query's best cost.
class MedianClusterSet : public ClusterSet {
 public:
  MedianClusterSet(parallel::Executor& executor,
                   const distance::PairwiseDistanceProvider& pairwise_distances,
                   const InitialClusters& initial_clusters)
      : ClusterSet(initial_clusters.weights),
        executor_(executor),
        pairwise_distances_(pairwise_distances),
        // The last merge may need the median of n^2 / 4 distances, and as much scratch space.
        costs_(size(), double(size()) * double(size()) / 2 * sizeof(stats::WeightedValue)),
        active_(size()),
        point_weights_(pairwise_distances.size()) {
    std::iota(active_.begin(), active_.end(), 0);
    fill_cluster_distances(executor, pairwise_distances, initial_clusters, DistanceReduction::mean,
                           costs_);
    for (const std::size_t cluster : active_) {
      const std::size_t point = initial_clusters.first_points[cluster];
      members_.push_back({point});
      point_weights_[point] = initial_clusters.weights[cluster];
    }
  }

  void find_nearest(Span<std::size_t> queries, NearestCluster* nearest) override {
    // A min-heap of (lower bound, cluster).
    std::vector<std::pair<double, std::size_t>> heap;
    for (const std::size_t query : queries) {
      NearestCluster best;
      const auto add_candidate = [&](std::size_t cluster) {
        const NearestCluster candidate{costs_(query, cluster), cluster};
        if (candidate.is_nearer_than(best, query)) best = candidate;
      };
      heap.clear();
      for (const std::size_t cluster : active_) {
        if (cluster == query) continue;
        const double entry = costs_(query, cluster);
        if (std::abs(entry) > best.cost) continue;
        if (std::signbit(entry)) {
          heap.emplace_back(-entry, cluster);
        } else {
          add_candidate(cluster);
        }
      }
      std::make_heap(heap.begin(), heap.end(), std::greater());
      while (!heap.empty() && heap.front().first <= best.cost) {
        const std::size_t cluster = heap.front().second;
        std::pop_heap(heap.begin(), heap.end(), std::greater());
        heap.pop_back();
        costs_(query, cluster) = compute_median_distance(query, cluster);
        add_candidate(cluster);
      }
      nearest[query] = best;
      executor_.check_cancellation();
    }
  }

 private:
  void update_costs(Span<Merge> merges) override {
    for (const auto [source, target, cost] : merges) {
      active_.erase(std::lower_bound(active_.begin(), active_.end(), source));
      for (const std::size_t cluster : active_) {
        if (cluster == target) continue;
        costs_(target, cluster) =
            -std::min(std::abs(costs_(target, cluster)), std::abs(costs_(source, cluster)));
      }
      members_[target].insert(members_[target].end(), members_[source].begin(),
                              members_[source].end());
      members_[source] = std::vector<std::size_t>();
      executor_.check_cancellation();
    }
  }

  double compute_median_distance(std::size_t a, std::size_t b) {
    if (members_[a].size() < members_[b].size()) std::swap(a, b);
    const std::vector<std::size_t>& rows = members_[a];
    const std::vector<std::size_t>& columns = members_[b];
    const std::size_t n_pairs = rows.size() * columns.size();
    // Free the buffer before it grows, so that two allocations never coexist.
    if (weighted_distances_.size() < 2 * n_pairs) {
      weighted_distances_ = base::Buffer<stats::WeightedValue>();
      weighted_distances_.resize(2 * n_pairs);
    }

    const distance::PairwiseDistanceProvider::PackedTargets targets(pairwise_distances_, columns);
    const parallel::ChunkSchedule schedule(
        rows.size(), double(columns.size()) * (1 + pairwise_distances_.estimate_pair_ns()));
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      pairwise_distances_.for_each_block(
          {&rows[chunk.begin], chunk.size()}, targets, /*begin=*/0, columns.size(), scratch_[chunk],
          [&](std::size_t i, std::size_t first_column, const double* distances, std::size_t count) {
            const std::size_t row = chunk.begin + i;
            const double row_fraction = point_weights_[rows[row]] / get_weight(a);
            stats::WeightedValue* out = &weighted_distances_[row * columns.size() + first_column];
            // Adding 0 clears the sign bit of a precomputed -0, which would mark a lower bound.
            for (std::size_t j = 0; j < count; ++j)
              out[j] = {distances[j] + 0.0,
                        row_fraction * point_weights_[columns[first_column + j]]};
          });
    });
    stats::WeightedValue* values = weighted_distances_.data();
    return stats::compute_weighted_median(values, values + n_pairs, n_pairs, get_weight(b));
  }

  parallel::Executor& executor_;
  const distance::PairwiseDistanceProvider& pairwise_distances_;
  /// Medians, or negated lower bounds on them.
  CondensedMatrix costs_;
  /// The active clusters, ascending.
  std::vector<std::size_t> active_;
  std::vector<double> point_weights_;
  /// The points of each cluster.
  std::vector<std::vector<std::size_t>> members_;
  /// The input of compute_weighted_median, followed by its scratch space.
  base::Buffer<stats::WeightedValue> weighted_distances_;
  parallel::PerWorker<base::Buffer<double>> scratch_{executor_};
};

}  // namespace

std::unique_ptr<ClusterSet> make_median_cluster_set(
    parallel::Executor& executor, const distance::PairwiseDistanceProvider& pairwise_distances,
    const InitialClusters& initial_clusters) {
  return std::make_unique<MedianClusterSet>(executor, pairwise_distances, initial_clusters);
}

}  // namespace mlx::classic::hierarchy
