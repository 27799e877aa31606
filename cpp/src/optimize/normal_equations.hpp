// Solves the normal equations  G w = b  of a least-squares problem, where G is a Gram matrix whose
// last column is that of the intercept. If G is singular, the result is the solution with the
// minimum norm, in which the intercept does not count.
//
// A pivoted Cholesky factorization G = R'R (Higham 1990) determines the rank. Its first pivot is
// the intercept, so the other rows of R, called U, are the factor for the centered features. With
// R'z = b, and c the elements of z for the rows of U, the coefficients are  S U' (U S U')^-1 c,
// where the diagonal matrix S holds the inverse weights of the norm.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/dense_matrix.hpp"
#include "linalg/symmetric_solver.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::optimize {

enum class SolutionNorm : std::uint8_t {
  euclidean,  ///< The sum of w[j]^2.
  scaled,     ///< The sum of G[j][j] * w[j]^2, which is invariant to the units of the features.
};

class NormalEquationsSolver {
 public:
  /// The weight of an all-zero column is 0. That may be the intercept's column.
  NormalEquationsSolver(parallel::Executor& executor, const data::DenseMatrix& gram,
                        SolutionNorm norm);

  /// Overwrites b with w.
  void solve(double* b) const;

 private:
  /// The factorization of G if that has full rank, and otherwise of U S U'.
  linalg::SymmetricSolver cholesky_;
  /// The rows of R and their pivot columns. Both are empty if G has full rank.
  std::vector<std::vector<double>> factor_rows_;
  std::vector<std::size_t> pivots_;
  /// The index in `factor_rows_` at which U begins: 1 with an intercept, and otherwise 0.
  std::size_t first_feature_row_ = 0;
  /// The diagonal of S.
  std::vector<double> inverse_norm_weights_;
};

}  // namespace mlx::classic::optimize
