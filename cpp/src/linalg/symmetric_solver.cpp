#include "linalg/symmetric_solver.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/checks.hpp"
#include "linalg/triangular.hpp"

namespace mlx::classic::linalg {

SymmetricSolver::SymmetricSolver(parallel::Executor& executor, const data::DenseMatrix& a) {
  const std::size_t n = a.rows();
  const std::vector<double> min_pivots(n, 0.0);
  double jitter = 0;
  while (jitter < 1) {
    r_ = a;
    // A zero diagonal element implies a zero row and column. A pivot of 1 decouples that unknown.
    for (std::size_t i = 0; i < n; ++i) r_[i][i] = a[i][i] == 0 ? 1 : a[i][i] * (1 + jitter);
    if (factorize_cholesky(r_[0], n, min_pivots.data(), [&] { executor.check_cancellation(); }))
      return;
    // The first nonzero jitter is just above the relative pivot tolerance of factorize_cholesky.
    jitter = std::max(100 * jitter, 1e-14 * double(n));
  }
  base::throw_error("the Gram matrix of X is outside the range of float64; rescale X");
}

void SymmetricSolver::solve(double* x) const {
  const std::size_t n = r_.rows();
  // Forward substitution solves R' y = b, and back substitution solves R x = y.
  for (std::size_t i = 0; i < n; ++i) {
    x[i] /= r_[i][i];
    for (std::size_t j = i + 1; j < n; ++j) x[j] -= x[i] * r_[i][j];
  }
  for (std::size_t i = n; i-- > 0;)
    x[i] = (x[i] - std::inner_product(x + i + 1, x + n, r_[i] + i + 1, 0.0)) / r_[i][i];
}

}  // namespace mlx::classic::linalg
