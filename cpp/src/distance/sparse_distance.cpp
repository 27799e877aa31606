#include "distance/sparse_distance.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "data/canonical_sum.hpp"

namespace mlx::classic::distance {

double compute_reduced_distance(const data::SparseRow& a, const data::SparseRow& b,
                                const simd::DistanceParams& params) {
  const bool is_squared = params.norm == simd::Norm::squared_l2;
  data::CanonicalSum sum(params.n_dims);
  // Merges the two lists of entries by column.
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const std::uint32_t a_column = i < a.size() ? a.columns()[i] : UINT32_MAX,
                        b_column = j < b.size() ? b.columns()[j] : UINT32_MAX;
    const double difference =
        (a_column <= b_column ? a.values()[i] : 0) - (b_column <= a_column ? b.values()[j] : 0);
    sum.add_term(std::min(a_column, b_column),
                 is_squared ? difference * difference : std::abs(difference));
    i += a_column <= b_column ? 1 : 0;
    j += b_column <= a_column ? 1 : 0;
  }
  return sum.compute_total();
}

}  // namespace mlx::classic::distance
