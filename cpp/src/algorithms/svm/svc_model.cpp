// Validation of and prediction with a kernel SVM.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "algorithms/svm/kernel_function.hpp"
#include "base/checks.hpp"
#include "data/row_reader.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "linalg/decision_values.hpp"
#include "simd/linalg.hpp"
#include "simd/svm.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

using simd::kRowTileSize;

void check_field_shape(const char* name, MatrixView matrix, std::size_t n_rows,
                       std::size_t n_cols) {
  base::check_argument(matrix.rows() == n_rows && matrix.cols() == n_cols, name,
                       " must have shape (", n_rows, ", ", n_cols, "), got (", matrix.rows(), ", ",
                       matrix.cols(), ")");
}

void check_coefficients(const char* name, MatrixView matrix, std::size_t n_rows,
                        std::size_t n_cols) {
  check_field_shape(name, matrix, n_rows, n_cols);
  base::check_argument(matrix.dtype() == DType::float64, name, " must be float64, got float32");
}

/// The invariants that prediction relies on. It runs on every call, so it must be fast.
void check_svc_shapes(const SvcModel& model) {
  const std::size_t n_classes = model.classes.size(), n_vectors = model.support.size();
  base::check_at_least("the number of classes", n_classes, 1);
  base::check_size("n_support_", model.n_support.size(), n_classes);
  base::check_indices("n_support_", model.n_support, n_vectors + 1);
  const std::size_t n_support_sum =
      std::accumulate(model.n_support.begin(), model.n_support.end(), std::size_t{0});
  base::check_argument(n_support_sum == n_vectors,
                       "n_support_ must sum to len(support_) = ", n_vectors, ", got ",
                       n_support_sum);
  const std::size_t n_pairs = n_classes * (n_classes - 1) / 2;
  base::check_size("intercept_", model.intercept.size(), n_pairs);
  check_coefficients("dual_coef_", model.dual_coef, n_classes - 1, n_vectors);
  if (model.kernel == Kernel::precomputed)
    return base::check_indices("support_", model.support, model.n_features);
  check_field_shape("support_vectors_", model.support_vectors, n_vectors, model.n_features);
  if (model.kernel == Kernel::linear)
    check_coefficients("coef_", model.coef, n_pairs, model.n_features);
}

/// The index of the pair a < b in the order (0, 1), (0, 2), ..., (1, 2), ...
std::size_t get_pair_index(std::size_t a, std::size_t b, std::size_t n_classes) {
  return a * (2 * n_classes - a - 3) / 2 + b - 1;
}

/// One thread's buffers for prediction. Each kernel value, of type T, is used for all pairs.
template <class T>
class DecisionEvaluator {
 public:
  DecisionEvaluator(const SvcModel& model, MatrixView x)
      : model_(&model), x_(x), kernel_params_(svm::make_kernel_params(model)) {}

  /// The one-vs-one decision values of a tile of rows, of shape (n_pairs, kRowTileSize).
  const double* evaluate_tile(parallel::Executor& executor, const parallel::Chunk& chunk,
                              data::IndexView rows) {
    const SvcModel& model = *model_;
    const std::size_t n_pairs = model.intercept.size(), n_classes = model.classes.size();
    double* values = base::ensure_capacity(decision_values_, n_pairs * kRowTileSize);
    if (model.kernel == Kernel::linear) {
      linalg::compute_decision_values(reader_.read_block(x_, rows), model.coef,
                                      model.intercept.data(), values, kRowTileSize);
      return values;
    }
    for (std::size_t pair = 0; pair < n_pairs; ++pair)
      std::fill_n(values + pair * kRowTileSize, kRowTileSize, model.intercept[pair]);
    if (model.kernel != Kernel::precomputed)
      simd::get_matrix_kernels<T>().pack_panels(
          reader_.read_block<T>(x_, rows),
          base::ensure_capacity(panels_, kRowTileSize * x_.cols()));
    T* kernel_values = base::ensure_capacity(kernel_values_, kVectorsPerBlock * kRowTileSize);
    std::array<T*, kVectorsPerBlock> kernel_rows;
    for (std::size_t i = 0; i < kVectorsPerBlock; ++i)
      kernel_rows[i] = kernel_values + i * kRowTileSize;
    for (std::size_t c = 0, first_vector = 0; c < n_classes; ++c) {
      for (const std::size_t end = first_vector + model.n_support[c]; first_vector < end;) {
        const std::size_t n_vectors = std::min(kVectorsPerBlock, end - first_vector);
        compute_kernel_block(first_vector, n_vectors, rows, kernel_rows.data());
        for (std::size_t other = 0; other < n_classes; ++other) {
          if (other == c) continue;
          const auto [a, b] = std::minmax(c, other);
          simd::get_matrix_kernels<T>().add_weighted_rows(
              {kernel_rows.data(), n_vectors, /*first_col=*/0, rows.size()},
              model.dual_coef.row<double>(other - (other > c ? 1 : 0)) + first_vector,
              values + get_pair_index(a, b, n_classes) * kRowTileSize);
        }
        first_vector += n_vectors;
        if (++n_blocks_ % 64 == 0) executor.check_cancellation(chunk);
      }
    }
    return values;
  }

 private:
  static constexpr std::size_t kVectorsPerBlock = 48;

  /// Writes to out[i] the kernel values of the support vector first_vector + i against `rows`.
  void compute_kernel_block(std::size_t first_vector, std::size_t n_vectors, data::IndexView rows,
                            T* const* out) {
    if (model_->kernel != Kernel::precomputed) {
      const auto vectors = reader_.read_block<T>(model_->support_vectors,
                                                 data::IndexView::range(first_vector, n_vectors));
      return simd::get_svm_kernels<T>().compute_kernel_matrix(
          kernel_params_, vectors.rows, n_vectors, panels_.data(), rows.size(), out);
    }
    for (std::size_t r = 0; r < rows.size(); ++r) {
      const std::size_t row = rows[r];
      for (std::size_t i = 0; i < n_vectors; ++i)
        out[i][r] = T(x_(row, model_->support[first_vector + i]));
    }
  }

  const SvcModel* model_;
  MatrixView x_;
  simd::KernelParams kernel_params_;
  data::RowReader reader_;
  base::Buffer<T> panels_, kernel_values_;
  base::Buffer<double> decision_values_;
  std::size_t n_blocks_ = 0;
};

template <class T, class Consume>
void evaluate_tiles_as(parallel::Executor& executor, const SvcModel& model, MatrixView x,
                       const Consume& consume) {
  const std::size_t n_pairs = model.intercept.size();
  const auto n_terms = double(model.kernel == Kernel::linear ? n_pairs : model.support.size());
  parallel::ChunkSchedule schedule(
      x.rows(),
      /*iteration_ns=*/20 + n_terms * (0.5 + 0.02 * double(x.cols() + model.classes.size())));
  // Whole tiles, and at most about 1/16 of the rows per chunk, for load balancing.
  schedule.grain =
      base::round_up(std::min(schedule.grain, base::ceil_div(x.rows(), 16)), kRowTileSize);
  parallel::PerWorker<DecisionEvaluator<T>> evaluators(executor, {model, x});
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t first_row = chunk.begin; first_row < chunk.end; first_row += kRowTileSize) {
      const std::size_t n_rows = std::min(kRowTileSize, chunk.end - first_row);
      const double* values = evaluators[chunk].evaluate_tile(
          executor, chunk, data::IndexView::range(first_row, n_rows));
      linalg::check_finite_decision_values(values, n_pairs, n_rows, kRowTileSize);
      consume(first_row, n_rows, values);
    }
  });
}

/// Calls consume(first_row, n_rows, one-vs-one decision values) for each tile of `x`, in parallel.
template <class Consume>
void evaluate_tiles(const SvcModel& model, MatrixView x, const Execution& execution,
                    const Consume& consume) {
  check_svc_shapes(model);
  data::check_dense_shape(x, model.n_features);
  parallel::Executor executor(execution);
  data::check_finite(executor, x);
  if (model.is_float32 && x.dtype() == DType::float32)
    return evaluate_tiles_as<float>(executor, model, x, consume);
  evaluate_tiles_as<double>(executor, model, x, consume);
}

/// Converts a tile of one-vs-one decision values to scores of shape (n_classes, kRowTileSize).
std::vector<double> compute_ovr_scores(std::size_t n_classes, const double* values,
                                       std::size_t n_rows) {
  std::vector<double> scores(n_classes * kRowTileSize), confidences(n_classes * kRowTileSize);
  // A positive value favors the first class of its pair, but the second if there are only two.
  const double sign = n_classes == 2 ? -1 : 1;
  for (std::size_t a = 0; a < n_classes; ++a) {
    for (std::size_t b = a + 1; b < n_classes; ++b, values += kRowTileSize) {
      for (std::size_t row = 0; row < n_rows; ++row) {
        const double value = sign * values[row], vote = value >= 0 ? 1 : 0;
        scores[a * kRowTileSize + row] += vote;
        scores[b * kRowTileSize + row] += 1 - vote;
        confidences[a * kRowTileSize + row] += value;
        confidences[b * kRowTileSize + row] -= value;
      }
    }
  }
  // As in scikit-learn, each confidence is mapped into (-1/3, 1/3), so that it only breaks ties.
  for (std::size_t i = 0; i < scores.size(); ++i)
    scores[i] += confidences[i] / (3 * (std::abs(confidences[i]) + 1));
  return scores;
}

}  // namespace

void SvcModel::validate() const {
  base::check_at_least("n_features", n_features, 1);
  // Called only to validate the kernel parameters.
  svm::make_kernel_params(*this);
  check_svc_shapes(*this);
  linalg::check_class_ids(classes);
  base::check_indices("support_", support, n_samples);
  base::check_size("class_weight_", class_weight.size(), classes.size());
  base::check_size("n_iter_", n_iter.size(), intercept.size());
}

std::vector<std::int32_t> SvcModel::predict(const MatrixView& x, const Execution& execution) const {
  std::vector<std::int32_t> labels(x.rows());
  evaluate_tiles(
      *this, x, execution, [&](std::size_t first_row, std::size_t n_rows, const double* values) {
        const std::vector<double> scores = compute_ovr_scores(classes.size(), values, n_rows);
        for (std::size_t i = 0; i < n_rows; ++i)
          labels[first_row + i] =
              classes[linalg::find_argmax_strided(&scores[i], classes.size(), kRowTileSize)];
      });
  return labels;
}

Matrix SvcModel::decision_function(const MatrixView& x, DecisionFunctionShape shape,
                                   const Execution& execution) const {
  const bool is_ovr = shape == DecisionFunctionShape::ovr && classes.size() != 2;
  MatrixBuilder out(DType::float64, x.rows(), is_ovr ? classes.size() : intercept.size());
  evaluate_tiles(*this, x, execution,
                 [&](std::size_t first_row, std::size_t n_rows, const double* values) {
                   std::vector<double> scores;
                   if (is_ovr) scores = compute_ovr_scores(classes.size(), values, n_rows);
                   linalg::write_decision_values(is_ovr ? scores.data() : values, kRowTileSize,
                                                 first_row, n_rows, out);
                 });
  return out;
}

}  // namespace mlx::classic
