#include "index/reachability_queue.hpp"

#include <algorithm>
#include <cmath>

namespace mlx::classic::index {

ReachabilityQueue::ReachabilityQueue(parallel::Executor& executor, const SearchIndex& index,
                                     const base::Buffer<double>& core_distances, double max_radius)
    : executor_(executor),
      index_(index),
      core_distances_(core_distances),
      max_radius_(max_radius),
      reachabilities_(index.size(), base::kInfinity),
      predecessor_ranks_(index.size()),
      subtree_minima_(index.tree().n_nodes()),
      reverse_search_(executor, index, *this) {}

ReachabilityQueue::OrderingEntry ReachabilityQueue::pop() {
  // The minimum key is final once every pending radius covers it.
  while (!pending_relaxations_.empty() &&
         pending_relaxations_.top().radius < subtree_minima_[0].reduced_distance) {
    const PendingRelaxation relaxation = pending_relaxations_.top();
    pending_relaxations_.pop();
    const double min_key = subtree_minima_[0].reduced_distance;
    // With no finite key, the radius grows geometrically. Precomputed distances are exempt: a row
    // is scanned in full at any radius, and in a disconnected graph it would grow until overflow.
    const bool grows_geometrically =
        std::isinf(min_key) && index_.space().metric() != Metric::precomputed;
    expand_relaxation(relaxation, grows_geometrically ? relaxation.radius : min_key);
  }

  const std::size_t tree_index = subtree_minima_[0].tree_index;
  OrderingEntry entry{tree_index, subtree_minima_[0].reduced_distance, {}};
  if (std::isfinite(entry.reachability)) entry.predecessor_rank = predecessor_ranks_[tree_index];
  reachabilities_[tree_index] = ResultHandler::kStopRadius;
  reverse_search_.refresh_threshold(tree_index);
  if (std::isfinite(core_distances_[tree_index])) {
    expand_relaxation(
        {/*radius=*/0, tree_index, n_popped_},
        std::max(core_distances_[tree_index], entry.predecessor_rank ? entry.reachability : 0));
  }
  ++n_popped_;
  return entry;
}

void ReachabilityQueue::expand_relaxation(PendingRelaxation relaxation, double min_radius) {
  constexpr double kGrowthFactor = 3;
  executor_.check_cancellation();
  // Multiplication cannot grow a radius of 0. It is still tried once, as it suffices for
  // duplicates.
  const bool cannot_grow = min_radius == 0 && relaxation.rank != n_popped_;
  relaxation.radius =
      cannot_grow
          ? max_radius_
          : std::min(max_radius_, min_radius * index_.space().norm_to_reduced(kGrowthFactor));
  current_relaxation_ = relaxation;
  reverse_search_.search_from(relaxation.tree_index, core_distances_[relaxation.tree_index],
                              relaxation.radius);
  if (relaxation.radius < max_radius_) pending_relaxations_.push(relaxation);
}

void ReachabilityQueue::add_result(std::size_t tree_index, double reduced_distance) {
  const double reachability =
      std::max(reduced_distance, core_distances_[current_relaxation_.tree_index]);
  if (reachability == reachabilities_[tree_index] &&
      predecessor_ranks_[tree_index] < current_relaxation_.rank)
    return;
  reachabilities_[tree_index] = reachability;
  predecessor_ranks_[tree_index] = current_relaxation_.rank;
}

void ReachabilityQueue::on_node_updated(std::size_t node_id) {
  const KdTree::Node& node = index_.tree()[node_id];
  if (!node.is_leaf()) {
    subtree_minima_[node_id] =
        std::min(subtree_minima_[node.left_child], subtree_minima_[node.left_child + 1]);
    return;
  }
  // Point IDs ascend within a leaf, so a reverse scan with <= selects the lowest ID among ties.
  std::size_t argmin = node.end;
  double min_key = base::kInfinity;
  for (std::size_t i = node.end; i-- > node.begin;) {
    const bool is_better = reachabilities_[i] >= 0 && reachabilities_[i] <= min_key;
    argmin = is_better ? i : argmin;
    min_key = is_better ? reachabilities_[i] : min_key;
  }
  const std::size_t point_id = argmin == node.end ? index_.size() : index_.point_id(argmin);
  subtree_minima_[node_id] = {{min_key, point_id}, argmin};
}

}  // namespace mlx::classic::index
