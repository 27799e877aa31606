#include "optimize/normal_equations.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/random.hpp"
#include "linalg/gram.hpp"
#include "linalg/symmetric_solver.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic::optimize {
namespace {

/// A quadratic-time test that most full-rank matrices pass. It estimates the smallest eigenvalue of
/// `gram`, scaled to a unit diagonal, by inverse iteration.
bool is_well_conditioned(const data::DenseMatrix& gram, const linalg::SymmetricSolver& cholesky) {
  // Far above the rank tolerance, and above the diagonal shift of SymmetricSolver.
  constexpr double kMinEigenvalue = 1e-8;
  const std::size_t n = gram.rows();
  base::Random random(/*seed=*/0);
  std::vector<double> v(n);
  for (double& element : v) element = random.uniform() - 0.5;
  double norm = 1;
  for (int iteration = 0; iteration < 3; ++iteration) {
    for (std::size_t j = 0; j < n; ++j) v[j] *= std::sqrt(gram[j][j]) / norm;
    cholesky.solve(v.data());
    for (std::size_t j = 0; j < n; ++j) v[j] *= std::sqrt(gram[j][j]);
    norm = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
  }
  return norm < 1 / kMinEigenvalue;
}

struct PivotedFactor {
  /// Row i is zero in the columns pivots[0, i).
  std::vector<std::vector<double>> rows;
  std::vector<std::size_t> pivots;
};

/// The first pivot is the last column, unless that is zero. Each later pivot is the column with the
/// largest fraction of its squared norm outside the span of the earlier pivots.
PivotedFactor factorize_with_intercept_first(parallel::Executor& executor,
                                             const data::DenseMatrix& gram) {
  const std::size_t n = gram.rows();
  // A smaller fraction is within the rounding error of `gram` and of the factorization.
  const double rank_tolerance = 4 * double(n + 100) * std::numeric_limits<double>::epsilon();
  std::vector<double> residual_fractions(n), multipliers;
  for (std::size_t j = 0; j < n; ++j) residual_fractions[j] = gram[j][j] > 0 ? 1 : 0;
  PivotedFactor factor;
  std::vector<const double*> row_pointers;
  for (;; executor.check_cancellation()) {
    // The reverse search selects the last of equal fractions, and so the intercept first.
    const auto maximum = std::max_element(residual_fractions.rbegin(), residual_fractions.rend());
    if (!(*maximum > rank_tolerance)) return factor;
    const std::size_t pivot = residual_fractions.rend() - maximum - 1;
    std::vector<double> row(gram[pivot], gram[pivot] + n);
    multipliers.clear();
    for (const double* previous_row : row_pointers) multipliers.push_back(-previous_row[pivot]);
    simd::get_matrix_kernels<double>().add_weighted_rows(
        {row_pointers.data(), row_pointers.size(), /*first_col=*/0, n}, multipliers.data(),
        row.data());
    for (const std::size_t previous_pivot : factor.pivots) row[previous_pivot] = 0;
    row[pivot] = *maximum * gram[pivot][pivot];
    const double diagonal = std::sqrt(row[pivot]);
    for (std::size_t j = 0; j < n; ++j) {
      row[j] /= diagonal;
      if (gram[j][j] > 0) residual_fractions[j] -= row[j] * row[j] / gram[j][j];
    }
    residual_fractions[pivot] = 0;
    factor.pivots.push_back(pivot);
    row_pointers.push_back(factor.rows.emplace_back(std::move(row)).data());
  }
}

}  // namespace

NormalEquationsSolver::NormalEquationsSolver(parallel::Executor& executor,
                                             const data::DenseMatrix& gram, SolutionNorm norm)
    : cholesky_(executor, gram) {
  if (is_well_conditioned(gram, cholesky_)) return;
  const std::size_t n = gram.rows();
  std::size_t n_nonzero_columns = 0;
  for (std::size_t j = 0; j < n; ++j) n_nonzero_columns += gram[j][j] > 0 ? 1 : 0;
  PivotedFactor factor = factorize_with_intercept_first(executor, gram);
  if (factor.pivots.size() == n_nonzero_columns) return;

  factor_rows_ = std::move(factor.rows);
  pivots_ = std::move(factor.pivots);
  first_feature_row_ = pivots_[0] == n - 1 ? 1 : 0;
  inverse_norm_weights_.resize(n);
  for (std::size_t j = 0; j + 1 < n; ++j) {
    // Zero columns keep the inverse weight 0, as do subnormal ones, whose reciprocal may overflow.
    if (gram[j][j] >= std::numeric_limits<double>::min())
      inverse_norm_weights_[j] = norm == SolutionNorm::scaled ? 1 / gram[j][j] : 1;
  }
  const std::size_t feature_rank = pivots_.size() - first_feature_row_;
  if (feature_rank == 0) return;
  const auto read_column = [&](std::size_t j, double* out) {
    for (std::size_t i = 0; i < feature_rank; ++i) out[i] = factor_rows_[first_feature_row_ + i][j];
    return inverse_norm_weights_[j];
  };
  cholesky_ = linalg::SymmetricSolver(
      executor, linalg::compute_weighted_gram(executor, n, feature_rank, read_column));
}

void NormalEquationsSolver::solve(double* b) const {
  if (pivots_.empty()) return cholesky_.solve(b);
  const std::size_t n = inverse_norm_weights_.size(), rank = pivots_.size();
  // Forward substitution for R'z = b.
  std::vector<double> z(rank);
  for (std::size_t i = 0; i < rank; ++i) {
    z[i] = b[pivots_[i]] / factor_rows_[i][pivots_[i]];
    for (std::size_t j = 0; j < n; ++j) b[j] -= z[i] * factor_rows_[i][j];
  }
  if (rank > first_feature_row_) cholesky_.solve(&z[first_feature_row_]);
  double* w = b;
  std::fill_n(w, n, 0.0);
  for (std::size_t i = first_feature_row_; i < rank; ++i) {
    for (std::size_t j = 0; j < n; ++j)
      w[j] += z[i] * (factor_rows_[i][j] * inverse_norm_weights_[j]);
  }
  // The first equation of R w = z determines the intercept.
  if (first_feature_row_ == 1)
    w[n - 1] = (z[0] - std::inner_product(w, w + n - 1, factor_rows_[0].begin(), 0.0)) /
               factor_rows_[0][n - 1];
}

}  // namespace mlx::classic::optimize
