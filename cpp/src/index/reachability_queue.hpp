// The priority queue of OPTICS. The key of an unprocessed point p is
//
//     reachability(p) = min over processed points o of max(core_distance(o), distance(o, p)).
//
// Relaxing all keys after each pop would visit every distant point each time. Instead, a popped
// point relaxes only the keys within a small radius, and that radius is expanded when the minimum
// key exceeds it. All distances are reduced.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include "base/buffer.hpp"
#include "index/neighbor_search.hpp"
#include "index/reverse_search.hpp"

namespace mlx::classic::index {

class ReachabilityQueue {
 public:
  /// A popped point. The *rank* of a point is the number of points popped before it.
  struct OrderingEntry {
    std::size_t tree_index;
    double reachability;
    /// The lowest rank of a point that attains `reachability`. Unset if that is infinite.
    std::optional<std::size_t> predecessor_rank;
  };

  /// Borrows `core_distances`, which is by tree index. Points farther apart than `max_radius` are
  /// not neighbors.
  ReachabilityQueue(parallel::Executor& executor, const SearchIndex& index,
                    const base::Buffer<double>& core_distances, double max_radius);

  /// Removes the point of minimum reachability. The lowest point ID wins ties.
  OrderingEntry pop();

  // The client interface of ReverseSearch.
  double get_threshold(std::size_t tree_index) const { return reachabilities_[tree_index]; }
  void add_result(std::size_t tree_index, double reduced_distance);
  void on_node_updated(std::size_t node_id);

 private:
  /// The unprocessed point of a subtree that has the minimum reachability, which is stored in
  /// `reduced_distance`.
  struct SubtreeMinimum : Neighbor {
    std::size_t tree_index;
  };

  /// A processed point that has relaxed only the keys within `radius`.
  struct PendingRelaxation {
    double radius;
    std::size_t tree_index, rank;

    bool operator>(const PendingRelaxation& other) const { return radius > other.radius; }
  };

  /// Relaxes the keys within a multiple of `min_radius`, and enqueues the remainder.
  void expand_relaxation(PendingRelaxation relaxation, double min_radius);

  parallel::Executor& executor_;
  const SearchIndex& index_;
  const base::Buffer<double>& core_distances_;
  double max_radius_;
  std::size_t n_popped_ = 0;
  /// By tree index. Negative for a processed point.
  std::vector<double> reachabilities_;
  /// By tree index.
  std::vector<std::size_t> predecessor_ranks_;
  /// By node ID, so the first is the front of the queue.
  std::vector<SubtreeMinimum> subtree_minima_;
  std::priority_queue<PendingRelaxation, std::vector<PendingRelaxation>, std::greater<>>
      pending_relaxations_;
  PendingRelaxation current_relaxation_{};
  ReverseSearch<ReachabilityQueue> reverse_search_;
};

}  // namespace mlx::classic::index
