#include "algorithms/maps/unit_pairs.hpp"

#include "assignment/codebook.hpp"
#include "assignment/nearest_center.hpp"
#include "index/neighbor_search.hpp"

namespace mlx::classic::maps {

std::vector<UnitPair> find_two_nearest_units(parallel::Executor& executor, const MapInput& input,
                                             const Matrix& prototypes) {
  std::vector<UnitPair> pairs(input.matrix().rows());
  const std::size_t n_units = prototypes.rows();
  if (n_units < 2) return pairs;
  if (const data::IndexView complete_rows = input.complete_rows(); complete_rows.size() > 0) {
    const index::SearchIndex index(executor, prototypes, input.space().metric(),
                                   /*precomputed_columns=*/{});
    const index::ExternalQuerySet queries(
        executor, index, distance::MetricRows(input.matrix(), index.space(), complete_rows));
    const auto store_neighbors = [&](std::size_t i, const index::Neighbor* neighbors,
                                     std::size_t /*count*/) {
      pairs[complete_rows[i]] = {std::int32_t(neighbors[0].point_id),
                                 std::int32_t(neighbors[1].point_id)};
    };
    index::find_k_nearest(executor, index, queries, /*k=*/2, store_neighbors);
  }
  const auto store_pair = [&](std::size_t row, const double* distances) {
    const std::size_t best = assignment::find_best_unit(distances, n_units);
    const std::size_t second_best = assignment::find_second_best_unit(distances, n_units, best);
    pairs[row] = {std::int32_t(best), std::int32_t(second_best)};
  };
  assignment::scan_partial_rows(executor, input, input.space(), prototypes, store_pair);
  return pairs;
}

}  // namespace mlx::classic::maps
