#include "distance/precomputed_graph.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "data/sparse.hpp"
#include "data/validation.hpp"

namespace mlx::classic::distance {
namespace {

/// (column, distance) pairs.
using EdgeList = std::vector<std::pair<std::size_t, double>>;

/// Returns the transpose of the CSR matrix `x`, as a float64 CSR matrix.
Matrix transpose_csr(parallel::Executor& executor, MatrixView x) {
  const auto for_each_entry = [&](const auto& visit) {
    for (std::size_t row = 0; row < x.rows(); ++row) {
      if (row % 1024 == 0) executor.check_cancellation();
      data::for_each_stored_entry(
          x, row, [&](std::size_t column, double value) { visit(row, column, value); });
    }
  };
  base::Buffer<std::int64_t> offsets(x.cols() + 1, 0);
  for_each_entry([&](std::size_t, std::size_t column, double) { ++offsets[column + 1]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const auto storage = std::make_shared<data::CsrStorage>(DType::float64, offsets);
  for_each_entry([&](std::size_t row, std::size_t column, double value) {
    storage->indices[offsets[column]] = std::int64_t(row);
    storage->values.mutable_data<double>()[offsets[column]++] = value;
  });
  return data::make_csr_matrix(storage, x.rows());
}

/// Sets `edges` to the union of `row` in `a` and in `b`, sorted by column. A column that both store
/// gets the larger distance.
void merge_edges(MatrixView a, MatrixView b, std::size_t row, EdgeList& edges) {
  const auto append_edge = [&](std::size_t column, double value) {
    edges.emplace_back(column, value);
  };
  edges.clear();
  data::for_each_stored_entry(a, row, append_edge);
  const auto a_nnz = std::ptrdiff_t(edges.size());
  data::for_each_stored_entry(b, row, append_edge);
  std::inplace_merge(edges.begin(), edges.begin() + a_nnz, edges.end());
  // Deduplicate in reverse, because the larger distance of a column sorts last.
  const auto has_same_column = [](const auto& u, const auto& v) { return u.first == v.first; };
  edges.erase(edges.begin(), std::unique(edges.rbegin(), edges.rend(), has_same_column).base());
}

}  // namespace

bool is_truncated_graph(MatrixView x) {
  if (!x.is_sparse()) return false;
  for (std::size_t row = 0; row < x.rows(); ++row) {
    if (!data::is_finite_row(x, row)) return false;
  }
  return true;
}

bool has_edge(MatrixView x, std::size_t row) {
  if (x.is_sparse()) return has_edge(data::view_stored_values(x, row), /*row=*/0);
  for (std::size_t column = 0; column < x.cols(); ++column) {
    if (x(row, column) != base::kInfinity) return true;
  }
  return false;
}

Matrix symmetrize_graph(parallel::Executor& executor, MatrixView x, const Distance& distance) {
  // The caller's shape checks reject an empty or non-square matrix.
  if (!is_precomputed_graph(x, distance) || x.rows() != x.cols() || x.rows() == 0)
    return Matrix::wrap(x, /*owner=*/nullptr);
  data::check_precomputed_distances(executor, x, "X", data::InfinityPolicy::no_edge);
  const Matrix transpose = transpose_csr(executor, x);
  const parallel::ChunkSchedule schedule(x.rows(),
                                         /*iteration_ns=*/20 + 10 * data::get_mean_row_nnz(x));
  const auto parallel_for_merged_rows = [&](const auto& visit) {
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      EdgeList edges;
      for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
        merge_edges(x, transpose, row, edges);
        visit(row, edges);
      }
    });
  };

  base::Buffer<std::int64_t> indptr(x.rows() + 1, 0);
  parallel_for_merged_rows([&](std::size_t row, const EdgeList& edges) {
    indptr[row + 1] = std::int64_t(edges.size());
  });
  std::partial_sum(indptr.begin(), indptr.end(), indptr.begin());
  const auto storage = std::make_shared<data::CsrStorage>(x.dtype(), std::move(indptr));
  parallel_for_merged_rows([&](std::size_t row, const EdgeList& edges) {
    std::size_t offset = storage->indptr[row];
    for (const auto& [column, value] : edges) {
      storage->indices[offset] = std::int64_t(column);
      storage->values.set_values(/*row_index=*/0, offset++, &value, /*count=*/1);
    }
  });
  return data::make_csr_matrix(storage, x.cols());
}

}  // namespace mlx::classic::distance
