// A mutable, row-major float64 matrix for an algorithm's working state, such as cluster centers.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::data {

class DenseMatrix {
 public:
  DenseMatrix() = default;
  /// A matrix of zeros.
  DenseMatrix(std::size_t row_count, std::size_t column_count)
      : values_(row_count * column_count, 0.0), rows_(row_count), cols_(column_count) {}

  /// For a caller that sets every element, so that each page is first touched by the thread that
  /// fills it.
  static DenseMatrix make_uninitialized(std::size_t row_count, std::size_t column_count) {
    DenseMatrix matrix(0, column_count);
    matrix.values_.resize(row_count * column_count);
    matrix.rows_ = row_count;
    return matrix;
  }

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  double* operator[](std::size_t row) { return values_.data() + row * cols_; }
  const double* operator[](std::size_t row) const { return values_.data() + row * cols_; }
  void set_row(std::size_t row, const double* values) { std::copy_n(values, cols_, (*this)[row]); }

  MatrixView view() const { return view(cols_); }
  /// A view of the first `column_count` columns.
  MatrixView view(std::size_t column_count) const {
    return {values_.data(), DType::float64, rows_, column_count,
            static_cast<std::ptrdiff_t>(cols_)};
  }

  /// Returns a pointer to each row, which is how the kernels take a matrix.
  base::Buffer<const double*> get_row_pointers() const {
    base::Buffer<const double*> pointers(rows_);
    for (std::size_t row = 0; row < rows_; ++row) pointers[row] = (*this)[row];
    return pointers;
  }

 private:
  base::Buffer<double> values_;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
};

}  // namespace mlx::classic::data
