// Reads rows as dense arrays of float or double, whatever the dtype and layout of the matrix.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "base/buffer.hpp"
#include "data/row_source.hpp"
#include "data/sparse.hpp"
#include "simd/types.hpp"

namespace mlx::classic::data {

/// Prefetches a row that will soon be read out of order. The hardware prefetcher covers the
/// remainder of a long row.
inline void prefetch_row(MatrixView x, std::size_t row) {
  if (x.is_sparse()) {
    return visit_csr_arrays(x,
                            [first = x.row_offset(row)](const auto* values, const auto* columns) {
                              __builtin_prefetch(values + first);
                              __builtin_prefetch(columns + first);
                            });
  }
  // Up to 8 cache lines of 64 bytes, and the last byte in case the row is not aligned.
  const std::size_t byte_count = std::min<std::size_t>(x.cols() * get_itemsize(x.dtype()), 512);
  for (std::size_t offset = 0; offset < byte_count; offset += 64)
    __builtin_prefetch(x.row_bytes(row) + offset);
  __builtin_prefetch(x.row_bytes(row) + byte_count - 1);
}

/// Writes a row of the dense matrix `x` to `out`. Unless `origin` is empty, it is subtracted in
/// float64, before rounding to T.
template <class T>
void copy_row(const MatrixView& x, std::size_t row, T* out, Span<double> origin = {}) {
  const auto convert_row = [&, n_dims = x.cols()](const auto* values) {
    if (origin.empty()) {
      std::copy_n(values, n_dims, out);
    } else {
      for (std::size_t j = 0; j < n_dims; ++j) out[j] = T(values[j] - origin[j]);
    }
  };
  x.dtype() == DType::float32 ? convert_row(x.row<float>(row)) : convert_row(x.row<double>(row));
}

/// Holds one thread's buffers. Rows that need no conversion are read in place. Sparse rows are
/// densified; SparseRow reads them as entries.
class RowReader {
 public:
  static constexpr std::size_t kMaxBlockRows = 128;

  /// Pointers to the selected rows, minus `origin` unless it is empty. They are valid until the
  /// next read. T = float and `origin` require a dense source without a transform.
  template <class T = double>
  const T* const* read(const RowSource& source, IndexView selection, Span<double> origin = {}) {
    const T** pointers =
        base::ensure_capacity(std::get<base::Buffer<const T*>>(pointers_), selection.size());
    if (selection.size() == 0) return pointers;
    const bool is_untransformed_dense = !source.is_sparse() && source.format().transform == nullptr;
    if (is_untransformed_dense && origin.empty() && source.matrix().dtype() == kDTypeOf<T>) {
      locate_rows(source, selection, pointers);
      return pointers;
    }
    const std::size_t n_dims = source.n_dims();
    T* values =
        base::ensure_capacity(std::get<base::Buffer<T>>(values_), selection.size() * n_dims);
    for (std::size_t i = 0; i < selection.size(); ++i) pointers[i] = values + i * n_dims;
    if constexpr (std::is_same_v<T, double>) {
      // For a few elements, the inlined loop below is faster than a call to a kernel.
      constexpr std::size_t kMaxInlineElements = 32;
      if (!is_untransformed_dense ||
          (origin.empty() && selection.size() * n_dims > kMaxInlineElements)) {
        convert_rows(source, selection, values);
        return pointers;
      }
    }
    for (std::size_t i = 0; i < selection.size(); ++i)
      copy_row(source.matrix(), source.get_matrix_row(selection[i]), values + i * n_dims, origin);
    return pointers;
  }

  /// As `read`, with the shape that the kernels take.
  template <class T = double>
  simd::BasicRowSlice<T> read_block(const RowSource& source, IndexView selection,
                                    Span<double> origin = {}) {
    return {read<T>(source, selection, origin), selection.size(), /*first_col=*/0, source.n_dims()};
  }

  /// Calls visit(row pointers, offset in `selection`, row count) on blocks that fit the L1 cache.
  template <class Visit>
  void for_each_block(const RowSource& source, IndexView selection, const Visit& visit) {
    // 2048 doubles are 16 KiB.
    const std::size_t block_size =
        std::clamp<std::size_t>(2048 / source.n_dims(), 2, kMaxBlockRows);
    for (std::size_t offset = 0; offset < selection.size(); offset += block_size) {
      const std::size_t row_count = std::min(block_size, selection.size() - offset);
      const simd::RowPointers rows = read(source, selection.slice(offset, row_count));
      if (offset + 2 * row_count <= selection.size())
        prefetch_block(source, selection.slice(offset + row_count, row_count));
      visit(rows, offset, row_count);
    }
  }

  /// Writes the selected rows to `out`, contiguously.
  void read_into(const RowSource& source, IndexView selection, double* out);

 private:
  /// Scattered rows are prefetched together, so that their cache misses overlap. The hardware
  /// prefetcher takes over after a row's first few cache lines.
  template <class T>
  static void locate_rows(const RowSource& source, IndexView selection, const T** pointers) {
    const MatrixView x = source.matrix();
    const IndexView row_indices = source.row_indices();
    if (selection.is_range() && row_indices.is_range()) {
      const std::size_t first = row_indices[selection[0]];
      for (std::size_t i = 0; i < selection.size(); ++i) pointers[i] = x.row<T>(first + i);
      return;
    }
    // Up to 4 cache lines of 64 bytes.
    const std::size_t prefetch_size = std::min(x.cols(), 256 / sizeof(T));
    for (std::size_t i = 0; i < selection.size(); ++i) {
      pointers[i] = x.row<T>(row_indices[selection[i]]);
      for (std::size_t j = 0; j < prefetch_size; j += 64 / sizeof(T))
        __builtin_prefetch(pointers[i] + j);
      __builtin_prefetch(pointers[i] + prefetch_size - 1);
    }
  }

  /// Densifies, converts and transforms the selected rows into `out`, with the stride
  /// source.n_dims().
  void convert_rows(const RowSource& source, IndexView selection, double* out);

  /// Overlaps the loading of the next block with the work on the current one.
  static void prefetch_block(const RowSource& source, IndexView selection);

  std::tuple<base::Buffer<const float*>, base::Buffer<const double*>> pointers_;
  std::tuple<base::Buffer<float>, base::Buffer<double>> values_;
  /// The float64 rows that are copied to be transformed.
  base::Buffer<const double*> input_pointers_;
  /// The scratch memory of RowTransform::transform_rows.
  base::Buffer<double> scratch_;
};

}  // namespace mlx::classic::data
