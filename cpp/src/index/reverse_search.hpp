// Reverse nearest neighbor search. Each indexed point has its own distance threshold, and a query
// finds the points whose threshold it satisfies. OPTICS and the condensed nearest neighbor rule use
// it, with one indexed point as the query at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "index/batch_tree_searcher.hpp"

namespace mlx::classic::index {

/// All distances are reduced. `Client` must have these methods:
///
///     // The maximum distance at which the point is a result. Negative to exclude the point.
///     double get_threshold(std::size_t tree_index);
///     // Receives a point within its threshold, and may lower that threshold.
///     void add_result(std::size_t tree_index, double reduced_distance);
///     // Called for each node in which a threshold may have changed, children first.
///     void on_node_updated(std::size_t node);
template <class Client>
class ReverseSearch {
 public:
  ReverseSearch(parallel::Executor& executor, const SearchIndex& index, Client& client)
      : index_(index),
        searcher_(executor, index,
                  {{}, index.tree(), client, std::vector<double>(index.tree().n_nodes())}) {
    for (std::size_t node = index.tree().n_nodes(); node-- > 0;)
      searcher_.handler.update_node(node);
  }

  /// Passes to the client each point that is within both `radius` and its own threshold of the
  /// point at `tree_index`. Skips points and nodes whose thresholds are at most `lower_bound`.
  void search_from(std::size_t tree_index, double lower_bound, double radius) {
    searcher_.handler.lower_bound = lower_bound;
    searcher_.handler.radius = radius;
    searcher_.search_batch(index_.make_self_queries(data::IndexView::range(tree_index, 1)),
                           {/*index=*/0, /*begin=*/0, /*end=*/1, /*worker_index=*/0});
  }

  /// Must be called after the threshold at `tree_index` changes outside Client::add_result. Updates
  /// the path from its leaf up to `node`, by default the root.
  void refresh_threshold(std::size_t tree_index, std::size_t node = 0) {
    const KdTree& tree = index_.tree();
    if (const std::size_t left = tree[node].left_child)
      refresh_threshold(tree_index, tree[left].contains(tree_index) ? left : left + 1);
    searcher_.handler.update_node(node);
  }

 private:
  /// Handles a batch of one query, whose radius in each node is the node's maximum threshold.
  struct ThresholdHandler : ResultHandler {
    static constexpr bool kSymmetric = true;

    /// Starts at the root, so that on_node_exit visits every ancestor after its children.
    std::size_t min_start_node_size() const { return tree[0].size(); }
    void begin_query(std::size_t /*q*/) { last_result = tree[0].end; }
    BitMask filter_queries(std::size_t node, BitMask queries) {
      search_radii[0] = std::min(radius, max_thresholds[node]);
      return max_thresholds[node] > lower_bound ? queries : 0;
    }
    bool accepts_candidate(std::size_t /*q*/, std::size_t tree_index, double min_distance) const {
      return client.get_threshold(tree_index) >= min_distance &&
             client.get_threshold(tree_index) > lower_bound;
    }
    void add_result(std::size_t /*q*/, std::size_t tree_index, double reduced_distance) {
      if (reduced_distance > client.get_threshold(tree_index)) return;
      client.add_result(tree_index, reduced_distance);
      last_result = tree_index;
    }
    void on_node_exit(std::size_t node) {
      if (tree[node].contains(last_result)) update_node(node);
    }

    /// Recomputes max_thresholds[node_id] from the node's children or points.
    void update_node(std::size_t node_id) {
      const KdTree::Node& node = tree[node_id];
      double max_threshold = kStopRadius;
      if (node.is_leaf()) {
        for (std::size_t tree_index = node.begin; tree_index < node.end; ++tree_index)
          max_threshold = std::max(max_threshold, client.get_threshold(tree_index));
      } else {
        max_threshold =
            std::max(max_thresholds[node.left_child], max_thresholds[node.left_child + 1]);
      }
      max_thresholds[node_id] = max_threshold;
      client.on_node_updated(node_id);
    }

    const KdTree& tree;
    Client& client;
    std::vector<double> max_thresholds;  ///< Per node.
    double lower_bound = 0, radius = 0;  ///< The arguments of search_from.
    std::size_t last_result = 0;         ///< A tree index; past the end if there was no result.
  };

  const SearchIndex& index_;
  BatchTreeSearcher<ThresholdHandler> searcher_;
};

}  // namespace mlx::classic::index
