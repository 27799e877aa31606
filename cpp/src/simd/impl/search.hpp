// Implements simd/search.hpp, with one query or point per lane. The distances are bitwise equal to
// those of compute_distances.
#pragma once

#include "simd/impl/norms.hpp"
#include "simd/impl/ratio_metrics.hpp"
#include "simd/impl/transpose.hpp"
#include "simd/search.hpp"

namespace mlx::classic::simd {
namespace {

/// Returns each lane's reduced distance, summed in the order of reduce_canonical.
/// get_differences(j) returns the lanes' differences in column j.
template <class Op, class GetDifferences>
MLX_INLINE DoubleVec compute_lane_distances(const Op& op, std::size_t n_dims,
                                            const GetDifferences& get_differences) {
  const auto get_term = [&](std::size_t j) { return op.compute_term(get_differences(j)); };
  DoubleVec total = get_term(0);
  std::size_t j = 1;
  if (n_dims >= 8) {
    DoubleVec totals[8] = {total};
    MLX_UNROLL for (std::size_t i = 1; i < 8; ++i) totals[i] = get_term(i);
    for (j = 8; j + 8 <= n_dims; j += 8) {
      MLX_UNROLL for (std::size_t i = 0; i < 8; ++i) totals[i] =
          Op::combine(totals[i], get_term(j + i));
    }
    const auto combine_pair = [&](std::size_t i) { return Op::combine(totals[i], totals[i + 4]); };
    total = Op::combine(Op::combine(combine_pair(0), combine_pair(2)),
                        Op::combine(combine_pair(1), combine_pair(3)));
  }
  for (; j < n_dims; ++j) total = Op::combine(total, get_term(j));
  return total;
}

/// Replaces std::integral_constant, whose conversion operator other object files could share.
template <std::size_t Value>
struct ConstantSize {
  constexpr operator std::size_t() const { return Value; }
};

/// Calls body(op, n_dims). For Euclidean distances in 2 or 3 dimensions, `n_dims` is a compile-time
/// constant, so that the loops over it unroll. Does nothing for a ratio metric.
template <class Body>
MLX_INLINE void dispatch_norm_and_dims(const DistanceParams& params, const Body& body) {
  if (params.norm == Norm::squared_l2 && params.n_dims == 2)
    return body(SquaredL2Op{}, ConstantSize<2>());
  if (params.norm == Norm::squared_l2 && params.n_dims == 3)
    return body(SquaredL2Op{}, ConstantSize<3>());
  dispatch_norm(params, [&](auto op) { body(op, params.n_dims); });
}

template <class Op, class Size>
void find_nearest_for_norm(Op op, Size n_dims, RowPointers rows, std::size_t n_rows,
                           const double* points, std::size_t n_points, std::int32_t* indices) {
  for (std::size_t first_row = 0; first_row < n_rows; first_row += kDoubleLanes) {
    DoubleVec columns[kMaxExactSearchDims];
    if (n_dims >= 4) {  // With fewer columns, most of a square transpose would be unused.
      transpose_panel<double>({rows, n_rows, /*first_col=*/0, n_dims}, first_row,
                              reinterpret_cast<double*>(columns), kDoubleLanes);
    } else {
      for (std::size_t j = 0; j < n_dims; ++j) {
        DoubleVec column{};
        MLX_UNROLL for (std::size_t lane = 0; lane < kDoubleLanes; ++lane) {
          column[lane] = rows[min(first_row + lane, n_rows - 1)][j];
        }
        columns[j] = column;
      }
    }
    auto best_distance = broadcast<DoubleVec>(__builtin_inf()),
         best_index = broadcast<DoubleVec>(-1.0);
    DoubleVec index{};
    for (std::size_t point = 0; point < n_points; ++point, index += 1) {
      const DoubleVec distances = compute_lane_distances(
          op, n_dims, [&](std::size_t j) { return columns[j] - points[point * n_dims + j]; });
      best_index = distances < best_distance ? index : best_index;
      best_distance = min(distances, best_distance);
    }
    MLX_UNROLL for (std::size_t lane = 0; lane < kDoubleLanes; ++lane) {
      if (first_row + lane < n_rows)
        indices[first_row + lane] = static_cast<std::int32_t>(best_index[lane]);
    }
  }
}

void find_nearest_exact(const DistanceParams& params, RowPointers rows, std::size_t n_rows,
                        const double* points, std::size_t n_points, std::int32_t* indices) {
  dispatch_norm_and_dims(params, [&](auto op, auto n_dims) {
    find_nearest_for_norm(op, n_dims, rows, n_rows, points, n_points, indices);
  });
}

BitMask find_points_within(const DistanceParams& params, const double* query, double radius,
                           const double* panels, std::size_t n_points, double* distances) {
  BitMask result = 0;
  const auto scan_panels = [&](auto n_dims, const auto& compute_panel_distances) {
    BitMask within = 0;
    for (std::size_t point = 0; point < n_points; point += kDoubleLanes) {
      const DoubleVec panel_distances = compute_panel_distances(panels + point * n_dims);
      store(distances + point, panel_distances);
      within |= BitMask{to_bitmask(panel_distances <= radius)} << point;
    }
    result = within;
  };
  if (is_ratio_metric(params)) {
    scan_panels(params.n_dims, [&](const double* panel) {
      return compute_ratio_distance<DoubleVec>(params, query, panel);
    });
  } else {
    dispatch_norm_and_dims(params, [&](auto op, auto n_dims) {
      scan_panels(n_dims, [&](const double* panel) {
        return compute_lane_distances(op, n_dims, [&](std::size_t j) {
          return load<DoubleVec>(panel + j * kDoubleLanes) - query[j];
        });
      });
    });
  }
  // Clears the bits of the padding lanes.
  return result & (~BitMask{0} >> (kMaskBits - n_points));
}

/// Calls visit(first_query) for each vector of queries that has a bit set in `active`.
template <class Visit>
MLX_INLINE void for_each_active_vector(BitMask active, const Visit& visit) {
  while (active != 0) {
    const std::size_t first_query = __builtin_ctzll(active) / kDoubleLanes * kDoubleLanes;
    active &= ~(((BitMask{1} << kDoubleLanes) - 1) << first_query);
    visit(first_query);
  }
}

// Rounding is monotonic and the summation order is canonical. So the computed distance to a box
// never exceeds the computed distance to a point inside it, even in the last bit.
BoxMasks find_queries_near_box(const DistanceParams& params, const double* queries,
                               const double* radii, BitMask active, const double* box,
                               double lower_bound) {
  BoxMasks result{};
  const auto scan_queries = [&](const auto& compute_box_distances) {
    BitMask within = 0, strictly_within = 0;
    for_each_active_vector(active, [&](std::size_t first_query) {
      const DoubleVec radius = load<DoubleVec>(radii + first_query),
                      distance = max(compute_box_distances(queries + first_query),
                                     broadcast<DoubleVec>(lower_bound));
      within |= BitMask{to_bitmask(distance <= radius)} << first_query;
      strictly_within |= BitMask{to_bitmask(distance < radius)} << first_query;
    });
    result = {within & active, strictly_within & active};
  };
  if (is_ratio_metric(params))
    scan_queries(
        [&](const double* columns) { return compute_ratio_box_bound(params, columns, box); });
  dispatch_norm_and_dims(params, [&](auto op, auto n_dims) {
    scan_queries([&](const double* columns) {
      return compute_lane_distances(op, n_dims, [&](std::size_t j) {
        const auto x = load<DoubleVec>(columns + j * kMaskBits);
        return max(max(box[j] - x, x - box[n_dims + j]), DoubleVec{});
      });
    });
  });
  return result;
}

BitMask find_nearest_in_other_component(const DistanceParams& params, const double* queries,
                                        const double* radii, BitMask active, const double* panels,
                                        std::size_t n_points, const ComponentFilter& filter,
                                        double* distances, std::uint64_t* indices) {
  BitMask within = 0;
  dispatch_norm_and_dims(params, [&](auto op, auto n_dims) {
    for_each_active_vector(active, [&](std::size_t first_query) {
      const auto components = load<UInt64Vec>(filter.query_components + first_query);
      auto best_distance = broadcast<DoubleVec>(__builtin_inf());
      UInt64Vec best_index{}, index{};
      for (std::size_t first_point = 0; first_point < n_points; first_point += kDoubleLanes) {
        MLX_UNROLL for (std::size_t lane = 0; lane < kDoubleLanes; ++lane, index += 1) {
          if (first_point + lane == n_points) break;
          const DoubleVec distance = compute_lane_distances(op, n_dims, [&](std::size_t j) {
            return load<DoubleVec>(queries + j * kMaskBits + first_query) -
                   panels[first_point * n_dims + j * kDoubleLanes + lane];
          });
          const DoubleVec bounded =
              max(distance, broadcast<DoubleVec>(filter.lower_bounds[first_point + lane]));
          // Within one component the mask sets all bits. That is a NaN, which never compares less.
          const auto filtered =
              bit_cast<DoubleVec>(bit_cast<DoubleMask>(bounded) |
                                  (components == filter.point_components[first_point + lane]));
          const DoubleVec previous_best = best_distance;
          best_distance = min(filtered, best_distance);
          best_index = best_distance < previous_best ? index : best_index;
        }
      }
      store(distances + first_query, best_distance);
      store(indices + first_query, best_index);
      // An infinite distance means that there is no such point, so it must fail an infinite radius.
      within |= BitMask{to_bitmask(best_distance <= min(load<DoubleVec>(radii + first_query),
                                                        broadcast<DoubleVec>(__DBL_MAX__)))}
                << first_query;
    });
  });
  return within & active;
}

}  // namespace
}  // namespace mlx::classic::simd
