// Matrix-vector products with a block of rows of a dense or sparse matrix, for linear models.
#pragma once

#include <cstddef>

#include "data/row_reader.hpp"
#include "data/sparse.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linalg {

/// Holds one thread's buffers. Below, B is the block that was read last.
class RowBlock {
 public:
  static constexpr std::size_t kMaxRows = 32;

  /// Borrows `x`.
  explicit RowBlock(MatrixView x) : source_(x) {}

  /// Selects the rows of the block. Borrows `row_indices` until the next read.
  void read(data::IndexView row_indices) {
    row_indices_ = row_indices;
    if (!source_.is_sparse()) dense_rows_ = reader_.read_block(source_, row_indices);
  }

  /// out = B * weights.
  void gemv(const double* weights, double* out) const {
    if (!source_.is_sparse()) return simd::get_linalg_kernels().gemv(dense_rows_, weights, out);
    for (std::size_t i = 0; i < row_indices_.size(); ++i) {
      double sum = 0;
      data::for_each_stored_entry(
          source_.matrix(), row_indices_[i],
          [&](std::size_t column, double value) { sum += value * weights[column]; });
      out[i] = sum;
    }
  }

  /// sums += B' * scales.
  void add_scaled_rows(Span<double> scales, double* sums) const {
    if (!source_.is_sparse())
      return simd::get_matrix_kernels<double>().add_weighted_rows(dense_rows_, scales.data(), sums);
    for (std::size_t i = 0; i < scales.size(); ++i) {
      data::for_each_stored_entry(source_.matrix(), row_indices_[i],
                                  [sums, scale = scales[i]](std::size_t column, double value) {
                                    sums[column] += scale * value;
                                  });
    }
  }

  double compute_first_row_squared_norm() const {
    double sum = 0;
    if (source_.is_sparse()) {
      data::for_each_stored_entry(
          source_.matrix(), row_indices_[0],
          [&](std::size_t /*column*/, double value) { sum += value * value; });
    } else {
      simd::get_linalg_kernels().gemv(
          {dense_rows_.rows, /*n_rows=*/1, /*first_col=*/0, dense_rows_.n_cols},
          dense_rows_.rows[0], &sum);
    }
    return sum;
  }

 private:
  data::RowSource source_;
  data::IndexView row_indices_ = data::IndexView::range(0, 0);
  data::RowReader reader_;
  /// Unused if the matrix is sparse.
  simd::RowSlice dense_rows_{};
};

}  // namespace mlx::classic::linalg
