#include "data/row_source.hpp"

#include <algorithm>
#include <cstring>

#include "data/row_reader.hpp"

namespace mlx::classic::data {
namespace {

Matrix copy_sparse_rows(parallel::Executor& executor, MatrixView x, IndexView row_indices) {
  base::Buffer<std::int64_t> indptr(row_indices.size() + 1, 0);
  for (std::size_t i = 0; i < row_indices.size(); ++i)
    indptr[i + 1] = indptr[i] + std::int64_t(view_stored_values(x, row_indices[i]).cols());
  const auto result = std::make_shared<CsrStorage>(x.dtype(), std::move(indptr));
  executor.for_each_chunk(
      parallel::ChunkSchedule(row_indices.size(), /*iteration_ns=*/5 + get_mean_row_nnz(x)),
      [&](const parallel::Chunk& chunk) {
        visit_csr_arrays(x, [&](const auto* values, const auto* indices) {
          auto* out = result->values.mutable_data<std::decay_t<decltype(*values)>>();
          for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
            const std::size_t offset = x.row_offset(row_indices[i]);
            const std::size_t nnz = x.row_offset(row_indices[i] + 1) - offset;
            std::copy_n(values + offset, nnz, out + result->indptr[i]);
            std::copy_n(indices + offset, nnz, result->indices.data() + result->indptr[i]);
          }
        });
      });
  return make_csr_matrix(result, x.cols());
}

}  // namespace

DenseMatrix RowSource::to_dense(IndexView selection) const {
  DenseMatrix result = DenseMatrix::make_uninitialized(selection.size(), n_dims());
  RowReader().read_into(*this, selection, result[0]);
  return result;
}

DenseMatrix RowSource::to_dense(parallel::Executor& executor) const {
  DenseMatrix result = DenseMatrix::make_uninitialized(size(), n_dims());
  parallel::PerWorker<RowReader> readers(executor);
  executor.for_each_chunk(make_schedule(/*work_ns=*/2), [&](const parallel::Chunk& chunk) {
    readers[chunk].read_into(*this, chunk, result[chunk.begin]);
  });
  return result;
}

Matrix copy_rows(parallel::Executor& executor, MatrixView x, IndexView row_indices) {
  if (x.is_sparse()) return copy_sparse_rows(executor, x, row_indices);
  return copy_dense_rows(executor, x, row_indices);
}

MatrixBuilder copy_dense_rows(parallel::Executor& executor, MatrixView x, IndexView row_indices) {
  MatrixBuilder result(x.dtype(), row_indices.size(), x.cols());
  const std::size_t row_bytes = x.cols() * get_itemsize(x.dtype());
  executor.for_each_chunk(
      parallel::ChunkSchedule(row_indices.size(), /*iteration_ns=*/3 + 0.1 * double(row_bytes)),
      [&](const parallel::Chunk& chunk) {
        for (std::size_t i = chunk.begin; i < chunk.end; ++i)
          std::memcpy(result.mutable_data<char>() + i * row_bytes, x.row_bytes(row_indices[i]),
                      row_bytes);
      });
  return result;
}

}  // namespace mlx::classic::data
