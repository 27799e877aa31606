#include "index/search_index.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "data/data_statistics.hpp"
#include "data/row_reader.hpp"
#include "data/shape_checks.hpp"
#include "data/sparse.hpp"
#include "parallel/radix_sort.hpp"
#include "simd/distance.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic::index {
namespace {

using LeafFormat = SearchIndex::LeafFormat;

/// The size limit of SearchIndex::transformed_points_ for an inexpensive transform.
constexpr std::size_t kMaxCachedElements = 8 << 20;

bool uses_panels(LeafFormat format) {
  return format == LeafFormat::float64 || format == LeafFormat::quantized;
}

LeafFormat choose_leaf_format(const distance::MetricRows& rows) {
  const distance::MetricSpace& space = rows.space();
  if (space.metric() == Metric::precomputed) return LeafFormat::precomputed;
  if (rows.is_sparse()) return LeafFormat::sparse;
  const simd::Norm norm = space.distance_params().norm;
  const bool is_quantizable =
      norm == simd::Norm::squared_l2 || norm == simd::Norm::l1 || norm == simd::Norm::linf;
  // In low dimensions the tree prunes so many pairs that a second filter costs more than it saves.
  return is_quantizable && space.n_dims() >= 10 ? LeafFormat::quantized : LeafFormat::float64;
}

std::size_t choose_max_leaf_size(const distance::MetricRows& rows,
                                 const LowerBoundEmbedding& embedding, LeafFormat format) {
  // With several leaves, a sparse query would iterate over its entries again in each.
  if (rows.is_sparse() || rows.matrix().rows() == 0) return rows.size();
  if (format == LeafFormat::float64) return simd::kMaskBits;
  return embedding.is_identity() && embedding.n_dims() <= 24 ? 128 : 256;
}

KdTree build_kd_tree(parallel::Executor& executor, const distance::MetricRows& rows,
                     const LowerBoundEmbedding& embedding, LeafFormat format) {
  const std::size_t max_leaf_size = choose_max_leaf_size(rows, embedding, format);
  if (embedding.is_identity() && !rows.space().has_transform())
    return {executor, rows.matrix(), max_leaf_size, /*margin=*/0};
  // Sparse rows and precomputed distances have the constant embedding, so they need not be read.
  data::DenseMatrix embedded =
      uses_panels(format) ? data::DenseMatrix::make_uninitialized(rows.size(), embedding.n_dims())
                          : data::DenseMatrix(rows.size(), 1);
  if (uses_panels(format)) {
    embedding.embed_rows(executor, rows,
                         [&](std::size_t first, simd::RowPointers block, std::size_t n_rows) {
                           for (std::size_t i = 0; i < n_rows; ++i)
                             embedded.set_row(first + i, block[i]);
                         });
  }
  return {executor, embedded.view(), max_leaf_size, embedding.rounding_margin()};
}

}  // namespace

SearchIndex::SearchIndex(parallel::Executor& executor, Matrix matrix, const Distance& distance,
                         std::vector<std::size_t> precomputed_columns)
    : matrix_(std::move(matrix)),
      precomputed_columns_(std::move(precomputed_columns)),
      space_(executor, distance, matrix_),
      rows_(distance.metric == Metric::precomputed
                ? distance::MetricRows(matrix_, space_, precomputed_columns_)
                : distance::MetricRows(matrix_, space_)),
      leaf_format_(choose_leaf_format(rows_)),
      max_abs_(distance::check_training_rows(executor, rows_, data::InfinityPolicy::no_edge)),
      embedding_(executor, rows_, max_abs_),
      tree_(build_kd_tree(executor, rows_, embedding_, leaf_format_)) {
  if (uses_panels(leaf_format_)) pack_leaves(executor);
  if (leaf_format_ == LeafFormat::sparse)
    inverted_index_ = std::make_unique<distance::InvertedIndex>(executor, rows_);
  if (leaf_format_ == LeafFormat::precomputed) {
    column_tree_indices_.assign(space_.n_features(), size());
    for (std::size_t tree_index = 0; tree_index < size(); ++tree_index)
      column_tree_indices_[precomputed_columns_[point_id(tree_index)]] = tree_index;
  }
}

/// Copies the points into panels in tree order, with each leaf padded to whole panels.
void SearchIndex::pack_leaves(parallel::Executor& executor) {
  const bool is_quantized = leaf_format_ == LeafFormat::quantized;
  // A vector has half as many float64 lanes as float32 lanes.
  const std::size_t n_lanes = simd::get_row_kernels().n_float_lanes / (is_quantized ? 1 : 2);
  panel_offsets_.resize(tree_.n_nodes());
  std::size_t padded_size = 0;
  for (const std::size_t leaf : tree_.leaves()) {
    panel_offsets_[leaf] = padded_size;
    padded_size += base::round_up(tree_[leaf].size(), n_lanes);
  }
  if (is_quantized) {
    quantized_panels_.emplace(quantizer_.emplace(rows_, max_abs_), padded_size);
    const bool is_small = size() * space_.n_dims() <= kMaxCachedElements;
    if (space_.metric() == Metric::mahalanobis || (space_.has_transform() && is_small))
      transformed_points_ = data::DenseMatrix::make_uninitialized(size(), space_.n_dims());
  } else {
    float64_panels_ = linalg::Float64Panels(padded_size, space_.n_dims());
  }

  parallel::PerWorker<data::RowReader> readers(executor);
  const parallel::ChunkSchedule schedule = tree_.make_leaf_schedule(3 * space_.read_ns());
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t leaf_index = chunk.begin; leaf_index < chunk.end; ++leaf_index) {
      const std::size_t leaf_id = tree_.leaves()[leaf_index];
      const KdTree::Node& leaf = tree_[leaf_id];
      const std::size_t panel_offset = panel_offsets_[leaf_id];
      const auto pack_block = [&](simd::RowPointers points, std::size_t offset,
                                  std::size_t n_points) {
        if (is_quantized) quantized_panels_->encode_points(panel_offset + offset, points, n_points);
        for (std::size_t i = 0; i < n_points; ++i) {
          if (!is_quantized) float64_panels_.set_point(panel_offset + offset + i, points[i]);
          if (transformed_points_.rows() > 0)
            transformed_points_.set_row(leaf.begin + offset + i, points[i]);
        }
      };
      readers[chunk].for_each_block(rows_, {&tree_.point_ids()[leaf.begin], leaf.size()},
                                    pack_block);
      is_quantized ? quantized_panels_->pad_panel(panel_offset + leaf.size())
                   : float64_panels_.pad_panel(panel_offset + leaf.size());
    }
  });
}

double SearchIndex::query_ns() const {
  const auto n_points = static_cast<double>(size()), n_dims = static_cast<double>(space_.n_dims());
  if (leaf_format_ == LeafFormat::precomputed)
    return 50 + (matrix_.is_sparse() ? 5 * data::get_mean_row_nnz(matrix_) : n_points);
  if (inverted_index_) return 1000 + inverted_index_->query_ns();
  // The number of points that a query visits is exponential in the dimension, up to all of them.
  const double n_visited = std::min(n_points, 50 * std::exp2(std::min(n_dims / 2, 40.0)));
  return 200 + n_visited * (quantizer_ ? quantizer_->estimate_pair_ns() : 0.15 * n_dims);
}

ExternalQuerySet::ExternalQuerySet(parallel::Executor& executor, const SearchIndex& index,
                                   const distance::MetricRows& rows,
                                   data::InfinityPolicy infinity_policy)
    : rows_(rows), tree_indices_(rows.size(), 0), query_ids_(rows.size()) {
  data::check_shape(rows.matrix(), index.space().n_features());
  index.space().check_domain(executor, rows.matrix(), "X", infinity_policy);
  std::iota(query_ids_.begin(), query_ids_.end(), 0);
  if (index.space().metric() == Metric::precomputed) return;
  if (!index.space().needs_only_domain_check()) data::check_query_rows(executor, rows_);
  if (index.matrix().is_sparse()) return;

  struct QueryLocation {
    std::size_t tree_index, query_id;
  };
  base::Buffer<QueryLocation> locations(rows.size());
  const KdTree& tree = index.tree();
  index.embedding().embed_rows(
      executor, rows_, [&](std::size_t first, simd::RowPointers embedded, std::size_t n_rows) {
        std::size_t leaves[LowerBoundEmbedding::kBlockRows];
        tree.find_leaves(embedded, n_rows, leaves);
        for (std::size_t i = 0; i < n_rows; ++i)
          locations[first + i] = {tree[leaves[i]].begin, first + i};
      });
  parallel::radix_sort(executor, locations, index.size(),
                       [](const QueryLocation& location) { return location.tree_index; });
  for (std::size_t i = 0; i < locations.size(); ++i) {
    tree_indices_[i] = locations[i].tree_index;
    query_ids_[i] = locations[i].query_id;
  }
}

}  // namespace mlx::classic::index
