#include "algorithms/maps/neighborhood_kernel.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/maps/lattice.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic::maps {
namespace {

/// Returns `n_outputs` weighted sums of rows of `source`. list_terms(output, add_term) calls
/// add_term(row, weight) about `n_terms` times.
template <class ListTerms>
data::DenseMatrix combine_rows(parallel::Executor& executor, const data::DenseMatrix& source,
                               std::size_t n_outputs, std::size_t n_terms,
                               const ListTerms& list_terms) {
  data::DenseMatrix result(n_outputs, source.cols());
  const double output_ns = double(n_terms) * (2 + 0.1 * double(source.cols()));
  const parallel::ChunkSchedule schedule(n_outputs, output_ns, /*max_grain=*/16);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<const double*> rows;
    std::vector<double> weights;
    for (std::size_t output = chunk.begin; output < chunk.end; ++output) {
      rows.clear();
      weights.clear();
      list_terms(std::int64_t(output), [&](std::int64_t row, double weight) {
        if (weight == 0) return;
        rows.push_back(source[row]);
        weights.push_back(weight);
      });
      simd::get_matrix_kernels<double>().add_weighted_rows(
          {rows.data(), rows.size(), /*first_col=*/0, source.cols()}, weights.data(),
          result[output]);
    }
  });
  return result;
}

}  // namespace

NeighborhoodKernel::NeighborhoodKernel(const Lattice& lattice, Neighborhood neighborhood,
                                       double radius)
    : lattice_(lattice), neighborhood_(neighborhood), radius_(radius) {
  const std::int64_t cols = lattice.cols, n_parities = is_hexagonal(lattice) ? 2 : 1;
  weights_.resize(n_parities * lattice.rows * (2 * cols - 1));
  double* weight = weights_.data();
  for (std::int64_t row_offset = 0; row_offset < lattice.rows; ++row_offset) {
    const double squared_dy = compute_squared_dy(lattice, row_offset);
    has_weight_.push_back(char(evaluate(squared_dy) > 0));
    for (std::int64_t parity = 0; parity < n_parities; ++parity) {
      const double shift =
          get_row_shift(lattice, parity + row_offset) - get_row_shift(lattice, parity);
      for (std::int64_t column_offset = 1 - cols; column_offset < cols; ++column_offset)
        *weight++ =
            evaluate(squared_dy + compute_squared_dx(lattice, double(column_offset) + shift));
    }
  }
}

double NeighborhoodKernel::evaluate(double squared_distance) const {
  const double ratio = squared_distance / radius_ / radius_;
  switch (neighborhood_) {
    // Truncated where it falls below about 1e-17.
    case Neighborhood::gaussian: return ratio < 80 ? std::exp(-ratio / 2) : 0;
    case Neighborhood::cut_gaussian: return ratio <= 1 ? std::exp(-ratio / 2) : 0;
    case Neighborhood::bubble: return ratio <= 1 ? 1 : 0;
    default: return std::max(1 - ratio, 0.0);  // epanechnikov
  }
}

const double* NeighborhoodKernel::get_row_weights(std::int64_t unit, std::int64_t row) const {
  const std::int64_t cols = lattice_.cols, unit_row = unit / cols;
  const std::int64_t row_offset = std::abs(row - unit_row);
  if (has_weight_[row_offset] == 0) return nullptr;
  const std::int64_t table_row =
      is_hexagonal(lattice_) ? 2 * row_offset + unit_row % 2 : row_offset;
  // A table row has 2 * cols - 1 column offsets, with the offset 0 at index cols - 1.
  return &weights_[table_row * (2 * cols - 1) + cols - 1 - unit % cols];
}

void NeighborhoodKernel::compute_learning_rates(std::size_t best_unit, double learning_rate,
                                                double* out) const {
  for (std::int64_t row = 0, cols = lattice_.cols; row < lattice_.rows; ++row, out += cols) {
    if (const double* weights = get_row_weights(std::int64_t(best_unit), row)) {
      for (std::int64_t col = 0; col < cols; ++col) out[col] = learning_rate * weights[col];
    } else {
      std::fill_n(out, cols, 0.0);
    }
  }
}

data::DenseMatrix NeighborhoodKernel::convolve(parallel::Executor& executor,
                                               const data::DenseMatrix& unit_sums) const {
  if (neighborhood_ == Neighborhood::gaussian) return convolve_gaussian(executor, unit_sums);
  const std::int64_t rows = lattice_.rows, cols = lattice_.cols;
  const auto list_terms = [&](std::int64_t unit, const auto& add_term) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const double* weights = get_row_weights(unit, row);
      for (std::int64_t col = 0; weights != nullptr && col < cols; ++col)
        add_term(row * cols + col, weights[col]);
    }
  };
  // The cost estimate assumes that a neighborhood covers a quarter of the units.
  return combine_rows(executor, unit_sums, unit_sums.rows(), unit_sums.rows() / 4, list_terms);
}

/// A Gaussian is separable, so this makes a horizontal and a vertical pass. Between them, a
/// hexagonal lattice needs a value at every half-integer x, which doubles the width of the grid.
data::DenseMatrix NeighborhoodKernel::convolve_gaussian(parallel::Executor& executor,
                                                        const data::DenseMatrix& unit_sums) const {
  const std::int64_t rows = lattice_.rows, cols = lattice_.cols;
  const std::int64_t oversampling = is_hexagonal(lattice_) ? 2 : 1, width = oversampling * cols;
  std::vector<double> horizontal_weights(width), vertical_weights(rows);
  for (std::int64_t offset = 0; offset < width; ++offset) {
    horizontal_weights[offset] =
        evaluate(compute_squared_dx(lattice_, double(offset) / double(oversampling)));
  }
  for (std::int64_t offset = 0; offset < rows; ++offset)
    vertical_weights[offset] = evaluate(compute_squared_dy(lattice_, offset));

  const auto list_horizontal_terms = [&](std::int64_t grid_index, const auto& add_term) {
    const std::int64_t row = grid_index / width, x = grid_index % width - row % oversampling;
    for (std::int64_t col = 0; col < cols; ++col)
      add_term(row * cols + col, horizontal_weights[std::abs(oversampling * col - x)]);
  };
  const auto list_vertical_terms = [&](std::int64_t unit, const auto& add_term) {
    const std::int64_t unit_row = unit / cols;
    const std::int64_t x = oversampling * (unit % cols) + unit_row % oversampling;
    for (std::int64_t row = 0; row < rows; ++row)
      add_term(row * width + x, vertical_weights[std::abs(row - unit_row)]);
  };
  const data::DenseMatrix grid =
      combine_rows(executor, unit_sums, rows * width, cols, list_horizontal_terms);
  return combine_rows(executor, grid, unit_sums.rows(), rows, list_vertical_terms);
}

}  // namespace mlx::classic::maps
