#include "data/shape_checks.hpp"

#include "base/checks.hpp"

namespace mlx::classic::data {

void check_shape(MatrixView x, std::size_t expected_cols, const char* name) {
  base::check_argument(x.rows() > 0, name, " has no rows: expected at least 1, got shape (0, ",
                       x.cols(), ")");
  base::check_argument(x.cols() > 0, name, " has no columns: expected at least 1, got shape (",
                       x.rows(), ", 0)");
  base::check_argument(x.cols() == expected_cols, name, " must have ", expected_cols,
                       " columns, got ", x.cols());
}

void check_dense_shape(MatrixView x, std::size_t expected_cols, const char* name) {
  base::check_argument(!x.is_sparse(), name,
                       " must be dense for this method, got a sparse matrix; convert it, for "
                       "example with .toarray()");
  check_shape(x, expected_cols, name);
}

void check_dense_nonempty(MatrixView x, const char* name) { check_dense_shape(x, x.cols(), name); }

void check_sample_count(const char* name, std::size_t size, std::size_t n_samples) {
  base::check_argument(size == n_samples, name, " must have shape (n_samples,) = (", n_samples,
                       ",), got (", size, ",)");
}

}  // namespace mlx::classic::data
