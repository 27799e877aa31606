// The geometry of a self-organizing map's lattice.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlx/classic/som.hpp"

namespace mlx::classic::maps {

inline bool is_hexagonal(const Lattice& lattice) { return lattice.type == LatticeType::hexagonal; }

/// The horizontal shift of the units in `row`.
inline double get_row_shift(const Lattice& lattice, std::int64_t row) {
  return is_hexagonal(lattice) && row % 2 != 0 ? 0.5 : 0;
}

/// The squared `offset` along an axis of `length` units, the shorter way if the lattice wraps.
inline double compute_squared_offset(const Lattice& lattice, double offset, std::int64_t length) {
  if (lattice.wrapped) offset = std::min(std::abs(offset), double(length) - std::abs(offset));
  return offset * offset;
}

inline double compute_squared_dx(const Lattice& lattice, double column_offset) {
  return compute_squared_offset(lattice, column_offset, lattice.cols);
}

/// The rows of a hexagonal lattice are sqrt(0.75) apart.
inline double compute_squared_dy(const Lattice& lattice, std::int64_t row_offset) {
  return compute_squared_offset(lattice, double(row_offset), lattice.rows) *
         (is_hexagonal(lattice) ? 0.75 : 1);
}

/// Returns rows * cols. Throws InvalidArgument if `lattice` is invalid.
std::size_t count_units(const Lattice& lattice);

double compute_squared_lattice_distance(const Lattice& lattice, std::int64_t first_unit,
                                        std::int64_t second_unit);

/// The pairs of adjacent units, in the format of Prototypes::edges.
std::vector<std::int64_t> build_lattice_edges(const Lattice& lattice);

}  // namespace mlx::classic::maps
