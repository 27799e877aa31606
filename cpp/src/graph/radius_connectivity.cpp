#include "graph/radius_connectivity.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <utility>

#include "data/labels.hpp"
#include "data/sparse.hpp"
#include "data/validation.hpp"
#include "index/batch_tree_searcher.hpp"
#include "parallel/disjoint_sets.hpp"

namespace mlx::classic::graph {
namespace {

/// Sums the weights within the radius, and stops as soon as they make the query a core point. The
/// sums are in fixed point, so they do not depend on the order of the terms.
struct CorePointHandler : index::ResultHandler {
  static constexpr bool kNeedsDistances = false;
  static constexpr bool kSymmetric = true;
  /// The fixed-point value of min_weight.
  static constexpr std::uint64_t kCoreWeight = 1ULL << 62;

  /// Rounds up, so that for example ten weights of 0.1 attain a `min_weight` of 1.
  static std::uint64_t convert_to_fixed_point(double weight, double min_weight) {
    return static_cast<std::uint64_t>(
        std::ceil(std::min(weight / min_weight, 1.0) * (1 + 0x1p-50) * kCoreWeight));
  }

  void begin_query(std::size_t q) {
    weight_sums[q] = 0;
    neighbor_counts[q] = 0;
    search_radii[q] = radius;
  }
  void add_result(std::size_t q, std::size_t tree_index, double /*reduced_distance*/) {
    ++neighbor_counts[q];
    weight_sums[q] += weights[tree_index * weight_stride];
    search_radii[q] = weight_sums[q] >= kCoreWeight ? kStopRadius : radius;
  }
  void end_query(std::size_t q) {
    density_classes[query_ids[q]] = weight_sums[q] >= kCoreWeight ? DensityClass::core
                                    : neighbor_counts[q] > 1      ? DensityClass::non_core
                                                                  : DensityClass::isolated;
  }

  double radius;
  const std::uint64_t* weights;  ///< By tree index.
  std::size_t weight_stride;     ///< 0 if all weights are equal.
  DensityClass* density_classes;
  std::uint64_t weight_sums[index::kMaxBatchQueries] = {};
  std::size_t neighbor_counts[index::kMaxBatchQueries] = {};
};

/// Unites each query with its neighbors of lower tree index. Skips the nodes whose points are all
/// in the query's component already.
struct ConnectedComponentHandler : index::ResultHandler {
  static constexpr bool kNeedsDistances = false;
  static constexpr bool kSymmetric = true;

  void begin_query(std::size_t q) {
    roots[q] = components.find(tree_indices[q]);
    search_radii[q] = radius;
  }
  index::BitMask filter_queries(std::size_t node, index::BitMask queries) {
    const std::size_t begin = tree[node].begin;
    if (begin > tree_indices[n_queries - 1]) return 0;
    if (!is_node_connected[node].load(std::memory_order_relaxed)) return queries;
    const std::size_t root = components.find(begin);
    for (std::size_t q = 0; q < n_queries; ++q) queries &= ~(index::BitMask{roots[q] == root} << q);
    return queries;
  }
  bool accepts_candidate(std::size_t q, std::size_t tree_index, double /*lower_bound*/) {
    return tree_index < tree_indices[q] && components.find(tree_index) != roots[q];
  }
  void add_result(std::size_t q, std::size_t tree_index, double /*reduced_distance*/) {
    components.unite(tree_index, roots[q]);
    roots[q] = components.find(tree_index);
    has_new_union = true;
  }
  void on_node_exit(std::size_t node) {
    if (std::exchange(has_new_union, false)) {
      for (std::size_t q = 0; q < n_queries; ++q) roots[q] = components.find(roots[q]);
    }
    if (!is_node_connected[node].load(std::memory_order_relaxed) && is_single_component(tree[node]))
      is_node_connected[node].store(true, std::memory_order_relaxed);
  }

  bool is_single_component(const index::KdTree::Node& node) {
    const std::size_t root = components.find(node.begin);
    if (!node.is_leaf()) {
      return is_node_connected[node.left_child] && is_node_connected[node.left_child + 1] &&
             components.find(node.end - 1) == root;
    }
    std::size_t tree_index = node.end - 1;
    while (tree_index > node.begin && components.find(tree_index) == root) --tree_index;
    return tree_index == node.begin;
  }

  const index::KdTree& tree;
  double radius;
  parallel::DisjointSets& components;
  /// Per node: whether all its points are known to be in one component.
  std::atomic<bool>* is_node_connected;
  /// The cached root of each query. A stale one causes only redundant work.
  std::size_t roots[index::kMaxBatchQueries] = {};
  bool has_new_union = false;
};

/// Whether point `a` precedes point `b` in the lexicographic order of their rows, in which NaN is
/// last. Equal rows and precomputed distances are ordered by point ID.
bool precedes_lexicographically(const index::SearchIndex& index, std::size_t a, std::size_t b) {
  if (index.space().metric() == Metric::precomputed) return a < b;
  const MatrixView x = index.matrix();
  if (x.is_sparse()) {
    std::map<std::size_t, double> differences;
    data::for_each_stored_entry(
        x, a, [&](std::size_t column, double value) { differences[column] += value; });
    data::for_each_stored_entry(
        x, b, [&](std::size_t column, double value) { differences[column] -= value; });
    for (const auto& [column, difference] : differences) {
      if (difference != 0) return difference < 0;
    }
  } else {
    for (std::size_t j = 0; j < x.cols(); ++j) {
      const double a_value = std::fmin(x(a, j), base::kInfinity);
      const double b_value = std::fmin(x(b, j), base::kInfinity);
      if (a_value != b_value) return a_value < b_value;
    }
  }
  return a < b;
}

struct NearestWithinRadiusHandler : index::ResultHandler {
  /// Converts to -1 in the output.
  static constexpr std::size_t kNoPoint = ~std::size_t{0};

  void begin_query(std::size_t q) {
    nearest[q] = kNoPoint;
    search_radii[q] = radius;
  }
  /// Ties at distance 0 need no search, because those points are all in one cluster.
  bool accepts_ties(std::size_t q, const index::KdTree::Node& /*node*/) const {
    return nearest[q] == kNoPoint || search_radii[q] > 0;
  }
  void add_result(std::size_t q, std::size_t tree_index, double reduced_distance) {
    const std::size_t point_id = index.point_id(tree_index);
    if (nearest[q] == kNoPoint || reduced_distance < search_radii[q] ||
        precedes_lexicographically(index, point_id, nearest[q]))
      nearest[q] = point_id;
    search_radii[q] = reduced_distance;
  }
  void end_query(std::size_t q) { output[query_ids[q]] = static_cast<std::int64_t>(nearest[q]); }

  const index::SearchIndex& index;
  double radius;
  std::int64_t* output;
  std::size_t nearest[index::kMaxBatchQueries] = {};
};

}  // namespace

std::vector<DensityClass> classify_core_points(parallel::Executor& executor,
                                               const index::SearchIndex& index, double radius,
                                               const data::SampleWeights& sample_weights,
                                               double min_weight) {
  const std::size_t weight_stride = sample_weights.has_values() ? 1 : 0;
  base::Buffer<std::uint64_t> weights(sample_weights.has_values() ? index.size() : 1);
  executor.parallel_for(parallel::ChunkSchedule(weights.size(), /*iteration_ns=*/5),
                        [&](std::size_t tree_index) {
                          weights[tree_index] = CorePointHandler::convert_to_fixed_point(
                              sample_weights[index.point_id(tree_index)], min_weight);
                        });
  std::vector<DensityClass> density_classes(index.size());
  const double reduced_radius = index.space().radius_to_reduced(radius);
  index::parallel_search(
      executor, index, index.make_self_queries(),
      CorePointHandler{{}, reduced_radius, weights.data(), weight_stride, density_classes.data()});
  return density_classes;
}

std::vector<std::int64_t> find_connected_components(parallel::Executor& executor,
                                                    const index::SearchIndex& index,
                                                    double radius) {
  parallel::DisjointSets components(index.size());
  std::vector<std::atomic<bool>> is_node_connected(index.tree().n_nodes());
  const double reduced_radius = index.space().radius_to_reduced(radius);
  index::parallel_search(
      executor, index, index.make_self_queries(),
      ConnectedComponentHandler{
          {}, index.tree(), reduced_radius, components, is_node_connected.data()});

  std::vector<std::int64_t> labels(index.size());
  executor.parallel_for(
      parallel::ChunkSchedule(index.size(), /*iteration_ns=*/5), [&](std::size_t tree_index) {
        labels[index.point_id(tree_index)] = static_cast<std::int64_t>(components.find(tree_index));
      });
  data::relabel_by_first_occurrence(labels, index.size());
  return labels;
}

std::vector<std::int64_t> find_nearest_within_radius(parallel::Executor& executor,
                                                     const index::SearchIndex& index,
                                                     const distance::MetricRows& queries,
                                                     double radius) {
  std::vector<std::int64_t> nearest(queries.size());
  index::parallel_search(
      executor, index,
      index::ExternalQuerySet(executor, index, queries, data::InfinityPolicy::no_edge),
      NearestWithinRadiusHandler{
          {}, index, index.space().radius_to_reduced(radius), nearest.data()});
  return nearest;
}

}  // namespace mlx::classic::graph
