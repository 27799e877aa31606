// Solves A x = b for a positive semi-definite A, by Cholesky factorization.
#pragma once

#include "data/dense_matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::linalg {

class SymmetricSolver {
 public:
  /// If `a` is numerically singular, its diagonal is multiplied by 1 + jitter, and the jitter grows
  /// until the factorization succeeds. Throws InvalidArgument if no jitter below 1 suffices.
  SymmetricSolver(parallel::Executor& executor, const data::DenseMatrix& a);

  /// `x` holds b on entry and the solution on return.
  void solve(double* x) const;

 private:
  /// The upper triangular factor, with R'R = A.
  data::DenseMatrix r_;
};

}  // namespace mlx::classic::linalg
