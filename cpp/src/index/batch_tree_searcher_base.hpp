// The part of BatchTreeSearcher that does not depend on the handler type: the buffers of a batch of
// queries, and the calls to the distance kernels. It is compiled once for all handlers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "index/result_handler.hpp"
#include "index/search_index.hpp"
#include "parallel/executor.hpp"
#include "simd/distance.hpp"
#include "simd/quantization.hpp"
#include "simd/search.hpp"
#include "simd/sorting.hpp"
#include "simd/types.hpp"

namespace mlx::classic::index {

class BatchTreeSearcherBase {
 protected:
  /// A node whose subtree is searched first for `queries`.
  struct StartNode {
    std::size_t node;
    BitMask queries;
  };

  BatchTreeSearcherBase(parallel::Executor& executor, const SearchIndex& index)
      : executor_(executor), index_(index), tree_(index.tree()) {}

  /// Reads, embeds and quantizes the queries in the range `batch`, finds their start nodes, and
  /// sets the query fields of `handler`.
  void load_queries(const QuerySet& queries, const parallel::Chunk& batch,
                    std::size_t min_start_node_size, ResultHandler& handler);

  BitMask get_queries_starting_at(std::size_t node) const;

  /// Compares the search radii of `queries` with max(distance to the box of `node`, lower_bound).
  simd::BoxMasks test_bounding_box(std::size_t node, BitMask queries, const ResultHandler& handler,
                                   double lower_bound) const {
    return search_kernels_.find_queries_near_box(index_.embedding().distance_params(),
                                                 query_embeddings_.data(), handler.search_radii,
                                                 queries, tree_.bounding_box(node), lower_bound);
  }

  /// Whether the middle one of `queries`, which represents them all, is right of the node's split.
  bool prefers_right_child(const KdTree::Node& node, BitMask queries) const {
    const int midpoint = (__builtin_ctzll(queries) + 63 - __builtin_clzll(queries)) / 2;
    const int q = __builtin_ctzll(queries & (~BitMask{0} << midpoint));
    return query_embeddings_[node.split_dim * kMaxBatchQueries + q] >= node.split_value;
  }

  /// Returns the points of `leaf` within `radius` of query `q`. Writes the distance of each point
  /// to distances_.
  BitMask scan_float64_leaf(std::size_t leaf, std::size_t q, double radius);

  /// Returns the queries that have a point of another component within their radius in `leaf`.
  /// Writes the nearest such point of query q to distances_[q] and leaf_offsets[q].
  BitMask scan_leaf_for_other_components(std::size_t leaf, BitMask queries,
                                         const ResultHandler& handler,
                                         const simd::ComponentFilter& filter,
                                         std::uint64_t* leaf_offsets) {
    return search_kernels_.find_nearest_in_other_component(
        index_.space().distance_params(), query_embeddings_.data(), handler.search_radii, queries,
        index_.float64_panels_.panel_data(index_.panel_offsets_[leaf]), tree_[leaf].size(), filter,
        distances_, leaf_offsets);
  }

  /// Returns the pairs that may be within the search radius, among `n_points` points of `leaf` from
  /// `offset`. CandidatePair::row is an index into active_queries_.
  Span<simd::CandidatePair> scan_quantized_leaf(std::size_t leaf, std::size_t offset,
                                                std::size_t n_points, BitMask queries,
                                                const ResultHandler& handler);

  double compute_exact_distance(std::size_t q, std::size_t tree_index);

  SearchIndex::LeafFormat leaf_format() const { return index_.leaf_format_; }
  const distance::ScalarQuantizer& quantizer() const { return *quantizer_; }
  // Conversions between tree indices and the columns of a precomputed distance matrix.
  std::size_t tree_index_to_column(std::size_t tree_index) const {
    return index_.precomputed_columns_[index_.point_id(tree_index)];
  }
  std::size_t column_to_tree_index(std::size_t column) const {
    return index_.column_tree_indices_[column];
  }

  const simd::SearchKernels& search_kernels_ = simd::get_search_kernels();
  const simd::SortingKernels& sorting_kernels_ = simd::get_sorting_kernels();
  parallel::Executor& executor_;
  const SearchIndex& index_;
  const KdTree& tree_;
  const distance::ScalarQuantizer* quantizer_ = index_.quantizer_ ? &*index_.quantizer_ : nullptr;
  /// Whether distances from query_embeddings_ are the exact ones and need no range check.
  bool embedding_is_exact_ = index_.embedding().is_identity() &&
                             index_.space().distance_params().norm != simd::Norm::lp &&
                             !index_.space().is_ratio_metric();
  parallel::Chunk batch_{};
  std::size_t n_visited_leaves_ = 0;
  std::vector<StartNode> start_nodes_;
  simd::RowPointers query_points_ = nullptr;
  alignas(64) double distances_[simd::kMaskBits] = {};
  std::size_t active_queries_[kMaxBatchQueries] = {};

  // For LeafFormat::sparse.
  const distance::MetricRows* query_rows_ = nullptr;
  const distance::InvertedIndex* inverted_index_ = index_.inverted_index_.get();
  distance::InvertedIndex::Scanner sparse_scanner_;

  // For LeafFormat::precomputed: the distance matrix, and each query's row in it.
  MatrixView precomputed_;
  std::size_t precomputed_rows_[kMaxBatchQueries] = {};

 private:
  simd::RowPointers read_self_queries(const ResultHandler& handler);
  /// Throws if a reduced Minkowski distance has overflowed or underflowed.
  void check_power_in_range(std::size_t q, std::size_t tree_index, double reduced_distance);

  const simd::QuantizationKernels& quantization_kernels_ = simd::get_quantization_kernels();
  const distance::QuantizedPanels* quantized_panels_ =
      index_.quantized_panels_ ? &*index_.quantized_panels_ : nullptr;
  /// Hints for KdTree::find_enclosing_node.
  std::size_t last_start_node_ = 0, last_leaf_ = tree_.leaves()[0];
  base::Buffer<double> self_query_values_;
  const double* self_query_points_[kMaxBatchQueries] = {};
  data::RowReader query_reader_, point_reader_;
  LowerBoundEmbedding::Projector projector_;
  distance::CodeReader encoder_;
  /// Column-major, with the stride kMaxBatchQueries.
  base::Buffer<double> query_embeddings_;
  base::Buffer<simd::CodeWord> query_codes_;
  base::Buffer<simd::CandidatePair> candidates_;
  /// quantized_radii_[q] is cached_radii_[q] in the units of the quantizer.
  double cached_radii_[kMaxBatchQueries] = {};
  float quantized_radii_[kMaxBatchQueries] = {};
};

}  // namespace mlx::classic::index
