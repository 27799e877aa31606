#include "algorithms/svm/kernel_matrix.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "simd/linalg.hpp"
#include "simd/svm.hpp"
#include "simd/types.hpp"

namespace mlx::classic::svm {
namespace {

/// The maximum number of variable updates that one pass over the gradient applies.
constexpr std::size_t kUpdateBatchSize = 192;

}  // namespace

template <class T>
KernelMatrix<T>::KernelMatrix(parallel::Executor& executor, const TrainingKernel& kernel,
                              const std::vector<std::size_t>& rows, CacheStorage& cache_storage)
    : executor_(executor),
      rows_(rows),
      is_linear_(kernel.type == Kernel::linear),
      full_row_evaluator_(kernel),
      submatrix_evaluator_(kernel),
      cache_(cache_storage, rows.size(), base::round_up(rows.size(), simd::kMaxLanes)),
      scratch_(executor) {}

/// Whether computing a value takes longer than a random memory access.
template <class T>
bool KernelMatrix<T>::is_kernel_expensive() const {
  return full_row_evaluator_.n_dims() >= 200;
}

template <class T>
const T* const* KernelMatrix<T>::compute_submatrix(const std::vector<std::size_t>& indices) {
  const std::size_t size = indices.size(), stride = base::round_up(size, simd::kMaxLanes);
  T* values = base::ensure_capacity(submatrix_values_, size * stride);
  std::vector<std::size_t> selected_rows, uncached_rows;
  std::vector<T*> uncached_outputs;
  submatrix_rows_.resize(size);
  for (std::size_t i = 0; i < size; ++i) {
    T* out = submatrix_rows_[i] = values + i * stride;
    std::fill(out + size, out + stride, T{0});
    selected_rows.push_back(rows_[indices[i]]);
    if (const T* cached_row = is_kernel_expensive() ? cache_.find_row(indices[i]) : nullptr) {
      for (std::size_t t = 0; t < size; ++t) out[t] = cached_row[indices[t]];
    } else {
      uncached_rows.push_back(selected_rows.back());
      uncached_outputs.push_back(out);
    }
  }
  submatrix_evaluator_.set_columns(executor_, selected_rows);
  submatrix_evaluator_.set_rows(uncached_rows);
  executor_.for_each_chunk(submatrix_evaluator_.make_schedule(uncached_rows.size()),
                           [&](const parallel::Chunk& chunk) {
                             std::array<T*, simd::kMaxSubproblemSize> out;
                             for (std::size_t i = 0; i < uncached_outputs.size(); ++i)
                               out[i] = uncached_outputs[i] + chunk.begin;
                             submatrix_evaluator_.compute_values(chunk, out.data());
                           });
  return submatrix_rows_.data();
}

template <class T>
void KernelMatrix<T>::update_gradient(const std::vector<VariableUpdate>& updates,
                                      double* gradient) {
  if (!std::exchange(are_columns_packed_, true)) full_row_evaluator_.set_columns(executor_, rows_);
  for (std::size_t first = 0; first < updates.size(); first += kUpdateBatchSize)
    apply_update_batch(&updates[first], std::min(kUpdateBatchSize, updates.size() - first),
                       gradient);
}

template <class T>
void KernelMatrix<T>::apply_update_batch(const VariableUpdate* updates, std::size_t n_updates,
                                         double* gradient) {
  std::array<double, kUpdateBatchSize> weights;
  std::array<T*, kUpdateBatchSize> cache_rows{};
  std::vector<std::size_t> cache_misses, uncached_rows;
  cache_.unpin_rows();
  for (std::size_t i = 0; i < n_updates; ++i) {
    weights[i] = -updates[i].delta;
    if (updates[i].index != VariableUpdate::kNoIndex)
      cache_rows[i] = cache_.find_row(updates[i].index);
    if (cache_rows[i] != nullptr) continue;
    cache_misses.push_back(i);
    uncached_rows.push_back(updates[i].row);
  }
  full_row_evaluator_.set_rows(uncached_rows);
  if (is_linear_) {
    // The batch is equivalent to a single update by the weighted sum of its rows.
    full_row_evaluator_.merge_rows(weights.data());
    n_updates = 1;
    cache_misses.resize(1);
    weights[0] = 1;
  } else {
    for (const std::size_t i : cache_misses) {
      if (updates[i].index != VariableUpdate::kNoIndex &&
          (updates[i].is_free || is_kernel_expensive()))
        cache_rows[i] = cache_.allocate_row(updates[i].index);
    }
  }

  parallel::ChunkSchedule schedule = full_row_evaluator_.make_schedule(cache_misses.size());
  schedule.total_ns += 0.1 * double(n_updates * schedule.n_iterations);
  executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    T* scratch = base::ensure_capacity(scratch_[chunk], kUpdateBatchSize * schedule.grain);
    std::array<T*, kUpdateBatchSize> kernel_rows, uncached_outputs;
    for (std::size_t i = 0; i < n_updates; ++i)
      kernel_rows[i] =
          cache_rows[i] != nullptr ? cache_rows[i] + chunk.begin : scratch + i * schedule.grain;
    for (std::size_t i = 0; i < cache_misses.size(); ++i)
      uncached_outputs[i] = kernel_rows[cache_misses[i]];
    full_row_evaluator_.compute_values(chunk, uncached_outputs.data());
    // The hardware prefetcher can track only a few rows at a time.
    constexpr std::size_t kMaxStreams = 8;
    for (std::size_t first = 0; first < n_updates; first += kMaxStreams) {
      simd::get_matrix_kernels<T>().add_weighted_rows(
          {&kernel_rows[first], std::min(kMaxStreams, n_updates - first), /*first_col=*/0,
           chunk.size()},
          &weights[first], gradient + chunk.begin);
    }
  });
}

template class KernelMatrix<float>;
template class KernelMatrix<double>;

}  // namespace mlx::classic::svm
