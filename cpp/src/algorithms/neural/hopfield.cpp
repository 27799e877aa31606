// The Hopfield network. A *spin* is a unit's state as +1 or -1, or 0 if it is unknown. Its *local
// field* is its row of the weight matrix times the spins.
#include "mlx/classic/hopfield.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "algorithms/neural/layers.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/dense_matrix.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "linalg/gram.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic {
namespace {

double read_spin(MatrixView x, std::size_t row, std::size_t column, double off_value) {
  const double value = x(row, column), threshold = (1 + off_value) / 2;
  data::check_value("X", row, column, value, {data::NanPolicy::missing});
  return value > threshold ? 1 : value < threshold ? -1 : 0;
}

void check_square_weights(MatrixView weights) {
  base::check_argument(weights.rows() > 0 && weights.cols() == weights.rows(),
                       "the weight matrix must be square and nonempty, got shape (", weights.rows(),
                       ", ", weights.cols(), ")");
}

/// Calls visit(chunk, row, spins, local fields times n_features) for each row of `x`, in parallel.
template <class Visit>
void visit_states(parallel::Executor& executor, const HopfieldModel& model, MatrixView x,
                  const Visit& visit) {
  const Matrix& weights = model.outer_product_sum;
  check_square_weights(weights);
  base::check_argument(weights.dtype() == DType::float64,
                       "the weight matrix must be float64, got float32");
  const std::size_t n_units = weights.rows(), stride = neural::get_padded_stride(n_units);
  data::check_dense_shape(x, n_units);
  parallel::ChunkSchedule schedule(x.rows(),
                                   /*iteration_ns=*/0.1 * double(n_units * (n_units + 100)),
                                   /*max_grain=*/24);
  // Each chunk reads all weights, so it gets whole gemm tiles, which have 6 rows.
  schedule.grain = base::round_up(schedule.grain, 6);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    data::DenseMatrix spins(chunk.size(), n_units), local_fields(chunk.size(), stride);
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      for (std::size_t j = 0; j < n_units; ++j)
        spins[i][j] = read_spin(x, chunk.begin + i, j, model.off_value);
    }
    simd::get_matrix_kernels<double>().gemm(
        {chunk.size(), n_units, n_units, spins[0], std::ptrdiff_t(n_units), /*a_col_stride=*/1,
         weights.row<double>(0), std::size_t(weights.stride()), /*c=*/nullptr, /*c_stride=*/0,
         local_fields[0], stride});
    for (std::size_t i = 0; i < chunk.size(); ++i)
      visit(chunk, chunk.begin + i, spins[i], local_fields[i]);
  });
}

/// Unset if the model has stored only patterns of all ones, or none.
std::optional<double> get_known_off_value(const HopfieldModel& model) {
  if (model.off_value == 0) return 0;
  for (std::size_t j = 1; j < model.outer_product_sum.cols(); ++j) {
    if (model.outer_product_sum(0, j) != double(model.n_patterns)) return model.off_value;
  }
  return std::nullopt;
}

/// Checks that `x` holds only 1 and one other value, which it returns: 0 or -1.
double infer_off_value(parallel::Executor& executor, MatrixView x,
                       std::optional<double> off_value) {
  for (std::size_t row = 0; row < x.rows(); ++row) {
    for (std::size_t j = 0; j < x.cols(); ++j) {
      const double value = x(row, j);
      if (!off_value && (value == 0 || value == -1)) off_value = value;
      base::check_argument(value == 1 || value == off_value,
                           "X must contain only 1 and -1, or only 1 and 0, got ", value, " at row ",
                           row, ", column ", j);
    }
    executor.check_cancellation();
  }
  return off_value.value_or(-1);
}

}  // namespace

HopfieldModel partial_fit(const HopfieldModel& model, const MatrixView& x,
                          const Execution& execution) {
  const bool is_fitted = model.outer_product_sum.cols() > 0;
  if (is_fitted) model.validate();
  const std::size_t n_units = x.cols();
  data::check_dense_shape(x, is_fitted ? model.outer_product_sum.cols() : n_units);
  parallel::Executor executor(execution);
  data::check_finite(executor, x);
  // Allows for 4 float64 matrices of shape (n_units, n_units), plus one per thread.
  base::check_memory_limit(8 * double(n_units) * double(n_units) * double(4 + executor.n_threads()),
                           "the weight matrix", "use fewer features");
  HopfieldModel updated;
  updated.off_value = infer_off_value(executor, x, get_known_off_value(model));
  updated.n_patterns = std::int64_t(x.rows()) + (is_fitted ? model.n_patterns : 0);
  data::DenseMatrix sums = linalg::compute_weighted_gram(executor, x.rows(), n_units,
                                                         [&](std::size_t row, double* spins) {
                                                           for (std::size_t j = 0; j < n_units; ++j)
                                                             spins[j] = x(row, j) == 1 ? 1 : -1;
                                                           return 1.0;
                                                         });
  for (std::size_t i = 0; i < n_units; ++i) {
    for (std::size_t j = 0; j < n_units && is_fitted; ++j)
      sums[i][j] += model.outer_product_sum(i, j);
    sums[i][i] = 0;
  }
  updated.outer_product_sum = Matrix(sums.view());
  return updated;
}

HopfieldModel fit_hopfield(const MatrixView& x, const Execution& execution) {
  return partial_fit(HopfieldModel(), x, execution);
}

Matrix HopfieldModel::recall(const MatrixView& x, const Execution& execution) const {
  const std::size_t n_units = x.cols();
  MatrixBuilder states(x.dtype(), x.rows(), n_units);
  parallel::Executor executor(execution);
  const auto run_to_fixed_point = [&](const parallel::Chunk& chunk, std::size_t row, double* spins,
                                      double* local_fields) {
    // The first pass sets only the unknown spins, each to +1 or -1.
    for (bool is_first_pass = true, changed = true; changed; is_first_pass = false) {
      changed = is_first_pass;
      for (std::size_t j = 0; j < n_units; ++j) {
        if (spins[j] != 0 && (is_first_pass || spins[j] * local_fields[j] >= 0)) continue;
        const double spin = local_fields[j] > 0 ? 1 : -1, delta = spin - spins[j];
        const double* weights = outer_product_sum.row<double>(j);
        spins[j] = spin;
        simd::get_matrix_kernels<double>().add_weighted_rows(
            {&weights, /*n_rows=*/1, /*first_col=*/0, n_units}, &delta, local_fields);
        changed = true;
      }
      executor.check_cancellation(chunk);
    }
    std::replace(spins, spins + n_units, -1.0, off_value);
    states.set_values(row, /*first_column=*/0, spins, n_units);
  };
  visit_states(executor, *this, x, run_to_fixed_point);
  return states;
}

std::vector<double> HopfieldModel::energy(const MatrixView& x, const Execution& execution) const {
  std::vector<double> energies(x.rows());
  parallel::Executor executor(execution);
  visit_states(executor, *this, x,
               [&](const parallel::Chunk& /*chunk*/, std::size_t row, const double* spins,
                   const double* local_fields) {
                 // -s'Ws / 2. `local_fields` is W s times n_features.
                 energies[row] = -std::inner_product(spins, spins + x.cols(), local_fields, 0.0) /
                                 double(2 * x.cols());
               });
  return energies;
}

void HopfieldModel::validate() const {
  check_square_weights(outer_product_sum);
  base::check_argument(off_value == 0 || off_value == -1, "off_value must be 0 or -1, got ",
                       off_value);
  // The bound of 2^40 keeps the sums of outer products far below 2^53, and so exact in float64.
  base::check_indices("n_patterns_", std::vector{n_patterns}, std::size_t{1} << 40);
  // The termination of `recall` depends on these properties.
  for (std::size_t i = 0; i < outer_product_sum.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double value = outer_product_sum(i, j);
      base::check_argument(value == outer_product_sum(j, i) && value == std::round(value) &&
                               std::abs(value) <= (i == j ? 0 : double(n_patterns)),
                           "outer_product_sum must be symmetric, with a zero diagonal and integers "
                           "of magnitude at most n_patterns_, got ",
                           value, " at row ", i, ", column ", j);
    }
  }
}

}  // namespace mlx::classic
