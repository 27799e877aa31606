// Each sample's two nearest units, which define the gases' edges and the topographic error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/maps/map_input.hpp"

namespace mlx::classic::maps {

struct UnitPair {
  std::int32_t best = -1, second_best = -1;
};

/// Both units are -1 for an all-missing row, or if there is only one prototype.
std::vector<UnitPair> find_two_nearest_units(parallel::Executor& executor, const MapInput& input,
                                             const Matrix& prototypes);

/// Whether a sample is evidence for an edge between its two nearest units. It is not if their mean
/// squared difference in its missing features is over twice that in its observed features.
/// get_difference(j) returns the difference of the two prototypes in feature j.
template <class IsMissing, class GetDifference>
bool supports_edge(std::size_t n_features, const IsMissing& is_missing,
                   const GetDifference& get_difference) {
  constexpr std::size_t kObserved = 0, kMissing = 1;
  double counts[2] = {}, sums_of_squares[2] = {};
  for (std::size_t j = 0; j < n_features; ++j) {
    const std::size_t kind = is_missing(j) ? kMissing : kObserved;
    const double difference = get_difference(j);
    ++counts[kind];
    sums_of_squares[kind] += difference * difference;
  }
  return sums_of_squares[kMissing] * counts[kObserved] <=
         2 * sums_of_squares[kObserved] * counts[kMissing];
}

}  // namespace mlx::classic::maps
