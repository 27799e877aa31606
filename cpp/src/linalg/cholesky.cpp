#include "linalg/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace mlx::classic::linalg {
namespace {

struct PivotedCholesky {
  data::DenseMatrix r;
  /// One per nonzero row of `r`. Row i is zero in the columns pivots[0], ..., pivots[i - 1].
  std::vector<std::size_t> pivots;
  bool is_semi_definite = true;
};

/// y -= alpha * x.
void subtract_scaled_row(double* y, double alpha, const double* x, std::size_t n) {
  for (std::size_t j = 0; j < n; ++j) y[j] -= alpha * x[j];
}

/// Factorizes `a` by the outer-product algorithm. The pivot is the column that retains the largest
/// fraction of its diagonal element in the Schur complement.
PivotedCholesky compute_pivoted_cholesky(parallel::Executor& executor, const data::DenseMatrix& a) {
  const std::size_t n = a.rows();
  // A smaller fraction is within the rounding error of n updates of the Schur complement.
  const double rank_tolerance = 4 * double(n) * std::numeric_limits<double>::epsilon();
  PivotedCholesky result{data::DenseMatrix(n, n), {}};
  data::DenseMatrix residual = a;  // a - R'R
  while (result.pivots.size() < n) {
    std::size_t pivot = n;
    double max_fraction = rank_tolerance;
    for (std::size_t i = 0; i < n; ++i) {
      if (a[i][i] > 0 && residual[i][i] > max_fraction * a[i][i]) {
        max_fraction = residual[i][i] / a[i][i];
        pivot = i;
      }
    }
    if (pivot == n) break;
    double* row = result.r[result.pivots.size()];
    result.pivots.push_back(pivot);
    const double diagonal = std::sqrt(residual[pivot][pivot]);
    for (std::size_t j = 0; j < n; ++j) row[j] = residual[pivot][j] / diagonal;
    for (std::size_t i = 0; i < n; ++i) {
      if (row[i] != 0) subtract_scaled_row(residual[i], row[i], row, n);
      residual[i][pivot] = 0;
    }
    std::fill_n(residual[pivot], n, 0.0);
    executor.check_cancellation();
  }
  // The tolerance is loose, because a rank-deficient `a` may have been rounded to float32.
  constexpr double kResidualTolerance = 1e-5;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      result.is_semi_definite &=
          std::abs(residual[i][j]) <= kResidualTolerance * std::sqrt(a[i][i]) * std::sqrt(a[j][j]);
    }
  }
  return result;
}

/// Zeroes each row and column that holds only rounding errors, as a pseudo-inverse does for a
/// constant feature.
data::DenseMatrix zero_negligible_rows(data::DenseMatrix a) {
  const std::size_t n = a.rows();
  double max_diagonal = 0;
  for (std::size_t i = 0; i < n; ++i) max_diagonal = std::max(max_diagonal, a[i][i]);
  const auto is_significant = [&](double value) { return std::abs(value) > 1e-11 * max_diagonal; };
  for (std::size_t i = 0; i < n; ++i) {
    if (std::any_of(a[i], a[i] + n, is_significant)) continue;
    for (std::size_t j = 0; j < n; ++j) a[i][j] = a[j][i] = 0;
  }
  return a;
}

}  // namespace

std::optional<data::DenseMatrix> factorize_cholesky_pivoted(parallel::Executor& executor,
                                                            const data::DenseMatrix& a) {
  PivotedCholesky cholesky = compute_pivoted_cholesky(executor, a);
  if (!cholesky.is_semi_definite)
    cholesky = compute_pivoted_cholesky(executor, zero_negligible_rows(a));
  if (!cholesky.is_semi_definite) return std::nullopt;
  return std::move(cholesky.r);
}

std::optional<data::DenseMatrix> invert_positive_definite(parallel::Executor& executor,
                                                          const data::DenseMatrix& a) {
  const std::size_t n = a.rows();
  const PivotedCholesky cholesky = compute_pivoted_cholesky(executor, a);
  if (cholesky.pivots.size() < n) return std::nullopt;
  // Forward substitution gives the rows of S = inverse(R'), and inverse(a) = S'S.
  data::DenseMatrix s(n, n), inverse(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    const std::size_t pivot = cholesky.pivots[i];
    s[i][pivot] = 1;
    for (std::size_t k = 0; k < i; ++k) subtract_scaled_row(s[i], cholesky.r[k][pivot], s[k], n);
    for (std::size_t j = 0; j < n; ++j) s[i][j] /= cholesky.r[i][pivot];
    for (std::size_t j = 0; j < n; ++j) subtract_scaled_row(inverse[j], -s[i][j], s[i], n);
    executor.check_cancellation();
  }
  return inverse;
}

}  // namespace mlx::classic::linalg
