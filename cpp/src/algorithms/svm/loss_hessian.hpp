// The Hessian of a SmoothedHingeLoss over some of the features: a weighted Gram matrix of the
// active rows. It is updated incrementally, since few rows change state in the late iterations.
#pragma once

#include <cstddef>
#include <vector>

#include "algorithms/svm/linear_problem.hpp"
#include "algorithms/svm/smoothed_hinge_loss.hpp"
#include "data/dense_matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::svm {

class LossHessian {
 public:
  /// Borrows its arguments.
  LossHessian(parallel::Executor& executor, const LinearProblem& problem,
              const SmoothedHingeLoss& loss)
      : executor_(executor), problem_(problem), loss_(loss), is_included_(problem.x.rows()) {}

  /// Returns the Hessian at the current weights. `features` is nonempty and ascending, and the
  /// index x.cols() is the constant feature.
  const data::DenseMatrix& update(const std::vector<std::size_t>& features);
  /// Makes the next update recompute the matrix.
  void invalidate() { features_.clear(); }

 private:
  /// Returns false if floating-point cancellation has made the matrix inaccurate.
  bool update_incrementally(const std::vector<std::size_t>& added_rows,
                            const std::vector<std::size_t>& removed_rows);
  /// The terms of `rows` in the Hessian.
  data::DenseMatrix compute_gram(const std::vector<std::size_t>& rows) const;
  data::DenseMatrix compute_sparse_gram(const std::vector<std::size_t>& rows) const;

  parallel::Executor& executor_;
  const LinearProblem& problem_;
  const SmoothedHingeLoss& loss_;
  data::DenseMatrix matrix_;
  /// The features and rows that `matrix_` includes.
  std::vector<std::size_t> features_;
  std::vector<char> is_included_;
  std::size_t n_included_ = 0;
  /// The maximum of each diagonal element over the incremental updates.
  std::vector<double> max_diagonal_;
};

}  // namespace mlx::classic::svm
