// Here a merge is a graph::Edge between one point of each cluster, whose weight is the height.
#include "algorithms/hierarchy/linkage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/hierarchy/centroid_cluster_set.hpp"
#include "algorithms/hierarchy/linkage_rules.hpp"
#include "algorithms/hierarchy/matrix_cluster_set.hpp"
#include "algorithms/hierarchy/median_cluster_set.hpp"
#include "algorithms/hierarchy/merge_scheduler.hpp"
#include "algorithms/hierarchy/single_linkage.hpp"
#include "base/checks.hpp"
#include "distance/metric_properties.hpp"
#include "graph/merges.hpp"
#include "index/neighbor_search.hpp"
#include "index/training_data.hpp"
#include "index/unique_rows.hpp"

namespace mlx::classic::hierarchy {
namespace {

using MergeList = base::Buffer<graph::Edge>;

/// Up to this many points, or more in high dimensions, computing all pairwise distances is faster
/// than searching an index.
constexpr std::size_t kMaxBruteForcePoints = 256;

/// Merges `clusters` into one, and returns all merges in dendrogram order. `representatives` holds
/// a point of each initial cluster, and `merges` the merges that created those clusters.
MergeList complete_merges(parallel::Executor& executor, std::unique_ptr<ClusterSet> clusters,
                          const std::vector<std::size_t>& representatives, Linkage linkage,
                          MergeList merges = {}) {
  const std::vector<Merge> cluster_merges = merge_all_clusters(executor, *clusters, linkage);
  clusters.reset();
  merges.reserve(merges.size() + cluster_merges.size());
  for (const auto [source, target, cost] : cluster_merges) {
    merges.push_back({representatives[source], representatives[target],
                      is_euclidean(linkage) ? std::sqrt(cost) : cost});
  }
  if (!is_reducible(linkage)) return merges;

  // Rounding error must not sort a merge before one of its children.
  std::vector<double> heights(merges.size() + 1);
  for (graph::Edge& merge : merges) {
    merge.weight = std::max({merge.weight, heights[merge.from], heights[merge.to]});
    heights[merge.to] = merge.weight;
  }
  return graph::sort_edges_by_weight(executor, std::move(merges));
}

/// The clusters are in reverse order of their points. The lower triangle of their matrix then reads
/// a condensed input, which is an upper triangle, along its rows.
InitialClusters make_singleton_clusters(const std::vector<double>& weights) {
  InitialClusters clusters;
  clusters.first_points.resize(weights.size());
  std::iota(clusters.first_points.rbegin(), clusters.first_points.rend(), 0);
  clusters.weights.assign(weights.rbegin(), weights.rend());
  return clusters;
}

/// Merges the points that are reciprocal nearest neighbors, and appends those to `merges`. Doing so
/// before the cost matrix is allocated can halve its number of rows. The clusters are in tree
/// order, so that those which merge later are close in memory.
InitialClusters merge_reciprocal_neighbors(parallel::Executor& executor,
                                           const index::SearchIndex& search_index,
                                           const std::vector<double>& weights, Linkage linkage,
                                           MergeList& merges) {
  // Each point is a singleton cluster, identified by its tree index.
  const std::vector<std::size_t> tree_indices = search_index.tree().compute_tree_indices();
  std::vector<NearestCluster> nearest(search_index.size());
  index::find_k_nearest(
      executor, search_index, search_index.make_self_queries(), /*k=*/1,
      [&](std::size_t point, const index::Neighbor* neighbor, std::size_t /*count*/) {
        nearest[tree_indices[point]] = {
            search_index.space().reduced_to_distance(neighbor->reduced_distance),
            tree_indices[neighbor->point_id]};
      });
  base::Buffer<std::size_t> singletons(search_index.size());
  std::iota(singletons.begin(), singletons.end(), 0);

  InitialClusters clusters;
  std::vector<bool> is_paired(search_index.size());
  for (const auto [source, target, cost] :
       find_reciprocal_pairs(executor, singletons, nearest.data())) {
    const std::size_t first = search_index.point_id(target), second = search_index.point_id(source);
    is_paired[source] = is_paired[target] = true;
    merges.push_back({second, first, cost});
    clusters.first_points.push_back(first);
    clusters.weights.push_back(weights[first] + weights[second]);
    clusters.second_points.push_back(second);
    clusters.second_fractions.push_back(
        compute_source_fraction(linkage, weights[second], weights[first]));
  }
  for (const std::size_t tree_index : singletons) {
    if (is_paired[tree_index]) continue;
    const std::size_t point = search_index.point_id(tree_index);
    clusters.first_points.push_back(point);
    clusters.weights.push_back(weights[point]);
  }
  return clusters;
}

/// Returns the merges of any linkage except single, computed on a cost matrix with a row per point.
MergeList compute_merges_from_all_pairs(
    parallel::Executor& executor, const distance::PairwiseDistanceProvider& pairwise_distances,
    const std::vector<double>& weights, Linkage linkage) {
  const InitialClusters singletons = make_singleton_clusters(weights);
  return complete_merges(
      executor,
      linkage == Linkage::median_pairwise
          ? make_median_cluster_set(executor, pairwise_distances, singletons)
          : make_matrix_cluster_set(executor, pairwise_distances, singletons, linkage),
      singletons.first_points, linkage);
}

/// Returns the merges of any linkage except single. Their points are indices into `unique.rows`.
MergeList merge_unique_samples(parallel::Executor& executor, const TrainingData& samples,
                               const index::UniqueRows& unique, Linkage linkage) {
  if (unique.rows.size() == 1) return {};
  const distance::MetricSpace space(executor, samples.distance, samples.rows);
  const distance::MetricRows points(samples.rows, space, unique.rows);
  // An index prunes less in high dimensions, so the limit is 64 points per dimension, from 256 to
  // 2,048.
  const std::size_t max_brute_force_points =
      std::clamp(64 * points.n_dims(), kMaxBruteForcePoints, 8 * kMaxBruteForcePoints);
  if (linkage == Linkage::median_pairwise || space.metric() == Metric::precomputed ||
      points.size() <= max_brute_force_points)
    return compute_merges_from_all_pairs(executor, {executor, points}, unique.weights, linkage);

  if (is_euclidean(linkage)) {
    std::vector<std::size_t> representatives(points.size());
    std::iota(representatives.begin(), representatives.end(), 0);
    return complete_merges(executor,
                           make_centroid_cluster_set(executor, points, unique.weights, linkage),
                           representatives, linkage);
  }

  // If even the smallest possible matrix cannot fit, fail before a long neighbor search.
  CondensedMatrix::check_fits_in_memory(points.size() / 2);
  MergeList merges;
  const InitialClusters clusters = merge_reciprocal_neighbors(
      executor, *index::build_subset_index(executor, samples, unique.rows), unique.weights, linkage,
      merges);
  return complete_merges(executor,
                         make_matrix_cluster_set(executor, {executor, points}, clusters, linkage),
                         clusters.first_points, linkage, std::move(merges));
}

/// Single linkage of some `rows` of the samples. The points of the merges are indices into `rows`.
MergeList compute_spanning_tree_merges(parallel::Executor& executor, const TrainingData& samples,
                                       const std::vector<std::size_t>& rows) {
  // PairwiseDistanceProvider throws on an undefined distance, which single linkage can tolerate.
  if (rows.size() > kMaxBruteForcePoints ||
      distance::has_undefined_distances(samples.distance.metric))
    return compute_single_linkage(executor, *index::build_subset_index(executor, samples, rows));
  const distance::MetricSpace space(executor, samples.distance, samples.rows);
  distance::PairwiseDistanceProvider pairwise_distances(executor, {samples.rows, space, rows});
  pairwise_distances.cache_if_faster(executor);
  return compute_single_linkage(executor, pairwise_distances);
}

/// Merges each sample of weight 0 with the nearest of the `positive_rows`, at height 0.
MergeList merge_zero_weight_samples(parallel::Executor& executor, const TrainingData& samples,
                                    const data::SampleWeights& weights,
                                    const std::vector<std::size_t>& positive_rows) {
  std::vector<std::size_t> zero_rows;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] == 0) zero_rows.push_back(row);
  }
  MergeList merges(zero_rows.size());
  if (zero_rows.empty()) return merges;
  const auto search_index = index::build_subset_index(executor, samples, positive_rows);
  index::find_k_nearest(
      executor, *search_index,
      index::ExternalQuerySet(executor, *search_index,
                              {samples.rows, search_index->space(), zero_rows}),
      /*k=*/1, [&](std::size_t i, const index::Neighbor* nearest, std::size_t /*count*/) {
        merges[i] = {zero_rows[i], positive_rows[nearest->point_id], /*weight=*/0};
      });
  return merges;
}

}  // namespace

void check_linkage_metric(Linkage linkage, const Distance& distance) {
  base::check_argument(
      !is_euclidean(linkage) || distance.metric == Metric::euclidean ||
          (distance.metric == Metric::minkowski && distance.p == 2),
      "ward, centroid and median linkage can only work with euclidean distances, got metric='",
      to_string(distance.metric), "'; use another linkage, such as 'average'");
}

Dendrogram compute_dendrogram(parallel::Executor& executor, const TrainingData& samples,
                              const data::SampleWeights& weights, Linkage linkage) {
  const std::vector<std::size_t> positive_rows = weights.find_positive_rows();
  if (linkage == Linkage::single && positive_rows.size() == weights.size()) {
    return graph::build_dendrogram(executor,
                                   compute_spanning_tree_merges(executor, samples, positive_rows));
  }

  MergeList merges = merge_zero_weight_samples(executor, samples, weights, positive_rows);
  merges.reserve(weights.size());
  const auto append_merges = [&](const MergeList& subset_merges,
                                 const std::vector<std::size_t>& rows, double height_scale) {
    for (const auto [from, to, height] : subset_merges)
      merges.push_back({rows[from], rows[to], height * height_scale});
  };
  if (linkage == Linkage::single) {
    append_merges(compute_spanning_tree_merges(executor, samples, positive_rows), positive_rows,
                  /*height_scale=*/1);
  } else {
    const index::UniqueRows unique(executor, samples, weights);
    for (const auto [row, first_occurrence] : unique.duplicates)
      merges.push_back({row, first_occurrence, /*weight=*/0});
    // unique.weights are multiplied by weights.scale(), and Ward heights by its square root.
    append_merges(merge_unique_samples(executor, samples, unique, linkage), unique.rows,
                  linkage == Linkage::ward ? 1 / std::sqrt(weights.scale()) : 1);
  }
  return graph::build_dendrogram(executor, merges);
}

Dendrogram compute_dendrogram(parallel::Executor& executor,
                              const distance::PairwiseDistanceProvider& pairwise_distances,
                              Linkage linkage) {
  if (linkage == Linkage::single)
    return graph::build_dendrogram(executor, compute_single_linkage(executor, pairwise_distances));
  return graph::build_dendrogram(
      executor,
      compute_merges_from_all_pairs(executor, pairwise_distances,
                                    std::vector<double>(pairwise_distances.size(), 1), linkage));
}

}  // namespace mlx::classic::hierarchy
