#include "linalg/decision_values.hpp"

#include "base/checks.hpp"
#include "data/validation.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic::linalg {

void compute_decision_values(const simd::RowSlice& rows, MatrixView coef, const double* intercept,
                             double* values, std::size_t stride) {
  for (std::size_t k = 0; k < coef.rows(); ++k, values += stride) {
    simd::get_linalg_kernels().gemv(rows, coef.row<double>(k), values);
    for (std::size_t i = 0; i < rows.n_rows; ++i) values[i] += intercept[k];
  }
}

void check_finite_decision_values(const double* values, std::size_t n_outputs, std::size_t n_rows,
                                  std::size_t stride) {
  const MatrixView outputs(values, DType::float64, n_outputs, n_rows, std::ptrdiff_t(stride));
  for (std::size_t k = 0; k < n_outputs; ++k) {
    base::check_argument(data::is_finite_row(outputs, k),
                         "a decision value is too large for float64; rescale X");
  }
}

void write_decision_values(const double* values, std::size_t stride, std::size_t first_row,
                           std::size_t n_rows, MatrixBuilder& out) {
  double* destination = out.mutable_data<double>() + first_row * out.cols();
  for (std::size_t i = 0; i < n_rows; ++i) {
    for (std::size_t k = 0; k < out.cols(); ++k) *destination++ = values[k * stride + i];
  }
}

void check_class_ids(const std::vector<std::int32_t>& classes) {
  base::check_argument(!classes.empty(), "classes must not be empty");
  base::check_at_least("classes[0]", classes[0], 0);
  for (std::size_t k = 1; k < classes.size(); ++k) {
    base::check_argument(classes[k] > classes[k - 1], "classes must be strictly increasing, got ",
                         classes[k], " after ", classes[k - 1]);
  }
}

}  // namespace mlx::classic::linalg
