// The dot products of sparse rows with the rows of a small dense matrix.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linalg {

/// A sparse row is passed as `nnz` pairs of `columns` and `values`.
class SparseDenseProduct {
 public:
  /// Borrows `dense`, which must be float64. `expected_nnz` estimates how many sparse entries will
  /// be multiplied in total. If they are enough to amortize it, a transposed copy of `dense` is
  /// built, in which each entry reads one contiguous row.
  SparseDenseProduct(parallel::Executor& executor, MatrixView dense, double expected_nnz)
      : dense_(dense) {
    if (dense.rows() < 3 || expected_nnz < 2 * double(dense.cols())) return;
    const std::size_t stride = padded_size();
    transpose_.resize(dense.cols() * stride);
    const parallel::ChunkSchedule schedule(dense.cols(), double(stride), /*max_grain=*/256);
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      for (std::size_t i = 0; i < stride; ++i) {
        // The padding repeats the last row.
        const double* row = dense.row<double>(std::min(i, dense.rows() - 1));
        for (std::size_t j = chunk.begin; j < chunk.end; ++j) transpose_[j * stride + i] = row[j];
      }
    });
  }

  /// The required size of `sums` in add_dot_products.
  std::size_t padded_size() const { return base::round_up(dense_.rows(), simd::kMaxLanes / 2); }

  /// The dot product of a sparse row with one dense row.
  template <class Index>
  double dot(std::size_t dense_row, const Index* columns, const double* values,
             std::size_t nnz) const {
    const double* row = dense_.row<double>(dense_row);
    double sum = 0;
    for (std::size_t i = 0; i < nnz; ++i) sum += values[i] * row[columns[i]];
    return sum;
  }

  /// Adds the dot product of a sparse row with dense row i to sums[i], for every i.
  template <class Index>
  void add_dot_products(const Index* columns, const double* values, std::size_t nnz,
                        double* sums) const {
    if (transpose_.empty()) {
      for (std::size_t i = 0; i < dense_.rows(); ++i) sums[i] += dot(i, columns, values, nnz);
      return;
    }
    constexpr std::size_t kBlockSize = 128;
    const double* row_pointers[kBlockSize];
    for (std::size_t first = 0; first < nnz; first += kBlockSize) {
      const std::size_t block_size = std::min(kBlockSize, nnz - first);
      for (std::size_t i = 0; i < block_size; ++i)
        row_pointers[i] = &transpose_[columns[first + i] * padded_size()];
      simd::get_matrix_kernels<double>().add_weighted_rows(
          {row_pointers, block_size, /*first_col=*/0, padded_size()}, values + first, sums);
    }
  }

 private:
  MatrixView dense_;
  /// Empty, or of shape (dense_.cols(), padded_size()).
  base::Buffer<double> transpose_;
};

}  // namespace mlx::classic::linalg
