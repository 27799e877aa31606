// Validation of and prediction with an RBF network.
#include <algorithm>

#include "algorithms/neural/gaussian_layer.hpp"
#include "base/checks.hpp"
#include "data/dense_matrix.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "linalg/decision_values.hpp"
#include "mlx/classic/rbf_network.hpp"

namespace mlx::classic {
namespace {

constexpr std::size_t kRbfBlockRows = 24;

/// Calls visit(first_row, hidden activations) for blocks of `x`, in parallel.
template <class Visit>
void visit_hidden_activations(const RbfNetwork& network, MatrixView x, const Execution& execution,
                              const Visit& visit) {
  network.validate();
  data::check_dense_shape(x, network.centers.cols());
  parallel::Executor executor(execution);
  data::check_finite(executor, x);
  const neural::GaussianLayer hidden_layer(network);
  const std::size_t n_centers = network.centers.rows();
  const std::size_t n_outputs = network.output_layer.intercept.size();
  const parallel::ChunkSchedule schedule(
      x.rows(), /*iteration_ns=*/double(n_centers) * (1 + 0.05 * double(x.cols() + n_outputs)));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    data::DenseMatrix block(std::min(kRbfBlockRows, chunk.size()), hidden_layer.padded_size());
    double* row_pointers[kRbfBlockRows];
    for (std::size_t i = 0; i < block.rows(); ++i) row_pointers[i] = block[i];
    for (std::size_t first_row = chunk.begin; first_row < chunk.end; first_row += kRbfBlockRows) {
      const std::size_t n_rows = std::min(kRbfBlockRows, chunk.end - first_row);
      hidden_layer.compute_activations(x, first_row, n_rows, row_pointers);
      visit(first_row, simd::RowSlice{row_pointers, n_rows, /*first_col=*/0, n_centers});
    }
  });
}

/// Calls visit(first_row, n_rows, outputs of shape (n_outputs, kRbfBlockRows)) for blocks of `x`.
template <class Visit>
void visit_outputs(const RbfNetwork& network, MatrixView x, const Execution& execution,
                   const Visit& visit) {
  const LinearModel& layer = network.output_layer;
  visit_hidden_activations(
      network, x, execution, [&](std::size_t first_row, const simd::RowSlice& activations) {
        base::Buffer<double> outputs(layer.intercept.size() * kRbfBlockRows);
        linalg::compute_decision_values(activations, layer.coef, layer.intercept.data(),
                                        outputs.data(), kRbfBlockRows);
        linalg::check_finite_decision_values(outputs.data(), layer.intercept.size(),
                                             activations.n_rows, kRbfBlockRows);
        visit(first_row, activations.n_rows, outputs.data());
      });
}

}  // namespace

void RbfNetwork::validate() const {
  output_layer.validate();
  base::check_finite_at_least("gamma_", gamma, 0);
  const std::size_t n_centers = output_layer.coef.cols();
  base::check_argument(
      centers.cols() > 0 && centers.rows() == n_centers, "centers_ must have shape (", n_centers,
      ", n_features) to match coef_, got (", centers.rows(), ", ", centers.cols(), ")");
}

void RbfClassifierModel::validate() const {
  RbfNetwork::validate();
  const std::int64_t n_outputs = n_classes == 2 ? 1 : n_classes;
  base::check_argument(std::int64_t(output_layer.coef.rows()) == n_outputs, "coef_ must have ",
                       n_outputs, " rows for ", n_classes, " classes, got ",
                       output_layer.coef.rows());
}

Matrix RbfNetwork::hidden_activations(const MatrixView& x, const Execution& execution) const {
  MatrixBuilder out(x.dtype(), x.rows(), centers.rows());
  visit_hidden_activations(
      *this, x, execution, [&](std::size_t first_row, const simd::RowSlice& block) {
        for (std::size_t i = 0; i < block.n_rows; ++i)
          out.set_values(first_row + i, /*first_column=*/0, block.rows[i], block.n_cols);
      });
  return out;
}

Matrix RbfNetwork::decision_function(const MatrixView& x, const Execution& execution) const {
  MatrixBuilder out(DType::float64, x.rows(), output_layer.intercept.size());
  visit_outputs(*this, x, execution,
                [&](std::size_t first_row, std::size_t n_rows, const double* outputs) {
                  linalg::write_decision_values(outputs, kRbfBlockRows, first_row, n_rows, out);
                });
  return out;
}

std::vector<std::int32_t> RbfClassifierModel::predict(const MatrixView& x,
                                                      const Execution& execution) const {
  validate();
  std::vector<std::int32_t> labels(x.rows());
  visit_outputs(
      *this, x, execution, [&](std::size_t first_row, std::size_t n_rows, const double* outputs) {
        for (std::size_t i = 0; i < n_rows; ++i)
          labels[first_row + i] =
              std::int32_t(linalg::predict_class_index(outputs + i, n_classes, kRbfBlockRows));
      });
  return labels;
}

}  // namespace mlx::classic
