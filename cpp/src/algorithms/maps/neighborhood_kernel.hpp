// The neighborhood function h(u, v) of a self-organizing map, tabulated for one radius.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/dense_matrix.hpp"
#include "mlx/classic/som.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::maps {

class NeighborhoodKernel {
 public:
  NeighborhoodKernel(const Lattice& lattice, Neighborhood neighborhood, double radius);

  /// Sets out[u] = learning_rate * h(best_unit, u) for every unit u.
  void compute_learning_rates(std::size_t best_unit, double learning_rate, double* out) const;

  /// Returns the matrix whose row u is the sum of h(u, v) * unit_sums[v] over all units v.
  data::DenseMatrix convolve(parallel::Executor& executor,
                             const data::DenseMatrix& unit_sums) const;

 private:
  double evaluate(double squared_distance) const;
  /// h(unit, v) for the units v of one lattice row, or null if all of them are 0.
  const double* get_row_weights(std::int64_t unit, std::int64_t row) const;
  data::DenseMatrix convolve_gaussian(parallel::Executor& executor,
                                      const data::DenseMatrix& unit_sums) const;

  Lattice lattice_;
  Neighborhood neighborhood_;
  double radius_;
  /// h by absolute row offset, then by the parity of the first unit's row if the lattice is
  /// hexagonal, then by signed column offset.
  std::vector<double> weights_;
  /// By absolute row offset, whether any weight is positive.
  std::vector<char> has_weight_;
};

}  // namespace mlx::classic::maps
