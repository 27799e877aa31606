// Computes blocks of the kernel matrix, whose rows and columns are both lists of training rows. The
// bits of a value do not depend on the block that it is computed in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "algorithms/svm/kernel_function.hpp"
#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "parallel/executor.hpp"
#include "simd/linalg.hpp"
#include "simd/svm.hpp"
#include "simd/types.hpp"

namespace mlx::classic::svm {

template <class T>
class KernelEvaluator {
 public:
  explicit KernelEvaluator(const TrainingKernel& kernel) : kernel_(&kernel) {}

  /// The number of input elements per row that a kernel value depends on.
  std::size_t n_dims() const { return is_precomputed() ? 1 : kernel_->x.cols(); }

  /// Borrows `columns`, and packs their samples into panels.
  void set_columns(parallel::Executor& executor, data::IndexView columns) {
    columns_ = columns;
    if (is_precomputed()) return;
    T* panels =
        base::ensure_capacity(panels_, base::round_up(columns.size(), simd::kMaxLanes) * n_dims());
    parallel::PerWorker<data::RowReader> readers(executor);
    executor.for_each_chunk(make_schedule(/*n_rows=*/1), [&](const parallel::Chunk& chunk) {
      for (std::size_t first = chunk.begin; first < chunk.end; first += simd::kMaxLanes) {
        const data::IndexView block =
            columns.slice(first, std::min(simd::kMaxLanes, chunk.end - first));
        simd::get_matrix_kernels<T>().pack_panels(read_samples(readers[chunk], block),
                                                  panels + first * n_dims());
      }
    });
  }

  /// Borrows `rows`.
  void set_rows(data::IndexView rows) {
    rows_ = rows;
    if (!is_precomputed()) row_samples_ = read_samples(reader_, rows);
  }

  /// Replaces the rows with their weighted sum. With a linear kernel, its kernel values are the
  /// weighted sum of those of the rows.
  void merge_rows(const double* weights) {
    row_sum_.assign(n_dims(), 0.0);
    simd::get_matrix_kernels<T>().add_weighted_rows(row_samples_, weights, row_sum_.data());
    merged_row_.assign(row_sum_.begin(), row_sum_.end());
    merged_row_pointer_ = merged_row_.data();
    row_samples_ = {&merged_row_pointer_, /*n_rows=*/1, /*first_col=*/0, n_dims()};
  }

  /// Writes to out[i] the values of row i against a chunk of the columns, from make_schedule. Each
  /// out[i] must be padded to a multiple of simd::kMaxLanes.
  void compute_values(const parallel::Chunk& chunk, T* const* out) const {
    if (!is_precomputed()) {
      return simd::get_svm_kernels<T>().compute_kernel_matrix(
          kernel_->params, row_samples_.rows, row_samples_.n_rows, &panels_[chunk.begin * n_dims()],
          chunk.size(), out);
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (std::size_t t = 0; t < chunk.size(); ++t)
        out[i][t] = T(kernel_->x(rows_[i], columns_[chunk.begin + t]));
    }
  }

  /// Splits the columns into chunks whose panels fit the L2 cache, and that are numerous enough to
  /// distribute over threads.
  parallel::ChunkSchedule make_schedule(std::size_t n_rows) const {
    constexpr std::size_t kMaxChunkSize = 256;
    const std::size_t sample_bytes = sizeof(T) * n_dims();
    parallel::ChunkSchedule schedule(
        columns_.size(),
        /*iteration_ns=*/double(n_rows + 16) * (0.3 + 0.003 * double(sample_bytes)));
    // A chunk has a multiple of 32 columns: up to 256 KiB of panels if 32 columns fit in that, and
    // at most about a ninth of all columns.
    schedule.grain = std::clamp<std::size_t>((8 << 10) / sample_bytes, 1, kMaxChunkSize / 32) * 32;
    schedule.grain = std::min(schedule.grain, base::round_up(columns_.size() / 9 + 1, 32));
    return schedule;
  }

 private:
  bool is_precomputed() const { return kernel_->type == Kernel::precomputed; }
  simd::BasicRowSlice<T> read_samples(data::RowReader& reader, data::IndexView rows) const {
    const bool is_centered = kernel_->type == Kernel::linear || kDTypeOf<T> == DType::float32;
    return reader.read_block<T>(kernel_->x, rows, is_centered ? kernel_->origin : Span<double>());
  }

  const TrainingKernel* kernel_;
  data::IndexView rows_ = data::IndexView::range(0, 0), columns_ = rows_;
  data::RowReader reader_;
  simd::BasicRowSlice<T> row_samples_{};
  base::Buffer<T> panels_;
  std::vector<double> row_sum_;
  std::vector<T> merged_row_;
  const T* merged_row_pointer_ = nullptr;
};

}  // namespace mlx::classic::svm
