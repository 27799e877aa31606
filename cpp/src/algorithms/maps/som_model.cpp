// The methods of Lattice and SomModel.
#include <algorithm>
#include <cmath>

#include "algorithms/maps/lattice.hpp"
#include "algorithms/maps/unit_pairs.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "mlx/classic/som.hpp"

namespace mlx::classic {

Matrix Lattice::compute_positions() const {
  MatrixBuilder positions(DType::float64, maps::count_units(*this), 2);
  // Adjacent units are at distance 1, so hexagonal rows are sqrt(1 - 0.5^2) apart.
  const double row_spacing = std::sqrt(maps::is_hexagonal(*this) ? 0.75 : 1);
  for (std::int64_t unit = 0; unit < rows * cols; ++unit) {
    const std::int64_t row = unit / cols;
    const double position[] = {double(unit % cols) + maps::get_row_shift(*this, row),
                               double(row) * row_spacing};
    positions.set_values(unit, /*first_column=*/0, position, /*count=*/2);
  }
  return positions;
}

std::vector<double> SomModel::compute_u_matrix() const {
  validate();
  const Execution single_thread{/*n_jobs=*/1, {}, {}};
  parallel::Executor executor(single_thread);
  const distance::MetricSpace space(executor, metric, prototypes);
  const data::DenseMatrix points = distance::MetricRows(prototypes, space).to_dense();
  std::vector<double> u_matrix(n_units()), degrees(n_units());
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    const double distance = space.reduced_to_distance(
        space.compute_reduced_distance(points[edges[i]], points[edges[i + 1]]));
    for (const std::int64_t unit : {edges[i], edges[i + 1]}) {
      u_matrix[unit] += distance;
      ++degrees[unit];
    }
  }
  for (std::size_t unit = 0; unit < n_units(); ++unit)
    u_matrix[unit] /= std::max(degrees[unit], 1.0);
  return u_matrix;
}

double SomModel::topographic_error(const MatrixView& x, Span<double> sample_weight,
                                   const Execution& execution) const {
  validate();
  data::check_dense_shape(x, prototypes.cols());
  parallel::Executor executor(execution);
  const maps::MapInput input(executor, x, metric);
  std::vector<double> weight_storage;
  const data::SampleWeights weights = input.mask_weights(sample_weight, weight_storage);
  const std::vector<maps::UnitPair> pairs =
      maps::find_two_nearest_units(executor, input, prototypes);
  return weights.compute_mean([&](std::size_t row) {
    const auto [best, second_best] = pairs[row];
    // Diagonal neighbors have a squared distance of 2, and count as adjacent.
    const bool is_error =
        best >= 0 && maps::compute_squared_lattice_distance(lattice, best, second_best) > 2;
    return is_error ? 1 : 0;
  });
}

void SomModel::validate() const {
  Prototypes::validate();
  const std::size_t n_lattice_units = maps::count_units(lattice);
  base::check_argument(n_units() == n_lattice_units, "prototypes_ must have ", n_lattice_units,
                       " rows, one per unit of the lattice, got ", n_units());
  base::check_argument(n_steps >= 0 && n_steps < std::int64_t{1} << 62,
                       "n_steps_ must be in [0, 2^62), got ", n_steps);
}

}  // namespace mlx::classic
