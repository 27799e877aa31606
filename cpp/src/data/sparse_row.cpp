#include "data/sparse_row.hpp"

#include <algorithm>
#include <cmath>

#include "data/canonical_sum.hpp"
#include "data/sparse.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic::data {

void SparseRow::reserve(std::size_t nnz) {
  // assign_nonzeros writes one entry ahead, and normalize gives a zero row one entry.
  base::ensure_capacity(columns_, nnz + 1);
  base::ensure_capacity(values_, nnz + 1);
  size_ = 0;
}

void SparseRow::read(const RowSource& source, std::size_t row) {
  const MatrixView x = source.matrix();
  const std::size_t matrix_row = source.get_matrix_row(row);
  reserve(x.is_sparse() ? view_stored_values(x, matrix_row).cols() : x.cols());
  std::size_t nnz = 0;
  for_each_nonzero(
      x, matrix_row,
      [&, columns = columns_.data(), values = values_.data()](std::size_t column, double value) {
        columns[nnz] = std::uint32_t(column);
        values[nnz++] = value;
      });
  size_ = nnz;
  if (source.format().is_normalized) normalize(x.cols());
}

void SparseRow::assign_nonzeros(const double* values, std::size_t n_dims) {
  reserve(n_dims - std::count(values, values + n_dims, 0.0));
  for (std::size_t column = 0; column < n_dims; ++column) {
    columns_[size_] = std::uint32_t(column);
    values_[size_] = values[column];
    size_ += values[column] != 0 ? 1 : 0;
  }
}

void SparseRow::normalize(std::size_t column_count) {
  const auto scale_values = [&](double factor) {
    for (std::size_t i = 0; i < size_; ++i) values_[i] *= factor;
  };
  const auto sum_squares = [&] {
    CanonicalSum sum(column_count);
    for (std::size_t i = 0; i < size_; ++i) sum.add_term(columns_[i], values_[i] * values_[i]);
    return sum.compute_total();
  };
  double squared_norm = sum_squares();
  // Rescale by a power of two if the squares may have underflowed or overflowed.
  if (squared_norm < 0x1p-800 || squared_norm > 0x1p800) {
    scale_values(squared_norm < 1 ? 0x1p700 : 0x1p-700);
    squared_norm = sum_squares();
  }
  if (squared_norm != 0) return scale_values(1 / std::sqrt(squared_norm));
  // A zero row becomes a 1 in the appended column. See RowFormat::is_normalized.
  size_ = 1;
  columns_[0] = std::uint32_t(column_count);
  values_[0] = 1;
}

double SparseRow::compute_l1_norm() const {
  double sum = 0;
  for (std::size_t i = 0; i < size_; ++i) sum += std::abs(values_[i]);
  return sum;
}

double SparseRow::compute_squared_norm() const {
  const double* data = values_.data();
  double sum = 0;
  if (size_ < 32) {  // a vector load would stall on the scalar stores that just wrote the values
    for (std::size_t i = 0; i < size_; ++i) sum += data[i] * data[i];
  } else {
    simd::get_linalg_kernels().gemv({&data, /*n_rows=*/1, /*first_col=*/0, size_}, data, &sum);
  }
  return sum;
}

}  // namespace mlx::classic::data
