// The kernel matrix of a dual problem. It is never stored in full: values are computed on demand or
// read from a cache, with identical results.
#pragma once

#include <cstddef>
#include <vector>

#include "algorithms/svm/kernel_evaluator.hpp"
#include "algorithms/svm/row_cache.hpp"
#include "base/buffer.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::svm {

/// A change in the dual variable of the training row `row`.
struct VariableUpdate {
  static constexpr std::size_t kNoIndex = ~std::size_t{0};

  std::size_t row;
  double delta;
  /// The variable's index in the kernel matrix, or kNoIndex to bypass the cache.
  std::size_t index;
  /// Whether it is strictly between its bounds, and therefore likely to change again.
  bool is_free;
};

template <class T>
class KernelMatrix {
 public:
  /// Borrows its arguments. `rows` holds the training row of each variable.
  KernelMatrix(parallel::Executor& executor, const TrainingKernel& kernel,
               const std::vector<std::size_t>& rows, CacheStorage& cache_storage);

  /// The rows of K[indices, indices], padded with zeros to a multiple of simd::kMaxLanes. They are
  /// valid until the next call.
  const T* const* compute_submatrix(const std::vector<std::size_t>& indices);

  /// Subtracts from `gradient` each update's delta times its row of kernel values.
  void update_gradient(const std::vector<VariableUpdate>& updates, double* gradient);

 private:
  void apply_update_batch(const VariableUpdate* updates, std::size_t n_updates, double* gradient);
  bool is_kernel_expensive() const;

  parallel::Executor& executor_;
  const std::vector<std::size_t>& rows_;
  bool is_linear_;
  KernelEvaluator<T> full_row_evaluator_, submatrix_evaluator_;
  bool are_columns_packed_ = false;
  RowCache<T> cache_;
  base::Buffer<T> submatrix_values_;
  std::vector<T*> submatrix_rows_;
  parallel::PerWorker<base::Buffer<T>> scratch_;
};

}  // namespace mlx::classic::svm
