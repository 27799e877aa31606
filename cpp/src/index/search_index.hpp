// An index of the training samples for exact searches: a kd-tree over their LowerBoundEmbedding,
// with leaves stored in the format that suits the metric and the dimension. BatchTreeSearcher
// searches it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/buffer.hpp"
#include "data/dense_matrix.hpp"
#include "data/index_view.hpp"
#include "data/validation.hpp"
#include "distance/inverted_index.hpp"
#include "distance/metric_rows.hpp"
#include "distance/scalar_quantizer.hpp"
#include "index/kd_tree.hpp"
#include "index/lower_bound_embedding.hpp"
#include "linalg/panels.hpp"
#include "parallel/executor.hpp"
#include "simd/types.hpp"

namespace mlx::classic::index {

/// A view of queries, sorted so that consecutive ones are near each other.
struct QuerySet {
  distance::MetricRows rows;
  /// For each query, a tree index in the leaf nearest to it. Ascending.
  data::IndexView tree_indices;
  /// For each query, its index in `rows`. Null for *self-queries*, which are the indexed points at
  /// `tree_indices`.
  const std::size_t* query_ids = nullptr;

  std::size_t size() const { return tree_indices.size(); }
};

class SearchIndex {
 public:
  enum class LeafFormat : std::uint8_t {
    float64,      ///< Exact distances are computed from float64 panels.
    quantized,    ///< Proven bounds from quantized panels select candidates for exact distances.
    precomputed,  ///< Distances are read from the query's row.
    sparse,       ///< A single leaf, where bounds from an inverted index select the candidates.
  };

  /// Validates, retains and indexes the rows of `matrix`. `distance` must be the result of
  /// distance::fit_metric_params.
  ///
  /// With precomputed distances, point i is instead column precomputed_columns[i] of a query's row,
  /// and `matrix` needs rows only for self-queries. No search returns a point at infinity.
  SearchIndex(parallel::Executor& executor, Matrix matrix, const Distance& distance,
              std::vector<std::size_t> precomputed_columns);
  SearchIndex(const SearchIndex&) = delete;
  SearchIndex& operator=(const SearchIndex&) = delete;

  std::size_t size() const { return rows_.size(); }
  const Matrix& matrix() const { return matrix_; }
  const distance::MetricSpace& space() const { return space_; }
  const distance::MetricRows& rows() const { return rows_; }
  const LowerBoundEmbedding& embedding() const { return embedding_; }
  const KdTree& tree() const { return tree_; }
  std::size_t point_id(std::size_t tree_index) const { return tree_.point_ids()[tree_index]; }

  /// Returns the indexed points at `tree_indices`, which must ascend, as queries.
  QuerySet make_self_queries(data::IndexView tree_indices) const { return {rows_, tree_indices}; }
  /// Returns all indexed points as queries.
  QuerySet make_self_queries() const {
    return make_self_queries(data::IndexView::range(0, size()));
  }

  /// The preferred number of queries in a batch.
  std::size_t query_batch_size() const {
    return leaf_format_ == LeafFormat::float64  ? 32
           : leaf_format_ == LeafFormat::sparse ? 4
                                                : simd::kMaskBits;
  }
  /// The estimated cost of one query, in nanoseconds.
  double query_ns() const;

 private:
  friend class BatchTreeSearcherBase;

  void pack_leaves(parallel::Executor& executor);

  Matrix matrix_;
  std::vector<std::size_t> precomputed_columns_;
  distance::MetricSpace space_;
  distance::MetricRows rows_;
  LeafFormat leaf_format_;
  double max_abs_;
  LowerBoundEmbedding embedding_;
  KdTree tree_;

  /// For each leaf, by node ID: the position of its first point in the panels.
  std::vector<std::size_t> panel_offsets_;
  linalg::Float64Panels float64_panels_;
  std::optional<distance::ScalarQuantizer> quantizer_;
  std::optional<distance::QuantizedPanels> quantized_panels_;
  /// A cache of the metric's transform of each point, by tree index, for exact distances in
  /// quantized leaves. Empty unless it is small or the transform is expensive.
  data::DenseMatrix transformed_points_;
  std::unique_ptr<distance::InvertedIndex> inverted_index_;
  /// For each column of precomputed distances: its tree index, or size() if it is not indexed.
  std::vector<std::size_t> column_tree_indices_;
};

/// Validates queries that are not in the index, sorts them by leaf, and owns that order.
class ExternalQuerySet {
 public:
  ExternalQuerySet(parallel::Executor& executor, const SearchIndex& index,
                   const distance::MetricRows& rows,
                   data::InfinityPolicy infinity_policy = data::InfinityPolicy::error);
  ExternalQuerySet(parallel::Executor& executor, const SearchIndex& index, MatrixView x)
      : ExternalQuerySet(executor, index, {x, index.space()}) {}

  operator QuerySet() const {
    return {rows_, {tree_indices_.data(), tree_indices_.size()}, query_ids_.data()};
  }

 private:
  distance::MetricRows rows_;
  base::Buffer<std::size_t> tree_indices_, query_ids_;
};

}  // namespace mlx::classic::index
