// Reads one row as (column, value) entries, whatever the dtype and layout of the matrix.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.hpp"
#include "data/row_source.hpp"

namespace mlx::classic::data {

/// Entries in ascending order of column. Reading another row reuses the buffers.
class SparseRow {
 public:
  /// Reads the stored entries of a sparse row, or the nonzero elements of a dense one. The source's
  /// transform must be L2 normalization or none.
  void read(const RowSource& source, std::size_t row);
  /// Stores the nonzero elements of `values`, which has `n_dims` elements.
  void assign_nonzeros(const double* values, std::size_t n_dims);

  std::size_t size() const { return size_; }
  const std::uint32_t* columns() const { return columns_.data(); }
  const double* values() const { return values_.data(); }

  /// These norms may round differently from the dense kernels.
  double compute_l1_norm() const;
  double compute_squared_norm() const;

 private:
  /// Allocates for `nnz` entries, and discards the current ones.
  void reserve(std::size_t nnz);
  void normalize(std::size_t column_count);

  std::size_t size_ = 0;
  base::Buffer<std::uint32_t> columns_;
  base::Buffer<double> values_;
};

}  // namespace mlx::classic::data
