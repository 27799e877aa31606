#include "index/batch_tree_searcher_base.hpp"

#include <utility>

namespace mlx::classic::index {

void BatchTreeSearcherBase::load_queries(const QuerySet& queries, const parallel::Chunk& batch,
                                         std::size_t min_start_node_size, ResultHandler& handler) {
  const std::size_t n_queries = batch.size();
  const bool is_self_query = queries.query_ids == nullptr;
  batch_ = batch;
  handler.n_queries = n_queries;
  start_nodes_.clear();
  for (std::size_t q = 0; q < n_queries; ++q) {
    const std::size_t tree_index = queries.tree_indices[batch.begin + q];
    handler.tree_indices[q] = tree_index;
    handler.query_ids[q] =
        is_self_query ? index_.point_id(tree_index) : queries.query_ids[batch.begin + q];
    if (start_nodes_.empty() || !tree_[start_nodes_.back().node].contains(tree_index)) {
      last_start_node_ =
          tree_.find_enclosing_node(tree_index, min_start_node_size, last_start_node_);
      start_nodes_.push_back({last_start_node_, /*queries=*/0});
    }
    start_nodes_.back().queries |= BitMask{1} << q;
  }

  const LowerBoundEmbedding& embedding = index_.embedding();
  query_embeddings_.resize(embedding.n_dims() * kMaxBatchQueries, 0.0);
  query_rows_ = &queries.rows;
  if (leaf_format() == SearchIndex::LeafFormat::sparse) return;
  if (leaf_format() == SearchIndex::LeafFormat::precomputed) {
    precomputed_ = queries.rows.matrix();
    for (std::size_t q = 0; q < n_queries; ++q)
      precomputed_rows_[q] = queries.rows.get_matrix_row(handler.query_ids[q]);
    return;
  }

  query_points_ = is_self_query && leaf_format() == SearchIndex::LeafFormat::float64
                      ? read_self_queries(handler)
                      : query_reader_.read(queries.rows, {handler.query_ids, n_queries});
  const simd::RowPointers embedded = projector_.embed_points(embedding, query_points_, n_queries);
  for (std::size_t j = 0; j < embedding.n_dims(); ++j) {
    for (std::size_t q = 0; q < n_queries; ++q)
      query_embeddings_[j * kMaxBatchQueries + q] = embedded[q][j];
  }
  if (quantizer_ != nullptr) {
    encoder_.encode_rows(
        *quantizer_, query_points_, n_queries,
        base::ensure_capacity(query_codes_, n_queries * quantizer_->n_code_words()));
  }
}

/// Reads queries that are indexed points from the leaf panels. There they are already transformed
/// and contiguous, whereas their rows in the matrix are scattered.
simd::RowPointers BatchTreeSearcherBase::read_self_queries(const ResultHandler& handler) {
  const std::size_t n_dims = index_.space().n_dims();
  double* point = base::ensure_capacity(self_query_values_, handler.n_queries * n_dims);
  for (std::size_t q = 0; q < handler.n_queries; ++q, point += n_dims) {
    const std::size_t tree_index = handler.tree_indices[q];
    if (!tree_[last_leaf_].contains(tree_index))
      last_leaf_ = tree_.find_enclosing_node(tree_index, /*min_size=*/1, last_leaf_);
    index_.float64_panels_.get_point(
        index_.panel_offsets_[last_leaf_] + tree_index - tree_[last_leaf_].begin, point);
    self_query_points_[q] = point;
  }
  return self_query_points_;
}

BitMask BatchTreeSearcherBase::get_queries_starting_at(std::size_t node) const {
  BitMask queries = 0;
  for (const StartNode& start : start_nodes_) queries |= start.node == node ? start.queries : 0;
  return queries;
}

BitMask BatchTreeSearcherBase::scan_float64_leaf(std::size_t leaf, std::size_t q, double radius) {
  const simd::DistanceParams& params = index_.space().distance_params();
  const BitMask within = search_kernels_.find_points_within(
      params, query_points_[q], radius,
      index_.float64_panels_.panel_data(index_.panel_offsets_[leaf]), tree_[leaf].size(),
      distances_);
  if (params.norm == simd::Norm::lp) {
    for_each_set_bit(within, [&](std::size_t i) {
      check_power_in_range(q, tree_[leaf].begin + i, distances_[i]);
    });
  }
  return within;
}

void BatchTreeSearcherBase::check_power_in_range(std::size_t q, std::size_t tree_index,
                                                 double reduced_distance) {
  if (distance::MetricSpace::is_power_in_range(reduced_distance)) return;
  const double* point =
      *point_reader_.read(index_.rows(), data::IndexView::range(index_.point_id(tree_index), 1));
  index_.space().check_power_in_range(reduced_distance, point, query_points_[q]);
}

Span<simd::CandidatePair> BatchTreeSearcherBase::scan_quantized_leaf(std::size_t leaf,
                                                                     std::size_t offset,
                                                                     std::size_t n_points,
                                                                     BitMask queries,
                                                                     const ResultHandler& handler) {
  const simd::CodeWord* active_codes[kMaxBatchQueries];
  float active_radii[kMaxBatchQueries] = {};
  std::size_t n_active = 0;
  for_each_set_bit(queries, [&](std::size_t q) {
    const double radius = handler.search_radii[q];
    if (radius < 0) return;
    if (std::exchange(cached_radii_[q], radius) != radius)
      quantized_radii_[q] = quantizer_->reduced_to_upper_bound(radius);
    active_queries_[n_active] = q;
    active_codes[n_active] = &query_codes_[q * quantizer_->n_code_words()];
    active_radii[n_active++] = quantized_radii_[q];
  });
  simd::CandidatePair* candidates = base::ensure_capacity(candidates_, n_active * n_points);
  const simd::CodePanels panels =
      quantized_panels_->slice(index_.panel_offsets_[leaf] + offset, n_points);
  const std::size_t n_candidates = quantization_kernels_.find_candidates_within(
      quantizer_->params(), active_codes, active_radii, n_active, panels, candidates);
  return {candidates, n_candidates};
}

double BatchTreeSearcherBase::compute_exact_distance(std::size_t q, std::size_t tree_index) {
  const double* point =
      index_.transformed_points_.rows() > 0
          ? index_.transformed_points_[tree_index]
          : *point_reader_.read(index_.rows(),
                                data::IndexView::range(index_.point_id(tree_index), 1));
  return index_.space().compute_reduced_distance(query_points_[q], point);
}

}  // namespace mlx::classic::index
