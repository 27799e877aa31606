// The distances within and between clusters, which the Dunn index and DBCV have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/metrics/partition.hpp"
#include "distance/metric_space.hpp"
#include "distance/pairwise_distance_provider.hpp"

namespace mlx::classic::metrics {

/// The order of the points within a cluster.
enum class MemberOrder : std::uint8_t { by_sample_index, by_value };

/// The members of its cluster to which a point's distances are needed.
enum class PairCoverage : std::uint8_t { all_members, preceding_members };

/// A partition of `x`, with the distances between its points. Borrows `x`.
class ClusteredPoints {
 public:
  ClusteredPoints(parallel::Executor& executor, MatrixView x, LabelView labels,
                  const Distance& distance, MemberOrder order);

  const Partition& partition() const { return partition_; }
  const distance::PairwiseDistanceProvider& pairwise_distances() const {
    return pairwise_distances_;
  }

  /// Calls visit(point, distances, count), in parallel over the points, on blocks of the distances
  /// within the point's cluster that include at least `coverage`. `visit` may overwrite them.
  template <class Visit>
  void visit_intra_cluster_distances(parallel::Executor& executor, PairCoverage coverage,
                                     const Visit& visit) const {
    using distance::PairwiseDistanceProvider;
    parallel::PerWorker<base::Buffer<double>> scratch(executor);
    for (std::size_t c = 0; c < partition_.n_clusters(); ++c) {
      const data::IndexView members = partition_.get_members(c);
      const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances_, members);
      const parallel::ChunkSchedule schedule(
          members.size(), double(members.size()) * (1 + pairwise_distances_.estimate_pair_ns()),
          PairwiseDistanceProvider::kBlockRows);
      executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
        const std::size_t end = coverage == PairCoverage::all_members ? members.size() : chunk.end;
        pairwise_distances_.for_each_block(
            members.slice(chunk.begin, chunk.size()), targets, 0, end, scratch[chunk],
            [&](std::size_t i, std::size_t /*first_target*/, double* distances, std::size_t count) {
              visit(members[chunk.begin + i], distances, count);
            });
      });
    }
  }

  /// Returns each cluster's minimum mutual reachability distance to another cluster, given the
  /// `core_distances` of the points. Points with an infinite core distance are excluded.
  std::vector<double> compute_separations(parallel::Executor& executor,
                                          const std::vector<double>& core_distances) const;

 private:
  distance::MetricRows order_points(parallel::Executor& executor, MatrixView x, MemberOrder order);

  Partition partition_;
  const TrainingData samples_;
  const distance::MetricSpace space_;
  const distance::PairwiseDistanceProvider pairwise_distances_;
};

}  // namespace mlx::classic::metrics
