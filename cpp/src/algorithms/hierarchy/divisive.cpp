#include "mlx/classic/divisive.hpp"

#include <algorithm>
#include <tuple>

#include "algorithms/hierarchy/cut.hpp"
#include "algorithms/hierarchy/diana_cluster.hpp"
#include "data/sample_weights.hpp"
#include "data/shape_checks.hpp"
#include "graph/merges.hpp"
#include "index/training_data.hpp"

namespace mlx::classic {
namespace {

using hierarchy::DianaCluster;

/// A split of a cluster. In ascending order, the splits are the merges of the dendrogram.
struct Split {
  double height;
  /// The size of the cluster, or 0 for a placeholder within a cluster that was not split.
  std::size_t size;
  /// The lowest point index of each child.
  std::size_t from, to;

  bool operator<(const Split& other) const {
    return std::tie(height, size, from, to) <
           std::tie(other.height, other.size, other.from, other.to);
  }
};

bool has_lower_priority(const DianaCluster& a, const DianaCluster& b) {
  return Split{a.diameter(), a.size(), a.min_point(), /*to=*/0} <
         Split{b.diameter(), b.size(), b.min_point(), /*to=*/0};
}

/// Splits the cluster of largest diameter in the max-heap `clusters`, for as long as that diameter
/// is positive and should_split(that cluster) holds.
template <class ShouldSplit>
void split_clusters(parallel::Executor& executor,
                    const distance::PairwiseDistanceProvider& pairwise_distances,
                    std::vector<DianaCluster>& clusters, std::vector<Split>& splits,
                    const ShouldSplit& should_split) {
  while (clusters.front().diameter() > 0 && should_split(clusters.front())) {
    std::pop_heap(clusters.begin(), clusters.end(), has_lower_priority);
    const DianaCluster parent = std::move(clusters.back());
    clusters.pop_back();
    auto [splinter_group, remainder] = parent.split(executor, pairwise_distances);
    splits.push_back({parent.diameter(), parent.size(), parent.min_point(),
                      std::max(splinter_group.min_point(), remainder.min_point())});
    for (DianaCluster* child : {&splinter_group, &remainder}) {
      clusters.push_back(std::move(*child));
      std::push_heap(clusters.begin(), clusters.end(), has_lower_priority);
    }
  }
}

/// Connects the points of each of the unsplit `clusters`, at the height of its diameter.
void append_placeholder_splits(const std::vector<DianaCluster>& clusters,
                               std::vector<Split>& splits) {
  for (const DianaCluster& cluster : clusters) {
    for (const std::size_t point : cluster.get_points()) {
      if (point != cluster.min_point())
        splits.push_back({cluster.diameter(), /*size=*/0, cluster.min_point(), point});
    }
  }
}

/// Splits until every diameter is 0. Large clusters are split one at a time by all threads. The
/// subtree of each remaining cluster is then one task.
void split_all_clusters(parallel::Executor& executor,
                        const distance::PairwiseDistanceProvider& pairwise_distances,
                        std::vector<DianaCluster> clusters, std::vector<Split>& splits) {
  // At least 4 tasks per thread, to balance the load.
  const std::size_t max_task_size = pairwise_distances.size() / (4 * executor.n_threads());
  split_clusters(executor, pairwise_distances, clusters, splits, [&](const DianaCluster& /*next*/) {
    return std::any_of(clusters.begin(), clusters.end(), [&](const DianaCluster& cluster) {
      return cluster.size() > max_task_size && cluster.diameter() > 0;
    });
  });

  parallel::PerWorker<std::vector<Split>> worker_splits(executor);
  const parallel::ChunkSchedule schedule(clusters.size(),
                                         /*iteration_ns=*/1e3 * double(max_task_size),
                                         /*max_grain=*/1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const Execution nested_execution = executor.make_nested_execution(task);
    parallel::Executor nested_executor(nested_execution);
    std::vector<DianaCluster> subclusters{std::move(clusters[task.index])};
    split_clusters(nested_executor, pairwise_distances, subclusters, worker_splits[task],
                   [](const DianaCluster& /*next*/) { return true; });
    append_placeholder_splits(subclusters, worker_splits[task]);
  });
  worker_splits.for_each([&](const std::vector<Split>& new_splits) {
    splits.insert(splits.end(), new_splits.begin(), new_splits.end());
  });
}

Dendrogram run_diana(parallel::Executor& executor,
                     const distance::PairwiseDistanceProvider& pairwise_distances,
                     const DivisiveOptions& options) {
  std::vector<DianaCluster> clusters{DianaCluster(executor, pairwise_distances)};
  std::vector<Split> splits;
  std::size_t n_unresolved = 0;
  if (options.compute_full_tree) {
    split_all_clusters(executor, pairwise_distances, std::move(clusters), splits);
  } else {
    split_clusters(executor, pairwise_distances, clusters, splits, [&](const DianaCluster& next) {
      return static_cast<std::int64_t>(clusters.size()) < options.n_clusters.value_or(INT64_MAX) &&
             next.diameter() >= options.distance_threshold.value_or(0);
    });
    if (clusters.front().diameter() > 0) n_unresolved = pairwise_distances.size() - clusters.size();
    append_placeholder_splits(clusters, splits);
  }

  std::sort(splits.begin(), splits.end());
  base::Buffer<graph::Edge> merges;
  for (const Split& split : splits) merges.push_back({split.from, split.to, split.height});
  Dendrogram dendrogram = graph::build_dendrogram(executor, merges);
  dendrogram.n_unresolved = static_cast<std::int64_t>(n_unresolved);
  return dendrogram;
}

}  // namespace

DivisiveModel fit_divisive(const MatrixView& x, const DivisiveOptions& options,
                           const Execution& execution) {
  data::check_dense_nonempty(x);
  hierarchy::check_cut_options(options, x.rows());
  parallel::Executor executor(execution);
  const TrainingData samples = index::borrow_training_data(executor, x, options.distance);
  const distance::MetricSpace space(executor, samples.distance, x);
  distance::PairwiseDistanceProvider pairwise_distances(executor, distance::MetricRows(x, space));
  pairwise_distances.cache_if_faster(executor);

  DivisiveModel model;
  model.dendrogram = run_diana(executor, pairwise_distances, options);
  model.labels = hierarchy::cut_dendrogram(model.dendrogram, options, x.rows());
  model.training = index::copy_training_subset(
      executor, samples, data::SampleWeights(/*values=*/{}, x.rows()).find_positive_rows());
  index::release_precomputed_matrix(model.training);
  return model;
}

}  // namespace mlx::classic
