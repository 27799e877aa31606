#include "algorithms/maps/lattice.hpp"

#include "base/checks.hpp"

namespace mlx::classic::maps {

std::size_t count_units(const Lattice& lattice) {
  base::check_argument(lattice.type <= LatticeType::hexagonal,
                       "lattice must be rectangular (0) or hexagonal (1), got ", int(lattice.type));
  base::check_argument(lattice.rows >= 1 && lattice.cols >= 1 &&
                           double(lattice.rows) * double(lattice.cols) < 0x1p31,
                       "shape must be positive, with fewer than 2^31 units, got (", lattice.rows,
                       ", ", lattice.cols, ")");
  base::check_argument(
      !(is_hexagonal(lattice) && lattice.wrapped) || lattice.rows % 2 == 0 || lattice.rows == 1,
      "shape must have an even number of rows for a hexagonal lattice to wrap, got ", lattice.rows);
  return lattice.rows * lattice.cols;
}

double compute_squared_lattice_distance(const Lattice& lattice, std::int64_t first_unit,
                                        std::int64_t second_unit) {
  const std::int64_t first_row = first_unit / lattice.cols, second_row = second_unit / lattice.cols;
  const double column_offset = double(second_unit % lattice.cols - first_unit % lattice.cols) +
                               get_row_shift(lattice, second_row) -
                               get_row_shift(lattice, first_row);
  return compute_squared_dx(lattice, column_offset) +
         compute_squared_dy(lattice, second_row - first_row);
}

std::vector<std::int64_t> build_lattice_edges(const Lattice& lattice) {
  const std::int64_t rows = lattice.rows, cols = lattice.cols;
  std::vector<std::int64_t> edges, neighbors;
  for (std::int64_t unit = 0; unit < rows * cols; ++unit) {
    neighbors.clear();
    for (const int row_offset : {-1, 0, 1}) {
      for (const int column_offset : {-1, 0, 1}) {
        // The offsets always wrap. If the lattice does not, the distance test rejects such a unit.
        const std::int64_t other =
            (unit / cols + row_offset + rows) % rows * cols + (unit + column_offset + cols) % cols;
        if (other > unit && compute_squared_lattice_distance(lattice, unit, other) <= 1)
          neighbors.push_back(other);
      }
    }
    std::sort(neighbors.begin(), neighbors.end());
    neighbors.erase(std::unique(neighbors.begin(), neighbors.end()), neighbors.end());
    for (const std::int64_t neighbor : neighbors) edges.insert(edges.end(), {unit, neighbor});
  }
  return edges;
}

}  // namespace mlx::classic::maps
