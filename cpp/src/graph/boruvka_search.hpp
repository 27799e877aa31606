// The search step of a round of Boruvka's algorithm: each component finds its *outgoing edge* of
// minimum weight, among those to a point of another component. Points are identified by tree index.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

#include "base/buffer.hpp"
#include "graph/boruvka.hpp"
#include "index/result_handler.hpp"
#include "simd/search.hpp"

namespace mlx::classic::graph {

constexpr std::size_t kNoIndex = ~std::size_t{0};

/// Atomically sets `minimum` to min(minimum, value).
template <class T>
void update_atomic_min(std::atomic<T>& minimum, T value) {
  T current = minimum.load(std::memory_order_relaxed);
  while (value < current &&
         !minimum.compare_exchange_weak(current, value, std::memory_order_relaxed)) {
  }
}

/// The current components, and bounds on the weights of their outgoing edges.
struct BoruvkaState {
  double get_upper_bound(std::size_t component) const {
    return upper_bounds[component].load(std::memory_order_relaxed);
  }
  void update_upper_bound(std::size_t component, double weight) {
    update_atomic_min(upper_bounds[component], weight);
  }
  /// Whether an edge of `weight` could be preferred to an edge of `other_weight`.
  bool can_replace(double weight, double other_weight) const {
    return tie_break == TieBreak::arbitrary ? weight < other_weight : weight <= other_weight;
  }

  TieBreak tie_break;
  /// Per point.
  const base::Buffer<double>& core_distances;
  /// Per point: the ID of its component.
  base::Buffer<std::size_t> components;
  /// Per point: the other end of its minimum outgoing edge, or kNoIndex if that is unknown. It
  /// remains valid until the two points are in one component.
  base::Buffer<std::size_t> targets;
  /// Per point: a lower bound on the weights of its outgoing edges, attained if it has a target.
  base::Buffer<double> lower_bounds;
  /// Per component: the minimum weight of the outgoing edges found so far.
  base::Buffer<std::atomic<double>> upper_bounds;
  /// Per node: the component of all its points, or kNoIndex if they are in several.
  base::Buffer<std::size_t> node_components;
  /// Per node: the minimum core distance of its points.
  base::Buffer<double> node_core_distances;
};

/// Searches for an outgoing edge of each query that improves its component's upper bound.
struct MinOutgoingEdgeHandler : index::ResultHandler {
  static constexpr bool kSymmetric = true;
  static constexpr index::CandidateOrder kCandidateOrder =
      index::CandidateOrder::nearest_in_other_component;

  void begin_query(std::size_t q) {
    query_components[q] = state.components[tree_indices[q]];
    is_single_component =
        q == 0 || (is_single_component && query_components[q] == query_components[0]);
    best_targets[q] = kNoIndex;
    set_threshold(q, state.get_upper_bound(query_components[q]));
  }
  index::BitMask filter_queries(std::size_t node, index::BitMask queries) const {
    const std::size_t component = state.node_components[node];
    if (component == kNoIndex) return queries;
    if (is_single_component) return component == query_components[0] ? 0 : queries;
    index::for_each_set_bit(queries, [&](std::size_t q) {
      queries ^= index::BitMask{query_components[q] == component} << q;
    });
    return queries;
  }
  double get_node_lower_bound(std::size_t node) const { return state.node_core_distances[node]; }
  simd::ComponentFilter get_component_filter(std::size_t first_tree_index) const {
    return {query_components, &state.components[first_tree_index],
            &state.core_distances[first_tree_index]};
  }
  bool accepts_ties(std::size_t q, const index::KdTree::Node& node) const {
    return wins_tie(q, node.begin);
  }
  bool accepts_candidate(std::size_t q, std::size_t tree_index, double /*lower_bound*/) const {
    return state.components[tree_index] != query_components[q] &&
           state.can_replace(state.core_distances[tree_index], search_radii[q]);
  }
  void add_result(std::size_t q, std::size_t tree_index, double reduced_distance) {
    const double weight = std::max({reduced_distance, state.core_distances[tree_index],
                                    state.core_distances[tree_indices[q]]});
    if (weight > search_radii[q] || (weight == search_radii[q] && !wins_tie(q, tree_index))) return;
    best_targets[q] = tree_index;
    best_weights[q] = weight;
    set_threshold(q, weight);
    state.update_upper_bound(query_components[q], weight);
    has_new_result = true;
  }
  /// Propagates improved upper bounds to the other queries of the same components.
  void on_node_exit(std::size_t /*node*/) {
    if (!std::exchange(has_new_result, false)) return;
    for (std::size_t q = 0; q < n_queries; ++q)
      set_threshold(q, state.get_upper_bound(query_components[q]));
  }
  void end_query(std::size_t q) {
    double& lower_bound = state.lower_bounds[tree_indices[q]];
    const double threshold = thresholds[q];
    if (has_target(q) && threshold >= lower_bound) state.targets[tree_indices[q]] = best_targets[q];
    // If ties were searched and none was found, the bound is the double after `threshold`. The sum
    // rounds up to that.
    const bool is_strict = state.tie_break == TieBreak::by_tree_index && !has_target(q);
    lower_bound =
        std::max(lower_bound, is_strict ? threshold + threshold * 0x1.0000001p-53 : threshold);
  }

  /// Whether query `q` has found an edge, and no better one of its component has superseded it.
  bool has_target(std::size_t q) const {
    return best_targets[q] != kNoIndex && best_weights[q] == thresholds[q];
  }
  bool wins_tie(std::size_t q, std::size_t tree_index) const {
    return state.tie_break == TieBreak::by_tree_index &&
           (!has_target(q) || tree_index < best_targets[q]);
  }
  /// Restricts query `q` to edges that can replace one of weight `threshold`. Stops the query if
  /// its lower bound excludes them.
  void set_threshold(std::size_t q, double threshold) {
    thresholds[q] = threshold;
    search_radii[q] =
        state.can_replace(state.lower_bounds[tree_indices[q]], threshold) ? threshold : kStopRadius;
  }

  BoruvkaState& state;
  std::size_t query_components[index::kMaxBatchQueries] = {};
  std::size_t best_targets[index::kMaxBatchQueries] = {};
  double best_weights[index::kMaxBatchQueries] = {};
  double thresholds[index::kMaxBatchQueries] = {};
  bool is_single_component = false;  ///< Whether all queries of the batch are in one component.
  bool has_new_result = false;       ///< Since the last call of on_node_exit.
};

}  // namespace mlx::classic::graph
