// The protocol between BatchTreeSearcher and the consumers of its results. The searcher finds the
// points within each query's search radius. A handler sets those radii and collects the points.
#pragma once

#include <cstddef>
#include <cstdint>

#include "index/kd_tree.hpp"
#include "simd/search.hpp"
#include "simd/types.hpp"

namespace mlx::classic::index {

/// A set of the queries of a batch, or of the points of a leaf, with one bit for each.
using simd::BitMask;
constexpr std::size_t kMaxBatchQueries = simd::kMaskBits;

/// Calls visit(i) for each set bit i of `mask`, in ascending order.
template <class Visit>
void for_each_set_bit(BitMask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<std::size_t>(__builtin_ctzll(mask)));
}

/// Selects which candidates of a float64 leaf are passed to the handler, and in what order. It is
/// only an optimization: a handler must also be correct with `unordered`.
enum class CandidateOrder : std::uint8_t {
  unordered,
  /// Approximately sorted while the radius is infinite, which saves most top-k insertions.
  nearest_first,
  /// Only the nearest point that passes ResultHandler::get_component_filter.
  nearest_in_other_component,
};

/// The base of all handlers: the current batch of queries, and the default hooks.
///
/// Dispatch is static. The searcher takes the derived type as a template argument, and a derived
/// member overrides a default by hiding it. A misspelled override therefore compiles, and the
/// default runs instead. Each thread copies the handler once and reuses it for all its batches.
///
/// The order of calls for one batch:
///
///     min_start_node_size()
///     begin_query(q) for each query
///     for each node, depth first; the queries' start nodes, then the remainder of the tree:
///       filter_queries(node, queries)
///       get_node_lower_bound(node), accepts_ties(q, node)    if the bounding box is tested
///       accepts_candidate(q, ...), add_result(q, ...)        in a leaf
///       on_node_exit(node)                                   unless the node was pruned
///     end_query(q) for each query
///
/// `q` is a query's index in the batch, below n_queries. `tree_index` is a point's position in the
/// KdTree; SearchIndex::point_id converts it to a row. All distances and radii are *reduced*:
/// monotonic in the distance but cheaper, such as the squared Euclidean (see MetricSpace).
struct ResultHandler {
  /// If false, add_result may receive an upper bound instead of the exact distance.
  static constexpr bool kNeedsDistances = true;
  /// If true, the precomputed distance of i and j is max(D[i][j], D[j][i]), and D[i][i] is 0. The
  /// queries must then be indexed points, and a sparse D must come from distance::symmetrize_graph.
  static constexpr bool kSymmetric = false;
  static constexpr CandidateOrder kCandidateOrder = CandidateOrder::unordered;
  /// A search radius that ends the search of a query.
  static constexpr double kStopRadius = -1;

  // Required hooks.

  /// Resets the state of query `q`. search_radii[q] must be set here or in filter_queries.
  void begin_query(std::size_t q) = delete;
  /// Receives a point within search_radii[q], at most once per query.
  void add_result(std::size_t q, std::size_t tree_index, double reduced_distance) = delete;
  /// Required only with CandidateOrder::nearest_in_other_component: the filter for the leaf that
  /// begins at `first_tree_index`. Where the searcher applies it, it replaces accepts_candidate.
  simd::ComponentFilter get_component_filter(std::size_t first_tree_index) const = delete;

  // Optional hooks.

  /// A query starts in the smallest enclosing node that has at least this many points.
  std::size_t min_start_node_size() const { return 1; }
  /// Returns the subset of `queries` that may enter `node`. Precedes the bounding box test.
  BitMask filter_queries(std::size_t /*node*/, BitMask queries) { return queries; }
  /// The distance from a query to the bounding box of `node` is raised to at least this value.
  double get_node_lower_bound(std::size_t /*node*/) const { return 0; }
  /// Whether query `q` enters a node at exactly its search radius, which can hold only ties.
  bool accepts_ties(std::size_t /*q*/, const KdTree::Node& /*node*/) const { return true; }
  /// Whether a point at a distance of at least `lower_bound` could be a result. May be called
  /// before the exact distance is computed, and more than once per point.
  bool accepts_candidate(std::size_t /*q*/, std::size_t /*tree_index*/, double /*lower_bound*/) {
    return true;
  }
  /// Called after the subtree of `node` was searched, so children precede their parents.
  void on_node_exit(std::size_t /*node*/) {}
  /// Called when all results of query `q` have been added.
  void end_query(std::size_t /*q*/) {}

  // Set by the searcher before begin_query.

  std::size_t n_queries = 0;
  /// QuerySet::tree_indices of each query, ascending.
  std::size_t tree_indices[kMaxBatchQueries] = {};
  /// The row of each query in QuerySet::rows.
  std::size_t query_ids[kMaxBatchQueries] = {};

  /// Inclusive. Set by the handler, which may change them in any hook.
  alignas(64) double search_radii[kMaxBatchQueries] = {};
};

}  // namespace mlx::classic::index
