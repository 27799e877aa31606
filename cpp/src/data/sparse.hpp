// Reads and builds matrices in compressed sparse row (CSR) format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::data {

/// Calls visit(values, indices) with typed pointers to the arrays of the sparse matrix `x`.
template <class Visit>
void visit_csr_arrays(MatrixView x, const Visit& visit) {
  const auto dispatch_dtype = [&](const auto* indices) {
    x.dtype() == DType::float32 ? visit(x.row<float>(0), indices)
                                : visit(x.row<double>(0), indices);
  };
  const void* indices = x.csr_structure().indices;
  x.csr_structure().is_int64 ? dispatch_dtype(static_cast<const std::int64_t*>(indices))
                             : dispatch_dtype(static_cast<const std::int32_t*>(indices));
}

/// Calls visit(column, value) for each stored entry of a sparse row, in ascending order of column.
template <class Visit>
void for_each_stored_entry(MatrixView x, std::size_t row, const Visit& visit) {
  visit_csr_arrays(x, [&](const auto* values, const auto* indices) {
    for (std::size_t i = x.row_offset(row), end = x.row_offset(row + 1); i < end; ++i)
      visit(std::size_t(indices[i]), double(values[i]));
  });
}

/// Calls visit(column, value) for each nonzero element of a dense row, or for each stored entry of
/// a sparse row, including explicit zeros.
template <class Visit>
void for_each_nonzero(MatrixView x, std::size_t row, const Visit& visit) {
  if (x.is_sparse()) return for_each_stored_entry(x, row, visit);
  for (std::size_t column = 0; column < x.cols(); ++column) {
    if (x(row, column) != 0) visit(column, x(row, column));
  }
}

/// Returns the stored values of a sparse row, as a dense view of shape (1, nnz of the row).
inline MatrixView view_stored_values(MatrixView x, std::size_t row) {
  const std::size_t offset = x.row_offset(row);
  return {x.row<char>(0) + offset * get_itemsize(x.dtype()), x.dtype(), /*rows=*/1,
          x.row_offset(row + 1) - offset, /*stride=*/0};
}

/// Returns the mean number of stored entries per row, which is x.cols() for a dense matrix.
inline double get_mean_row_nnz(MatrixView x) {
  return x.is_sparse() ? double(x.row_offset(x.rows()) - x.row_offset(0)) / double(x.rows())
                       : double(x.cols());
}

/// The arrays of a sparse matrix that is being built.
struct CsrStorage {
  /// Takes `row_offsets` as `indptr`, and allocates uninitialized `values` and `indices`.
  CsrStorage(DType dtype, base::Buffer<std::int64_t> row_offsets);

  /// Shape (1, nnz).
  MatrixBuilder values;
  base::Buffer<std::int64_t> indptr, indices;
};

/// Returns a matrix that owns `storage`, without validation. The indices of each row must be
/// strictly increasing.
Matrix make_csr_matrix(std::shared_ptr<CsrStorage> storage, std::size_t column_count);

}  // namespace mlx::classic::data
