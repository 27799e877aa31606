// The input of RowReader and SparseRow: all or some rows of a dense or sparse matrix, optionally
// transformed.
#pragma once

#include <cstddef>

#include "base/buffer.hpp"
#include "data/dense_matrix.hpp"
#include "data/index_view.hpp"
#include "data/sparse.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::data {

/// A function that RowReader applies to the rows that it reads, with one call per block.
class RowTransform {
 public:
  /// Transforms `row_count` rows in place. Their stride is the number of output columns.
  virtual void transform_rows(double* rows, std::size_t row_count,
                              base::Buffer<double>& scratch) const = 0;

 protected:
  RowTransform() = default;
  RowTransform(const RowTransform&) = default;
  RowTransform& operator=(const RowTransform&) = default;
  ~RowTransform() = default;
};

/// The transform and the shape of the rows that RowReader returns for a source.
struct RowFormat {
  /// Null if the stored values are returned unchanged.
  const RowTransform* transform;
  /// The number of columns of a row, after `transform`.
  std::size_t n_dims;
  /// The estimated time to read and transform one dense row.
  double read_ns;
  /// Whether `transform` is L2 normalization, the only transform that sparse rows support. It
  /// appends one column, which is 1 for a zero row and otherwise 0.
  bool is_normalized;
};

/// The estimated time to read one untransformed dense row.
constexpr double estimate_read_ns(std::size_t column_count) {
  return 2 + 0.3 * double(column_count);
}

/// Borrows the matrix, the row indices and the transform. A MatrixView converts to it implicitly.
class RowSource {
 public:
  RowSource(MatrixView matrix) : RowSource(matrix, IndexView::range(0, matrix.rows())) {}
  /// Row i of the source is row `row_indices[i]` of `matrix`.
  RowSource(MatrixView matrix, IndexView row_indices)
      : RowSource(matrix, row_indices,
                  {/*transform=*/nullptr, matrix.cols(), estimate_read_ns(matrix.cols()),
                   /*is_normalized=*/false}) {}
  RowSource(MatrixView matrix, IndexView row_indices, const RowFormat& format)
      : matrix_(matrix), row_indices_(row_indices), format_(format) {}

  std::size_t size() const { return row_indices_.size(); }
  std::size_t n_dims() const { return format_.n_dims; }
  const MatrixView& matrix() const { return matrix_; }
  const IndexView& row_indices() const { return row_indices_; }
  const RowFormat& format() const { return format_; }
  bool is_sparse() const { return matrix_.is_sparse(); }

  /// The index in matrix() of the source's `row`.
  std::size_t get_matrix_row(std::size_t row) const { return row_indices_[row]; }

  /// A schedule for a parallel loop that reads each row and spends `work_ns` on it.
  parallel::ChunkSchedule make_schedule(double work_ns, std::size_t max_chunk_size = 1024) const {
    const double read_ns = is_sparse() ? 10 + 2 * get_mean_row_nnz(matrix_) : format_.read_ns;
    return {size(), read_ns + work_ns, max_chunk_size};
  }

  /// Returns a dense float64 copy of the selected rows or of all rows, after the transform.
  DenseMatrix to_dense(IndexView selection) const;
  DenseMatrix to_dense(parallel::Executor& executor) const;
  DenseMatrix to_dense() const { return to_dense(IndexView::range(0, size())); }

 private:
  MatrixView matrix_;
  IndexView row_indices_;
  RowFormat format_;
};

/// A copy of some rows of `x` that preserves its dtype and its dense or sparse layout.
Matrix copy_rows(parallel::Executor& executor, MatrixView x, IndexView row_indices);
/// A modifiable copy of some rows of the dense matrix `x`, with the same dtype.
MatrixBuilder copy_dense_rows(parallel::Executor& executor, MatrixView x, IndexView row_indices);

}  // namespace mlx::classic::data
