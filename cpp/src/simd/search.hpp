// Exact search steps on canonical reduced distances (see distance.hpp), with one query or point per
// lane. The results are bitwise equal on every instruction set.
//
// A batch of up to kMaskBits queries is stored in column-major order: coordinate j of query i is
// queries[j * kMaskBits + i]. `radii` holds their reduced search radii, and the mask `active`
// selects the queries to process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/distance.hpp"
#include "simd/types.hpp"

namespace mlx::classic::simd {

/// The maximum `n_dims` of SearchKernels::find_nearest_exact.
constexpr std::size_t kMaxExactSearchDims = 64;

/// The queries whose distance to a box is at most their radius, and those where it is less.
struct BoxMasks {
  BitMask within, strictly_within;
};

/// Restricts a search to pairs from different connected components.
struct ComponentFilter {
  const std::size_t* query_components;
  const std::size_t* point_components;
  const double* lower_bounds;  ///< A distance to point i is raised to at least lower_bounds[i].
};

struct SearchKernels {
  /// Writes the index of each row's nearest point, or -1 if no distance is finite. The lowest index
  /// wins ties. `points` is row-major. Supports no ratio metric.
  void (*find_nearest_exact)(const DistanceParams& params, RowPointers rows, std::size_t n_rows,
                             const double* points, std::size_t n_points, std::int32_t* indices);

  /// Writes the distances from `query` to 1 to kMaskBits points in panels of doubles. Returns the
  /// points within `radius`.
  BitMask (*find_points_within)(const DistanceParams& params, const double* query, double radius,
                                const double* panels, std::size_t n_points, double* distances);

  /// Compares each query's radius with its distance to `box`, raised to at least `lower_bound`.
  /// `box` holds the minimum corner, then the maximum corner. A NaN coordinate is inside every box.
  /// Of the ratio metrics, supports only Norm::canberra and Norm::bray_curtis.
  BoxMasks (*find_queries_near_box)(const DistanceParams& params, const double* queries,
                                    const double* radii, BitMask active, const double* box,
                                    double lower_bound);

  /// Writes the distance and index of each query's nearest point in another component. The lowest
  /// index wins ties. Returns the queries that have such a point within their radius. Supports no
  /// ratio metric.
  BitMask (*find_nearest_in_other_component)(const DistanceParams& params, const double* queries,
                                             const double* radii, BitMask active,
                                             const double* panels, std::size_t n_points,
                                             const ComponentFilter& filter, double* distances,
                                             std::uint64_t* indices);
};

const SearchKernels& get_search_kernels();

}  // namespace mlx::classic::simd
