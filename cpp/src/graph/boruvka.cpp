#include "graph/boruvka.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>
#include <vector>

#include "graph/boruvka_search.hpp"
#include "index/batch_tree_searcher.hpp"
#include "parallel/compact.hpp"
#include "parallel/disjoint_sets.hpp"

namespace mlx::classic::graph {
namespace {

/// In each round, components find their minimum outgoing edges and are merged along them. Points
/// are identified by tree index.
class BoruvkaSolver {
 public:
  BoruvkaSolver(parallel::Executor& executor, const index::SearchIndex& index,
                const base::Buffer<double>& core_distances, TieBreak tie_break)
      : executor_(executor),
        index_(index),
        tree_(index.tree()),
        n_points_(index.size()),
        state_{tie_break,
               core_distances,
               /*components=*/base::Buffer<std::size_t>(n_points_),
               /*targets=*/base::Buffer<std::size_t>(n_points_, kNoIndex),
               /*lower_bounds=*/core_distances,
               /*upper_bounds=*/base::Buffer<std::atomic<double>>(n_points_),
               /*node_components=*/base::Buffer<std::size_t>(tree_.n_nodes(), kNoIndex),
               /*node_core_distances=*/{}},
        component_sizes_(n_points_, 1),
        edge_sources_(n_points_) {
    std::iota(state_.components.begin(), state_.components.end(), 0);
    tree_.reduce_bottom_up(
        executor, state_.node_core_distances,
        [&](const index::KdTree::Node& leaf) {
          return *std::min_element(&core_distances[leaf.begin], core_distances.data() + leaf.end);
        },
        [](double a, double b) { return std::min(a, b); });
    edges_.reserve(n_points_ - 1);
  }

  base::Buffer<Edge> build_tree() {
    while (n_components() > 1) {
      // Skip components of at least twice the mean size. They need the most queries, and smaller
      // components find the edges to them. In a disconnected graph the smaller ones may have no
      // outgoing edge, so a round without merges is repeated with all components.
      if (!run_round(2 * n_points_ / n_components() - 1) && !run_round(n_points_)) {
        join_disconnected_components();
        break;
      }
    }
    return std::move(edges_);
  }

 private:
  /// The upper bound of a component that is skipped in a round. No edge can improve it.
  static constexpr double kSkippedBound = -1;

  std::size_t n_components() const { return component_sizes_.size(); }
  std::size_t get_edge_source(std::size_t component) const {
    return edge_sources_[component].load(std::memory_order_relaxed);
  }

  /// Searches from the components of at most `max_size` points. Returns whether any were merged.
  bool run_round(std::size_t max_size) {
    const std::size_t initial_component_count = n_components();
    init_upper_bounds(max_size);
    index::parallel_search(executor_, index_, index_.make_self_queries(find_active_points()),
                           MinOutgoingEdgeHandler{{}, state_});
    relabel_components(merge_components());
    return n_components() < initial_component_count;
  }

  /// Connects each remaining component to point 0 by an edge of infinite weight.
  void join_disconnected_components() {
    std::vector<bool> is_joined(n_components());
    is_joined[state_.components[0]] = true;
    for (std::size_t point = 1; point < n_points_; ++point) {
      if (!is_joined[state_.components[point]]) edges_.push_back({point, 0, base::kInfinity});
      is_joined[state_.components[point]] = true;
    }
  }

  /// Calls visit(point, its component) for each point that has a target, from all threads.
  template <class Visit>
  void parallel_visit_points_with_target(const Visit& visit) {
    constexpr std::size_t kMaxChunkSize = 2048;
    const parallel::ChunkSchedule schedule(n_points_, /*iteration_ns=*/2, kMaxChunkSize);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      // Branchless compaction, because the condition is unpredictable.
      std::size_t points[kMaxChunkSize], *end = points;
      for (std::size_t point = chunk.begin; point < chunk.end; ++point) {
        *end = point;
        end += static_cast<std::size_t>(state_.targets[point] != kNoIndex);
      }
      std::for_each(points, end,
                    [&](std::size_t point) { visit(point, state_.components[point]); });
    });
  }

  /// Initializes the upper bounds from the edges of earlier rounds that are still outgoing.
  void init_upper_bounds(std::size_t max_size) {
    const parallel::ChunkSchedule schedule(n_components(), /*iteration_ns=*/1,
                                           /*max_grain=*/1 << 13);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      for (std::size_t c = chunk.begin; c < chunk.end; ++c) {
        const double bound = component_sizes_[c] <= max_size ? base::kInfinity : kSkippedBound;
        state_.upper_bounds[c].store(bound, std::memory_order_relaxed);
        edge_sources_[c].store(kNoIndex, std::memory_order_relaxed);
      }
    });
    parallel_visit_points_with_target([&](std::size_t point, std::size_t component) {
      if (state_.components[state_.targets[point]] == component) {
        state_.targets[point] = kNoIndex;
      } else {
        state_.update_upper_bound(component, state_.lower_bounds[point]);
      }
    });
  }

  /// Returns the points whose search could improve the best edge of their component.
  base::Buffer<std::size_t> find_active_points() const {
    const std::size_t* components = state_.components.data();
    const std::size_t* targets = state_.targets.data();
    const double* lower_bounds = state_.lower_bounds.data();
    const std::atomic<double>* upper_bounds = state_.upper_bounds.data();
    const auto includes_ties =
        static_cast<std::size_t>(state_.tie_break == TieBreak::by_tree_index);
    return parallel::find_indices_if(executor_, n_points_, [=](std::size_t point) {
      const double upper_bound = upper_bounds[components[point]].load(std::memory_order_relaxed);
      return static_cast<std::size_t>(targets[point] == kNoIndex) &
             (static_cast<std::size_t>(lower_bounds[point] < upper_bound) |
              (static_cast<std::size_t>(lower_bounds[point] == upper_bound) & includes_ties));
    });
  }

  /// Appends each component's minimum outgoing edge to the tree. Returns the merged components.
  parallel::DisjointSets merge_components() {
    parallel_visit_points_with_target([&](std::size_t point, std::size_t component) {
      if (state_.lower_bounds[point] == state_.get_upper_bound(component))
        update_atomic_min(edge_sources_[component], point);
    });
    parallel::DisjointSets merged(n_components());
    const auto get_successor = [&](std::size_t c) {
      return state_.components[state_.targets[get_edge_source(c)]];
    };
    executor_.parallel_for(
        parallel::ChunkSchedule(n_components(), /*iteration_ns=*/15), [&](std::size_t c) {
          if (get_edge_source(c) == kNoIndex || merged.unite(c, get_successor(c))) return;
          // This edge closes a cycle, whose edges all have one weight. Drop that of the component
          // with the highest ID, so that the result does not depend on the order of the unions.
          std::size_t max_component = c;
          for (std::size_t other = get_successor(c); other != c; other = get_successor(other))
            max_component = std::max(max_component, other);
          edge_sources_[max_component].store(kNoIndex, std::memory_order_relaxed);
        });

    const base::Buffer<std::size_t> sources = parallel::parallel_compact(
        executor_, n_components(), [&](std::size_t c) { return get_edge_source(c); },
        [&](std::size_t c) { return get_edge_source(c) != kNoIndex; });
    const std::size_t offset = edges_.size();
    edges_.resize(offset + sources.size());
    executor_.parallel_for(
        parallel::ChunkSchedule(sources.size(), /*iteration_ns=*/3), [&](std::size_t i) {
          const std::size_t source = sources[i];
          edges_[offset + i] = {source, state_.targets[source], state_.lower_bounds[source]};
        });
    return merged;
  }

  /// Gives the sets of `merged` consecutive IDs and updates component_sizes_. Returns the new ID of
  /// each old component.
  base::Buffer<std::size_t> assign_component_ids(parallel::DisjointSets& merged) {
    const std::size_t old_count = n_components();
    const base::Buffer<std::size_t> roots = parallel::find_indices_if(
        executor_, old_count, [&](std::size_t c) { return merged.is_root(c); });
    base::Buffer<std::size_t> root_ids(old_count), new_ids(old_count);
    executor_.parallel_for(parallel::ChunkSchedule(roots.size(), /*iteration_ns=*/1),
                           [&](std::size_t i) { root_ids[roots[i]] = i; });
    executor_.parallel_for(parallel::ChunkSchedule(old_count, /*iteration_ns=*/4),
                           [&](std::size_t c) { new_ids[c] = root_ids[merged.find(c)]; });
    // The sizes can be updated in place, because new_ids[c] <= c.
    for (std::size_t c = 0; c < old_count; ++c)
      component_sizes_[new_ids[c]] += std::exchange(component_sizes_[c], 0);
    component_sizes_.resize(roots.size());
    return new_ids;
  }

  /// Updates the components of the points and of the nodes in one pass.
  void relabel_components(parallel::DisjointSets merged) {
    const base::Buffer<std::size_t> new_ids = assign_component_ids(merged);
    std::size_t* components = state_.components.data();
    tree_.reduce_bottom_up(
        executor_, state_.node_components,
        [&](const index::KdTree::Node& leaf) {
          const std::size_t first_id = new_ids[components[leaf.begin]];
          std::size_t differing_bits = 0;
          for (std::size_t point = leaf.begin; point < leaf.end; ++point) {
            const std::size_t id = new_ids[components[point]];
            components[point] = id;
            differing_bits |= first_id ^ id;
          }
          return differing_bits == 0 ? first_id : kNoIndex;
        },
        [](std::size_t a, std::size_t b) { return a == b ? a : kNoIndex; });
  }

  parallel::Executor& executor_;
  const index::SearchIndex& index_;
  const index::KdTree& tree_;
  std::size_t n_points_;
  BoruvkaState state_;
  base::Buffer<std::size_t> component_sizes_;
  /// Per component: the point whose outgoing edge it adds in this round, or kNoIndex.
  base::Buffer<std::atomic<std::size_t>> edge_sources_;
  base::Buffer<Edge> edges_;
};

}  // namespace

base::Buffer<Edge> build_mst_boruvka(parallel::Executor& executor, const index::SearchIndex& index,
                                     const base::Buffer<double>& core_distances,
                                     TieBreak tie_break) {
  return BoruvkaSolver(executor, index, core_distances, tie_break).build_tree();
}

}  // namespace mlx::classic::graph
