// Implements sparse_table: validates a caller's CSR arrays and, if necessary, converts them to the
// canonical format, in which each row's indices are sorted and unique.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "base/tie_breaking.hpp"
#include "data/sparse.hpp"
#include "mlx/classic/sparse.hpp"
#include "parallel/executor.hpp"
#include "simd/sorting.hpp"

namespace mlx::classic {
namespace {

/// Requires `indptr` to start at 0, to be nondecreasing, and to end at no more than `nnz`.
template <class Index>
void check_indptr(Span<Index> indptr, std::size_t nnz) {
  base::check_argument(!indptr.empty(), "indptr must have n_rows + 1 elements, got 0");
  base::check_argument(indptr[0] == 0, "indptr must start at 0, got ", indptr[0]);
  if (const Index* next = std::is_sorted_until(indptr.begin(), indptr.end());
      next != indptr.end()) {
    base::throw_error("indptr must be nondecreasing, got ", next[0], " after ", next[-1],
                      " at index ", next - indptr.begin());
  }
  const Index last_offset = indptr[indptr.size() - 1];
  base::check_argument(std::size_t(last_offset) <= nnz,
                       "indptr must end at no more than the number of stored values, ", nnz,
                       ", got ", last_offset);
}

/// Requires the indices [begin, end) of `row` to be in [0, column_count). Returns whether they are
/// strictly increasing.
template <class Index>
bool check_row_indices(const Index* begin, const Index* end, std::size_t row,
                       std::size_t column_count) {
  if (begin == end) return true;
  Index is_unsorted = 0;  // not a bool, so that the loop vectorizes
  for (const Index* next = begin + 1; next < end; ++next) is_unsorted |= next[-1] < next[0] ? 0 : 1;
  const auto [min_index, max_index] =
      is_unsorted == 0 ? std::pair(begin, end - 1) : std::minmax_element(begin, end);
  base::check_argument(*min_index >= 0 && std::size_t(*max_index) < column_count,
                       "the indices of a sparse matrix must be in [0, ", column_count, "), got ",
                       *min_index < 0 ? *min_index : *max_index, " in row ", row);
  return is_unsorted == 0;
}

/// Requires all indices to be in [0, column_count). Returns whether the format is canonical.
template <class Index>
bool check_csr_indices(parallel::Executor& executor, Span<Index> indices, Span<Index> indptr,
                       std::size_t column_count) {
  const std::size_t row_count = indptr.size() - 1;
  const parallel::ChunkSchedule schedule(
      row_count,
      /*iteration_ns=*/5 + 0.3 * double(indices.size()) / double(row_count));
  const double unsorted_count = executor.parallel_sum(schedule, [&](const parallel::Chunk& chunk) {
    double count = 0;
    for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
      if (!check_row_indices(indices.data() + indptr[row], indices.data() + indptr[row + 1], row,
                             column_count))
        ++count;
    }
    return count;
  });
  return unsorted_count == 0;
}

/// Sets `order` to the stable argsort of one row's `nnz` indices.
template <class Index>
void argsort_row_indices(const Index* indices, std::size_t nnz, std::size_t column_count,
                         std::vector<std::size_t>& order) {
  // The limits of the SIMD sorting kernel.
  constexpr std::size_t kMaxKernelKeys = 128, kMaxKernelColumns = 1 << 24;
  order.resize(nnz);
  if (nnz > kMaxKernelKeys || column_count > kMaxKernelColumns) {
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return base::precedes_ascending(indices[a], a, indices[b], b);
    });
    return;
  }
  std::uint32_t keys[kMaxKernelKeys] = {};
  std::int32_t ranks[kMaxKernelKeys];
  std::copy_n(indices, nnz, keys);
  simd::get_sorting_kernels().compute_sorted_positions(keys, nnz, ranks);
  for (std::size_t i = 0; i < nnz; ++i) order[ranks[i]] = i;
}

/// Returns a copy in which each row is sorted by column, and duplicate entries are summed.
template <class T, class Index>
Matrix make_canonical_copy(parallel::Executor& executor, Span<T> values, Span<Index> indices,
                           Span<Index> indptr, std::size_t column_count) {
  const std::size_t row_count = indptr.size() - 1;
  base::Buffer<std::int64_t> row_offsets(row_count + 1);
  std::copy(indptr.begin(), indptr.end(), row_offsets.begin());
  const auto storage = std::make_shared<data::CsrStorage>(kDTypeOf<T>, std::move(row_offsets));
  T* out_values = storage->values.template mutable_data<T>();
  std::int64_t* out_indices = storage->indices.data();

  // Each row is first written at its original offset, and is shorter if it had duplicates.
  base::Buffer<std::int64_t> row_nnz(row_count);
  const parallel::ChunkSchedule schedule(
      row_count,
      /*iteration_ns=*/10 + 5 * double(indices.size()) / double(row_count));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<std::size_t> order;
    for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
      const std::int64_t begin = indptr[row];
      std::int64_t end = begin;
      argsort_row_indices(indices.data() + begin, indptr[row + 1] - begin, column_count, order);
      for (const std::size_t i : order) {
        if (end > begin && out_indices[end - 1] == indices[begin + i]) {
          out_values[end - 1] += values[begin + i];
        } else {
          out_indices[end] = indices[begin + i];
          out_values[end++] = values[begin + i];
        }
      }
      row_nnz[row] = end - begin;
    }
  });

  // Makes the rows adjacent again.
  for (std::size_t row = 0; row < row_count; ++row) {
    const std::int64_t old_offset = indptr[row], new_offset = storage->indptr[row];
    for (std::int64_t i = 0; new_offset < old_offset && i < row_nnz[row]; ++i) {
      out_values[new_offset + i] = out_values[old_offset + i];
      out_indices[new_offset + i] = out_indices[old_offset + i];
    }
    storage->indptr[row + 1] = new_offset + row_nnz[row];
  }
  return data::make_csr_matrix(storage, column_count);
}

}  // namespace

template <class T, class Index>
Matrix sparse_table(Span<T> values, Span<Index> indices, Span<Index> indptr, std::size_t cols,
                    std::shared_ptr<void> owner, const Execution& execution) {
  base::check_argument(indices.size() == values.size(),
                       "the indices of a sparse matrix must have shape (nnz,) = (", values.size(),
                       ",), got (", indices.size(), ",)");
  check_indptr(indptr, values.size());
  const std::size_t rows = indptr.size() - 1;
  base::check_argument(cols < INT32_MAX && rows < INT32_MAX,
                       "a sparse matrix must have fewer than ", INT32_MAX,
                       " rows and columns, got shape (", rows, ", ", cols, ")");
  parallel::Executor executor(execution);
  if (rows > 0 && !check_csr_indices(executor, indices, indptr, cols))
    return make_canonical_copy(executor, values, indices, indptr, cols);
  const CsrStructure structure{indptr.data(), indices.data(), std::is_same_v<Index, std::int64_t>};
  return Matrix::wrap({values.data(), kDTypeOf<T>, rows, cols, structure}, std::move(owner));
}

#define MLX_INSTANTIATE_SPARSE_TABLE(T, Index)                                 \
  template Matrix sparse_table(Span<T>, Span<Index>, Span<Index>, std::size_t, \
                               std::shared_ptr<void>, const Execution&);
MLX_INSTANTIATE_SPARSE_TABLE(float, std::int32_t)
MLX_INSTANTIATE_SPARSE_TABLE(float, std::int64_t)
MLX_INSTANTIATE_SPARSE_TABLE(double, std::int32_t)
MLX_INSTANTIATE_SPARSE_TABLE(double, std::int64_t)
#undef MLX_INSTANTIATE_SPARSE_TABLE

}  // namespace mlx::classic
