#include "algorithms/svm/loss_hessian.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/system_limits.hpp"
#include "data/row_reader.hpp"
#include "data/sparse.hpp"
#include "linalg/gram.hpp"

namespace mlx::classic::svm {

const data::DenseMatrix& LossHessian::update(const std::vector<std::size_t>& features) {
  std::vector<std::size_t> added_rows, removed_rows;
  for (std::size_t row = 0; row < is_included_.size(); ++row) {
    const bool is_active = loss_.is_active(row);
    if (is_active != (is_included_[row] != 0))
      (is_active ? added_rows : removed_rows).push_back(row);
    is_included_[row] = char(is_active);
  }
  n_included_ += added_rows.size() - removed_rows.size();
  if (features == features_ && added_rows.size() + removed_rows.size() <= n_included_ &&
      update_incrementally(added_rows, removed_rows))
    return matrix_;

  const auto n = double(features.size());
  // Allows for 5 float64 matrices of shape (n, n), plus one per thread.
  base::check_memory_limit(n * n * 8 * double(5 + executor_.n_threads()), "the Hessian",
                           "lower C, or use penalty='l2'");
  std::vector<std::size_t> active_rows;
  for (std::size_t row = 0; row < is_included_.size(); ++row) {
    if (is_included_[row] != 0) active_rows.push_back(row);
  }
  features_ = features;
  matrix_ = compute_gram(active_rows);
  max_diagonal_.assign(features.size(), 0);
  return matrix_;
}

bool LossHessian::update_incrementally(const std::vector<std::size_t>& added_rows,
                                       const std::vector<std::size_t>& removed_rows) {
  const data::DenseMatrix added = compute_gram(added_rows), removed = compute_gram(removed_rows);
  const std::size_t n = features_.size();
  for (std::size_t i = 0; i < n; ++i) {
    max_diagonal_[i] = std::max(max_diagonal_[i], matrix_[i][i] + added[i][i]);
    for (std::size_t j = 0; j < n; ++j) matrix_[i][j] += added[i][j] - removed[i][j];
    // A diagonal element that fell to 1e-6 of its maximum has lost 6 digits. The term 1e-3 exempts
    // elements whose maximum is below 1000, and whose absolute error is therefore small.
    if (matrix_[i][i] < 1e-6 * max_diagonal_[i] - 1e-3) return false;
  }
  return true;
}

data::DenseMatrix LossHessian::compute_gram(const std::vector<std::size_t>& rows) const {
  const MatrixView x = problem_.x;
  if (x.is_sparse()) return compute_sparse_gram(rows);
  const std::size_t n = features_.size();
  const std::size_t n_stored = n - (features_.back() == x.cols() ? 1 : 0);
  return linalg::compute_weighted_gram(executor_, rows.size(), n, [&](std::size_t i, double* out) {
    if (i + 4 < rows.size()) data::prefetch_row(x, rows[i + 4]);
    const auto gather_features = [&](const auto* row) {
      for (std::size_t j = 0; j < n_stored; ++j) out[j] = row[features_[j]];
    };
    x.dtype() == DType::float32 ? gather_features(x.row<float>(rows[i]))
                                : gather_features(x.row<double>(rows[i]));
    if (n_stored < n) out[n_stored] = problem_.bias;
    return loss_.get_curvature(rows[i]);
  });
}

data::DenseMatrix LossHessian::compute_sparse_gram(const std::vector<std::size_t>& rows) const {
  const MatrixView x = problem_.x;
  std::vector<std::int64_t> index_by_column(x.cols() + 1, -1);
  for (std::size_t j = 0; j < features_.size(); ++j)
    index_by_column[features_[j]] = std::int64_t(j);
  data::DenseMatrix gram(features_.size(), features_.size());
  std::vector<std::pair<std::int64_t, double>> entries;
  const auto add_entry = [&](std::size_t column, double value) {
    if (index_by_column[column] >= 0) entries.emplace_back(index_by_column[column], value);
  };
  for (const std::size_t row : rows) {
    executor_.check_cancellation();
    entries.clear();
    data::for_each_stored_entry(x, row, add_entry);
    add_entry(x.cols(), problem_.bias);
    const double curvature = loss_.get_curvature(row);
    for (const auto& [i, x_i] : entries) {
      for (const auto& [j, x_j] : entries) gram[i][j] += curvature * (x_i * x_j);
    }
  }
  return gram;
}

}  // namespace mlx::classic::svm
