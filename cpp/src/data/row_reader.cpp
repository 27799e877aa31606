#include "data/row_reader.hpp"

#include <algorithm>

#include "simd/row_ops.hpp"
#include "simd/types.hpp"

namespace mlx::classic::data {
namespace {

/// Whether the selected rows are adjacent in memory.
bool is_contiguous(const RowSource& source, IndexView selection) {
  return selection.is_range() && source.row_indices().is_range() &&
         source.matrix().stride() == std::ptrdiff_t(source.matrix().cols());
}

}  // namespace

void RowReader::read_into(const RowSource& source, IndexView selection, double* out) {
  for_each_block(source, selection, [&](simd::RowPointers rows, std::size_t, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) out = std::copy_n(rows[i], source.n_dims(), out);
  });
}

void RowReader::convert_rows(const RowSource& source, IndexView selection, double* out) {
  const MatrixView x = source.matrix();
  const std::size_t row_count = selection.size(), n_dims = source.n_dims();
  if (x.is_sparse()) {
    std::fill_n(out, row_count * n_dims, 0.0);
    for (std::size_t i = 0; i < row_count; ++i)
      for_each_stored_entry(
          x, source.get_matrix_row(selection[i]),
          [&](std::size_t column, double value) { out[i * n_dims + column] = value; });
  } else if (x.dtype() == DType::float64) {
    const double** rows = base::ensure_capacity(input_pointers_, row_count);
    locate_rows(source, selection, rows);
    for (std::size_t i = 0; i < row_count; ++i) std::copy_n(rows[i], x.cols(), out + i * n_dims);
  } else if (is_contiguous(source, selection) && x.cols() == n_dims) {
    simd::get_row_kernels().convert_to_double(x.row<float>(source.get_matrix_row(selection[0])),
                                              row_count * n_dims, out);
  } else {
    const auto convert_to_double = simd::get_row_kernels().convert_to_double;
    const float** rows =
        base::ensure_capacity(std::get<base::Buffer<const float*>>(pointers_), row_count);
    locate_rows(source, selection, rows);
    // For fewer columns, the overhead of calling the kernel exceeds its benefit.
    constexpr std::size_t kMinKernelColumns = 16;
    for (std::size_t i = 0; i < row_count; ++i) {
      if (x.cols() < kMinKernelColumns) {
        std::copy_n(rows[i], x.cols(), out + i * n_dims);
      } else {
        convert_to_double(rows[i], x.cols(), out + i * n_dims);
      }
    }
  }
  if (const RowTransform* transform = source.format().transform)
    transform->transform_rows(out, row_count, scratch_);
}

void RowReader::prefetch_block(const RowSource& source, IndexView selection) {
  // A larger block would evict the current one.
  constexpr std::size_t kMaxPrefetchBytes = 8 << 10;
  const MatrixView& x = source.matrix();
  const std::size_t byte_count = selection.size() * x.cols() * get_itemsize(x.dtype());
  if (byte_count > kMaxPrefetchBytes || !is_contiguous(source, selection)) return;
  const char* first = x.row_bytes(source.get_matrix_row(selection[0]));
  // One prefetch per 64-byte cache line.
  for (std::size_t offset = 0; offset < byte_count; offset += 64)
    __builtin_prefetch(first + offset);
}

}  // namespace mlx::classic::data
