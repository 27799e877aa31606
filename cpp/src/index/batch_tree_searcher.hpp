// The traversal behind every search. A batch of nearby queries descends the kd-tree together, each
// with its own search radius, and a ResultHandler receives the points within that radius. k-nearest
// and radius searches, DBSCAN and Boruvka's algorithm are all handlers, so each supports every
// metric and leaf format. result_handler.hpp describes how to write one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "base/buffer.hpp"
#include "data/sparse.hpp"
#include "index/batch_tree_searcher_base.hpp"
#include "index/result_handler.hpp"
#include "index/search_index.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::index {

/// Holds the search state of one thread. `Handler` derives from ResultHandler.
template <class Handler>
class BatchTreeSearcher : BatchTreeSearcherBase {
 public:
  BatchTreeSearcher(parallel::Executor& executor, const SearchIndex& index,
                    const Handler& initial_handler)
      : BatchTreeSearcherBase(executor, index), handler(initial_handler) {}

  /// Searches for queries [batch.begin, batch.end). batch.size() must be in [1, kMaxBatchQueries].
  void search_batch(const QuerySet& queries, const parallel::Chunk& batch) {
    load_queries(queries, batch, handler.min_start_node_size(), handler);
    for (std::size_t q = 0; q < batch.size(); ++q) handler.begin_query(q);
    // The start nodes hold the nearest points, which shrink the search radii fastest.
    for (const StartNode& start : start_nodes_)
      search_subtree<Phase::start_node>(start.node, start.queries);
    search_subtree<Phase::remainder>(/*node_id=*/0,
                                     ~BitMask{0} >> (kMaxBatchQueries - batch.size()));
    for (std::size_t q = 0; q < batch.size(); ++q) handler.end_query(q);
  }

  Handler handler;

 private:
  /// In the second phase each query skips its start node, so that no point is visited twice.
  enum class Phase : std::uint8_t { start_node, remainder };

  template <Phase kPhase>
  void search_subtree(std::size_t node_id, BitMask queries) {
    if (kPhase == Phase::remainder) queries &= ~get_queries_starting_at(node_id);
    if (queries != 0) queries = handler.filter_queries(node_id, queries);
    if (queries == 0) return;
    const KdTree::Node& node = tree_[node_id];
    // The box of an internal node that contains the whole batch would prune almost no query.
    if (node.is_leaf() || !node.contains(handler.tree_indices[0]) ||
        !node.contains(handler.tree_indices[handler.n_queries - 1])) {
      const simd::BoxMasks masks =
          test_bounding_box(node_id, queries, handler, handler.get_node_lower_bound(node_id));
      queries = masks.strictly_within;
      for_each_set_bit(masks.within & ~masks.strictly_within, [&](std::size_t q) {
        if (handler.accepts_ties(q, node)) queries |= BitMask{1} << q;
      });
      if (queries == 0) return;
    }

    if (!node.is_leaf()) {
      const auto near_side = static_cast<std::size_t>(prefers_right_child(node, queries));
      search_subtree<kPhase>(node.left_child + near_side, queries);
      search_subtree<kPhase>(node.left_child + 1 - near_side, queries);
    } else {
      if (++n_visited_leaves_ % 256 == 0) executor_.check_cancellation(batch_);
      switch (leaf_format()) {
        case SearchIndex::LeafFormat::float64: search_float64_leaf(node_id, queries); break;
        case SearchIndex::LeafFormat::quantized: search_quantized_leaf(node_id, queries); break;
        case SearchIndex::LeafFormat::precomputed:
          precomputed_.is_sparse() ? search_sparse_precomputed_leaf(node, queries)
                                   : search_dense_precomputed_leaf(node, queries);
          break;
        case SearchIndex::LeafFormat::sparse: search_inverted_index(queries); break;
      }
    }
    handler.on_node_exit(node_id);
  }

  void add_candidate(std::size_t q, std::size_t tree_index, double distance) {
    if (distance <= handler.search_radii[q] && handler.accepts_candidate(q, tree_index, distance))
      handler.add_result(q, tree_index, distance);
  }

  void search_float64_leaf(std::size_t leaf_id, BitMask queries) {
    const std::size_t begin = tree_[leaf_id].begin, n_points = tree_[leaf_id].size();
    if constexpr (Handler::kCandidateOrder == CandidateOrder::nearest_in_other_component) {
      if (embedding_is_exact_) {
        std::uint64_t leaf_offsets[kMaxBatchQueries];
        const BitMask matched_queries = scan_leaf_for_other_components(
            leaf_id, queries, handler, handler.get_component_filter(begin), leaf_offsets);
        for_each_set_bit(matched_queries, [&](std::size_t q) {
          handler.add_result(q, begin + leaf_offsets[q], distances_[q]);
        });
        return;
      }
    }
    for_each_set_bit(queries, [&](std::size_t q) {
      const BitMask within = scan_float64_leaf(leaf_id, q, handler.search_radii[q]);
      if (Handler::kCandidateOrder == CandidateOrder::nearest_first &&
          std::isinf(handler.search_radii[q])) {
        std::uint8_t order[simd::kMaskBits];
        sorting_kernels_.argsort_approximate(distances_, n_points, order);
        for (std::size_t rank = 0; rank < n_points; ++rank) {
          const double distance = distances_[order[rank]];
          // The sort keys are truncated float32 values. Stop only if `distance` exceeds the radius
          // by more than their error, and the radius is in the float32 range.
          if (distance * (1 - 0x1p-16) - 0x1p-140 > handler.search_radii[q] &&
              handler.search_radii[q] < 0x1p127)
            break;
          add_candidate(q, begin + order[rank], distance);
        }
      } else {
        for_each_set_bit(within,
                         [&](std::size_t i) { add_candidate(q, begin + i, distances_[i]); });
      }
    });
  }

  void search_quantized_leaf(std::size_t leaf_id, BitMask queries) {
    const KdTree::Node& leaf = tree_[leaf_id];
    // With an infinite radius every point is a candidate. Blocks of doubling size let the radius
    // shrink before most of the leaf is scanned.
    bool has_infinite_radius = false;
    for_each_set_bit(queries, [&](std::size_t q) {
      has_infinite_radius |= std::isinf(handler.search_radii[q]);
    });
    for (std::size_t offset = 0, block_size = 0; offset < leaf.size(); offset += block_size) {
      block_size = std::min(leaf.size() - offset,
                            has_infinite_radius ? std::max(offset, simd::kMaxLanes) : leaf.size());
      for (const simd::CandidatePair& candidate :
           scan_quantized_leaf(leaf_id, offset, block_size, queries, handler)) {
        const std::size_t q = active_queries_[candidate.row];
        const std::size_t tree_index = leaf.begin + offset + candidate.point;
        const double radius = handler.search_radii[q];
        const double lower_bound = quantizer().bound_to_reduced(std::max(candidate.lower, 0.0F));
        if (lower_bound > radius || !handler.accepts_candidate(q, tree_index, lower_bound))
          continue;
        const bool is_bound_sufficient = !Handler::kNeedsDistances && candidate.lower > 0 &&
                                         quantizer().bound_to_reduced(candidate.upper) <= radius;
        const double distance =
            is_bound_sufficient ? radius : compute_exact_distance(q, tree_index);
        if (distance <= radius) handler.add_result(q, tree_index, distance);
      }
    }
  }

  /// The tree of sparse rows is a single leaf, so tree indices equal point IDs.
  void search_inverted_index(BitMask queries) {
    for_each_set_bit(queries, [&](std::size_t q) {
      executor_.check_cancellation(batch_);
      distance::InvertedIndex::Scanner& scanner = sparse_scanner_;
      scanner.set_query(*inverted_index_, *query_rows_, handler.query_ids[q]);
      for (std::size_t point = scanner.find_next_candidate(0, handler.search_radii[q]);
           point < index_.size() && handler.search_radii[q] >= 0;
           point = scanner.find_next_candidate(point + 1, handler.search_radii[q])) {
        if (handler.accepts_candidate(q, point, scanner.get_lower_bound(point)))
          add_candidate(q, point, scanner.compute_exact_distance(point));
      }
    });
  }

  void search_sparse_precomputed_leaf(const KdTree::Node& leaf, BitMask queries) {
    for_each_set_bit(queries, [&](std::size_t q) {
      const std::size_t row = precomputed_rows_[q];
      const auto add_entry = [&](std::size_t column, double distance) {
        if (leaf.contains(column_to_tree_index(column)) && distance < base::kInfinity)
          add_candidate(q, column_to_tree_index(column), distance);
      };
      if (Handler::kSymmetric) add_entry(row, /*distance=*/0);
      data::for_each_stored_entry(precomputed_, row, [&](std::size_t column, double distance) {
        if (!Handler::kSymmetric || column != row) add_entry(column, distance);
      });
    });
  }

  void search_dense_precomputed_leaf(const KdTree::Node& leaf, BitMask queries) {
    for_each_set_bit(queries, [&](std::size_t q) {
      const std::size_t row = precomputed_rows_[q];
      for (std::size_t tree_index = leaf.begin; tree_index < leaf.end; ++tree_index) {
        const std::size_t column = tree_index_to_column(tree_index);
        double distance = Handler::kSymmetric && column == row ? 0 : precomputed_(row, column);
        if (Handler::kSymmetric && column != row && distance <= handler.search_radii[q])
          distance = std::max(distance, precomputed_(column, row));
        if (distance < base::kInfinity) add_candidate(q, tree_index, distance);
      }
    });
  }
};

/// Searches for all `queries`. Each thread uses its own copy of `handler`.
template <class Handler>
void parallel_search(parallel::Executor& executor, const SearchIndex& index,
                     const QuerySet& queries, const Handler& handler) {
  // Batches are smaller than the preferred size only if threads would otherwise be idle.
  const std::size_t queries_per_thread =
      queries.size() < 8 ? 8 : base::ceil_div(queries.size(), executor.n_threads());
  const std::size_t batch_size = std::min(index.query_batch_size(), queries_per_thread);
  parallel::PerWorker<BatchTreeSearcher<Handler>> searchers(executor, {executor, index, handler});
  const parallel::ChunkSchedule schedule(base::ceil_div(queries.size(), batch_size),
                                         index.query_ns() * double(batch_size), /*max_grain=*/8);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t batch = chunk.begin; batch < chunk.end; ++batch) {
      const std::size_t begin = batch * batch_size;
      const std::size_t end = std::min(queries.size(), begin + batch_size);
      searchers[chunk].search_batch(queries, {batch, begin, end, chunk.worker_index});
    }
  });
}

}  // namespace mlx::classic::index
