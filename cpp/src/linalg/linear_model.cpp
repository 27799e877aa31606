#include <algorithm>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "data/sparse.hpp"
#include "data/validation.hpp"
#include "linalg/decision_values.hpp"
#include "linalg/row_block.hpp"
#include "mlx/classic/linear.hpp"

namespace mlx::classic {
namespace {

constexpr std::size_t kDecisionStride = linalg::RowBlock::kMaxRows;

void check_output_count(const LinearClassifier& model) {
  const std::size_t n_classes = model.classes.size(), n_outputs = n_classes == 2 ? 1 : n_classes;
  base::check_argument(model.coef.rows() == n_outputs, "coef_ must have ", n_outputs, " rows for ",
                       n_classes, " classes, got ", model.coef.rows());
}

/// Calls visit(first_row, n_rows, values) for each block of `x`, in parallel. Output k of the
/// block's row i is values[k * kDecisionStride + i].
template <class Visit>
void parallel_for_decision_blocks(const LinearModel& model, MatrixView x,
                                  const Execution& execution, const Visit& visit) {
  model.validate();
  data::check_shape(x, model.coef.cols());
  const std::size_t n_outputs = model.intercept.size();
  parallel::Executor executor(execution);
  const parallel::ChunkSchedule schedule(
      x.rows(),
      /*iteration_ns=*/3 + double(n_outputs + 4) * (1 + 0.05 * data::get_mean_row_nnz(x)));
  data::run_with_deferred_finite_check(executor, x, [&] {
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      linalg::RowBlock block(x);
      base::Buffer<double> values(n_outputs * kDecisionStride);
      for (std::size_t first = chunk.begin; first < chunk.end; first += kDecisionStride) {
        const std::size_t n_rows = std::min(kDecisionStride, chunk.end - first);
        block.read(data::IndexView::range(first, n_rows));
        for (std::size_t k = 0; k < n_outputs; ++k) {
          double* output = &values[k * kDecisionStride];
          block.gemv(model.coef.row<double>(k), output);
          for (std::size_t i = 0; i < n_rows; ++i) output[i] += model.intercept[k];
        }
        linalg::check_finite_decision_values(values.data(), n_outputs, n_rows, kDecisionStride);
        visit(first, n_rows, values.data());
      }
    });
  });
}

}  // namespace

void LinearModel::validate() const {
  base::check_argument(coef.rows() > 0 && coef.cols() > 0,
                       "coef_ must not be empty, got the shape (", coef.rows(), ", ", coef.cols(),
                       ")");
  base::check_argument(coef.dtype() == DType::float64, "coef_ must be float64, got float32");
  base::check_argument(intercept.size() == coef.rows(), "intercept_ must have the shape (",
                       coef.rows(), ",) to match coef_, got (", intercept.size(), ",)");
}

Matrix LinearModel::decision_function(const MatrixView& x, const Execution& execution) const {
  MatrixBuilder result(DType::float64, x.rows(), intercept.size());
  parallel_for_decision_blocks(
      *this, x, execution, [&](std::size_t first_row, std::size_t n_rows, const double* values) {
        linalg::write_decision_values(values, kDecisionStride, first_row, n_rows, result);
      });
  return result;
}

void LinearClassifier::validate() const {
  LinearModel::validate();
  linalg::check_class_ids(classes);
  check_output_count(*this);
}

std::vector<std::int32_t> LinearClassifier::predict(const MatrixView& x,
                                                    const Execution& execution) const {
  check_output_count(*this);
  std::vector<std::int32_t> labels = base::make_large_vector<std::int32_t>(x.rows());
  parallel_for_decision_blocks(
      *this, x, execution, [&](std::size_t first_row, std::size_t n_rows, const double* values) {
        for (std::size_t i = 0; i < n_rows; ++i) {
          labels[first_row + i] =
              classes[linalg::predict_class_index(values + i, classes.size(), kDecisionStride)];
        }
      });
  return labels;
}

}  // namespace mlx::classic
