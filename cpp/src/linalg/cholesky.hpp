// The pivoted Cholesky factorization of a symmetric matrix, and the inverse computed from it.
// Pivots and tolerances are relative to each column's own diagonal element, so the units of the
// columns do not matter. triangular.hpp has the faster factorization without pivoting.
#pragma once

#include <optional>

#include "data/dense_matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::linalg {

/// Returns R with R'R = a (Higham 1990). The rows of R from the rank of `a` on are zero. Returns
/// nullopt if `a` is not positive semi-definite.
std::optional<data::DenseMatrix> factorize_cholesky_pivoted(parallel::Executor& executor,
                                                            const data::DenseMatrix& a);

/// Returns the inverse of `a`, or nullopt if `a` is not positive definite.
std::optional<data::DenseMatrix> invert_positive_definite(parallel::Executor& executor,
                                                          const data::DenseMatrix& a);

}  // namespace mlx::classic::linalg
