#include "algorithms/hierarchy/centroid_cluster_set.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>

#include "algorithms/hierarchy/linkage_rules.hpp"
#include "data/subsample.hpp"
#include "index/batch_tree_searcher.hpp"
#include "parallel/compact.hpp"
#include "parallel/radix_sort.hpp"

namespace mlx::classic::hierarchy {
namespace {

/// Subtracts an estimated median from each column in which every such difference is exact, so that
/// a large offset does not reduce the precision of the means.
void subtract_exact_offsets(parallel::Executor& executor, data::DenseMatrix& points) {
  const std::size_t d = points.cols();
  const parallel::ChunkSchedule schedule(points.rows(), /*iteration_ns=*/2 + 0.5 * double(d));
  std::vector<double> origin = data::estimate_column_medians(points.view());
  // Each worker sets an offset to 0 when it finds an inexact difference.
  parallel::PerWorker<std::vector<double>> worker_offsets(executor, origin);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    double* offsets = worker_offsets[chunk].data();
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      for (std::size_t j = 0; j < d; ++j) {
        const double value = points[i][j], difference = value - offsets[j];
        const bool is_exact = difference + offsets[j] == value && value - difference == offsets[j];
        offsets[j] = is_exact ? offsets[j] : 0;
      }
    }
  });
  worker_offsets.for_each([&](const std::vector<double>& offsets) {
    for (std::size_t j = 0; j < d; ++j) origin[j] = offsets[j] == 0 ? 0 : origin[j];
  });
  executor.parallel_for(schedule, [&](std::size_t i) {
    std::transform(points[i], points[i] + d, origin.begin(), points[i], std::minus());
  });
}

/// Bounds the merge cost of a cluster, or of all clusters in a tree node, by the distance to its
/// indexed center.
struct CostBound {
  /// See compute_cost_divisor. 0 if the cluster is inactive.
  double divisor = 0;
  /// An upper bound on the distance that the center has moved since it was indexed.
  double drift = 0;

  static CostBound combine(CostBound a, CostBound b) {
    return {std::max(a.divisor, b.divisor), std::max(a.drift, b.drift)};
  }

  /// The squared distance from a query to the indexed center beyond which their merge cost exceeds
  /// `max_cost`.
  double compute_search_radius(double max_cost, double query_divisor) const {
    double squared_radius = max_cost * (divisor + query_divisor);
    // Expands (radius + drift)^2. The final factor covers the rounding error.
    if (drift > 0) squared_radius += drift * (2 * std::sqrt(squared_radius) + drift);
    return squared_radius * (1 + 0x1p-30);
  }
};

/// A search index of a copy of the centers that were active when it was built.
struct CenterSnapshot {
  CenterSnapshot(parallel::Executor& executor, Matrix centers)
      : search_index(executor, std::move(centers), /*distance=*/{}, /*precomputed_columns=*/{}) {}

  index::SearchIndex search_index;
  /// By tree index.
  base::Buffer<std::size_t> clusters;
  base::Buffer<CostBound> bounds;
  /// By tree node.
  base::Buffer<CostBound> node_bounds;
};

/// Finds the cluster with the lowest merge cost for each query. A query's ID is its cluster.
struct NearestClusterHandler : index::ResultHandler {
  /// The start node must hold the query and at least one other cluster.
  std::size_t min_start_node_size() const { return 2; }

  void begin_query(std::size_t q) {
    best[q] = {};
    query_divisors[q] = snapshot.bounds[tree_indices[q]].divisor;
  }

  simd::BitMask filter_queries(std::size_t node, simd::BitMask queries) {
    node_bound = snapshot.node_bounds[node];
    if (node_bound.divisor == 0) return 0;
    index::for_each_set_bit(queries, [&](std::size_t q) {
      search_radii[q] = node_bound.compute_search_radius(best[q].cost, query_divisors[q]);
    });
    return queries;
  }

  bool accepts_candidate(std::size_t q, std::size_t tree_index, double squared_distance) const {
    const CostBound bound = snapshot.bounds[tree_index];
    return bound.divisor > 0 && tree_index != tree_indices[q] &&
           squared_distance <= bound.compute_search_radius(best[q].cost, query_divisors[q]);
  }

  void add_result(std::size_t q, std::size_t tree_index, double squared_distance) {
    const CostBound bound = snapshot.bounds[tree_index];
    const std::size_t cluster = snapshot.clusters[tree_index];
    if (bound.drift > 0) {
      squared_distance = snapshot.search_index.space().compute_reduced_distance(
          centers[query_ids[q]], centers[cluster]);
    }
    const NearestCluster candidate{squared_distance / (query_divisors[q] + bound.divisor), cluster};
    if (!candidate.is_nearer_than(best[q], query_ids[q])) return;
    best[q] = candidate;
    search_radii[q] = node_bound.compute_search_radius(candidate.cost, query_divisors[q]);
  }

  void end_query(std::size_t q) { nearest[query_ids[q]] = best[q]; }

  const CenterSnapshot& snapshot;
  /// The current centers, by cluster.
  const data::DenseMatrix& centers;
  /// The output, by cluster.
  NearestCluster* nearest;
  /// The bound of the node that the search entered last.
  CostBound node_bound{};
  NearestCluster best[index::kMaxBatchQueries] = {};
  double query_divisors[index::kMaxBatchQueries] = {};
};

class CentroidClusterSet : public ClusterSet {
 public:
  CentroidClusterSet(parallel::Executor& executor, const distance::MetricRows& points,
                     std::vector<double> weights, Linkage linkage)
      : ClusterSet(std::move(weights)),
        executor_(executor),
        linkage_(linkage),
        centers_(points.to_dense(executor)),
        tree_indices_(points.size()),
        indexed_clusters_(points.size()) {
    subtract_exact_offsets(executor, centers_);
    std::iota(indexed_clusters_.begin(), indexed_clusters_.end(), 0);
    rebuild_snapshot();
  }

  void find_nearest(Span<std::size_t> queries, NearestCluster* nearest) override {
    // Drift slows each search slightly, so a rebuild is worthwhile only before many searches: more
    // than 1 per 32 indexed clusters.
    if (!pending_merges_.empty() && queries.size() > indexed_clusters_.size() / 32)
      rebuild_snapshot();
    for (const Merge& merge : pending_merges_) {
      update_bounds(merge.source);
      update_bounds(merge.target);
    }
    pending_merges_.clear();

    const index::SearchIndex& search_index = snapshot_->search_index;
    const distance::MetricRows centers(centers_.view(), search_index.space());
    const NearestClusterHandler handler{{}, *snapshot_, centers_, nearest};
    if (queries.size() == 1) {
      if (!single_query_searcher_) single_query_searcher_.emplace(executor_, search_index, handler);
      single_query_searcher_->handler.nearest = nearest;
      return single_query_searcher_->search_batch(
          {centers, {&tree_indices_[queries[0]], 1}, queries.data()},
          {/*index=*/0, /*begin=*/0, /*end=*/1, /*worker_index=*/0});
    }

    // Sort the queries by tree index, so that each batch holds nearby centers.
    base::Buffer<std::size_t> query_tree_indices(queries.size()), query_clusters(queries.size());
    const parallel::ChunkSchedule schedule(queries.size(), /*iteration_ns=*/2,
                                           /*max_grain=*/1 << 12);
    executor_.parallel_for(
        schedule, [&](std::size_t i) { query_tree_indices[i] = tree_indices_[queries[i]]; });
    parallel::radix_sort(executor_, query_tree_indices, search_index.size(),
                         [](std::size_t tree_index) { return tree_index; });
    executor_.parallel_for(schedule, [&](std::size_t i) {
      query_clusters[i] = snapshot_->clusters[query_tree_indices[i]];
    });
    index::parallel_search(
        executor_, search_index,
        {centers, {query_tree_indices.data(), queries.size()}, query_clusters.data()}, handler);
  }

 private:
  void update_costs(Span<Merge> merges) override {
    const parallel::ChunkSchedule schedule(merges.size(),
                                           /*iteration_ns=*/10 + double(centers_.cols()));
    executor_.parallel_for(schedule, [&](std::size_t i) {
      const std::size_t source = merges[i].source, target = merges[i].target;
      const double fraction =
          compute_source_fraction(linkage_, get_weight(source), get_weight(target));
      for (std::size_t j = 0; j < centers_.cols(); ++j)
        centers_[target][j] += fraction * (centers_[source][j] - centers_[target][j]);
    });
    pending_merges_.insert(pending_merges_.end(), merges.begin(), merges.end());
  }

  double get_divisor(std::size_t cluster) const {
    return is_active(cluster) ? compute_cost_divisor(linkage_, get_weight(cluster)) : 0;
  }

  /// Updates the bounds of a merged cluster, and of the nodes on the path to its leaf.
  void update_bounds(std::size_t cluster) {
    const index::SearchIndex& search_index = snapshot_->search_index;
    const index::KdTree& tree = search_index.tree();
    const std::size_t tree_index = tree_indices_[cluster];
    CostBound& bound = snapshot_->bounds[tree_index];
    bound.divisor = get_divisor(cluster);
    if (!is_active(cluster)) return;
    const double squared_drift = search_index.space().compute_reduced_distance(
        centers_[cluster], search_index.matrix().row<double>(search_index.point_id(tree_index)));
    // The constant covers a drift whose square underflows.
    bound.drift = std::sqrt(squared_drift) + 1e-150;
    for (std::size_t node = 0;;) {
      snapshot_->node_bounds[node] = CostBound::combine(snapshot_->node_bounds[node], bound);
      if (tree[node].is_leaf()) break;
      const std::size_t left_child = tree[node].left_child;
      node = left_child + (tree[left_child].contains(tree_index) ? 0 : 1);
    }
  }

  void rebuild_snapshot() {
    single_query_searcher_.reset();
    snapshot_.reset();
    pending_merges_.clear();
    indexed_clusters_ = parallel::parallel_filter(
        executor_, indexed_clusters_, [&](std::size_t cluster) { return is_active(cluster); });
    snapshot_ = std::make_unique<CenterSnapshot>(
        executor_, data::copy_rows(executor_, centers_.view(), indexed_clusters_));

    CenterSnapshot& snapshot = *snapshot_;
    const std::size_t n_indexed = indexed_clusters_.size();
    snapshot.clusters.resize(n_indexed);
    snapshot.bounds.resize(n_indexed);
    executor_.parallel_for(
        parallel::ChunkSchedule(n_indexed, /*iteration_ns=*/10), [&](std::size_t tree_index) {
          const std::size_t cluster = indexed_clusters_[snapshot.search_index.point_id(tree_index)];
          tree_indices_[cluster] = tree_index;
          snapshot.clusters[tree_index] = cluster;
          snapshot.bounds[tree_index] = {get_divisor(cluster), /*drift=*/0};
        });
    snapshot.search_index.tree().reduce_bottom_up(
        executor_, snapshot.node_bounds,
        [&](const index::KdTree::Node& leaf) {
          const CostBound* bounds = snapshot.bounds.data();
          return std::accumulate(bounds + leaf.begin, bounds + leaf.end, CostBound{},
                                 CostBound::combine);
        },
        CostBound::combine);
  }

  parallel::Executor& executor_;
  Linkage linkage_;
  /// By cluster.
  data::DenseMatrix centers_;
  base::Buffer<std::size_t> tree_indices_;
  /// The clusters in the snapshot, ascending.
  base::Buffer<std::size_t> indexed_clusters_;
  /// The merges that the snapshot's bounds do not reflect yet.
  std::vector<Merge> pending_merges_;
  std::unique_ptr<CenterSnapshot> snapshot_;
  /// Reused by consecutive searches of one query each.
  std::optional<index::BatchTreeSearcher<NearestClusterHandler>> single_query_searcher_;
};

}  // namespace

std::unique_ptr<ClusterSet> make_centroid_cluster_set(parallel::Executor& executor,
                                                      const distance::MetricRows& points,
                                                      std::vector<double> weights,
                                                      Linkage linkage) {
  return std::make_unique<CentroidClusterSet>(executor, points, std::move(weights), linkage);
}

}  // namespace mlx::classic::hierarchy
