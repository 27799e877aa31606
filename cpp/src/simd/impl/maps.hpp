// Implements simd/maps.hpp, with one prototype per lane.
#pragma once

#include "simd/impl/exp_log.hpp"
#include "simd/impl/sorting.hpp"
#include "simd/maps.hpp"
#include "simd/types.hpp"

namespace mlx::classic::simd {
namespace {

/// Processes `Width` panels together, so that each element of the rows is loaded once for all of
/// them. Moves the prototypes only if `Update` is set.
template <std::size_t Width, bool Update>
MLX_INLINE void process_panels(double* panels, std::size_t n_dims, const double* rates,
                               MaskedRow target, MaskedRow query, double* squared_distances) {
  DoubleVec totals[Width] = {}, panel_rates[Width] = {};
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
    if (Update) panel_rates[w] = load<DoubleVec>(rates + w * kDoubleLanes);
  }
  // row - column, or 0 if the element is missing.
  const auto subtract_masked = [](MaskedRow row, std::size_t j, DoubleVec column) {
    return mul_add(-broadcast<DoubleVec>(row.mask[j]), column, broadcast<DoubleVec>(row.values[j]));
  };
  for (std::size_t j = 0; j < n_dims; ++j) {
    DoubleVec columns[Width];
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      columns[w] = load<DoubleVec>(panels + (w * n_dims + j) * kDoubleLanes);
      if (Update)
        columns[w] = mul_add(panel_rates[w], subtract_masked(target, j, columns[w]), columns[w]);
      const DoubleVec difference = subtract_masked(query, j, columns[w]);
      totals[w] = mul_add(difference, difference, totals[w]);
    }
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      if (Update) store(panels + (w * n_dims + j) * kDoubleLanes, columns[w]);
    }
  }
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
    store(squared_distances + w * kDoubleLanes, totals[w]);
  }
}

void update_and_compute_distances(const PrototypePanels& prototypes, const double* rates,
                                  MaskedRow target, MaskedRow query, double* squared_distances) {
  std::size_t unit = 0;
  const auto process_blocks = [&](auto width) __attribute__((always_inline)) {
    constexpr std::size_t kWidth = decltype(width)::value;
    for (; unit + (kWidth - 1) * kDoubleLanes < prototypes.n_units; unit += kWidth * kDoubleLanes) {
      DoubleVec total_rate{};
      for (std::size_t w = 0; rates != nullptr && w < kWidth; ++w)
        total_rate += load<DoubleVec>(rates + unit + w * kDoubleLanes);
      double* panels = prototypes.data + unit * prototypes.n_dims;
      if (to_bitmask(total_rate > 0) != 0) {
        process_panels<kWidth, true>(panels, prototypes.n_dims, rates + unit, target, query,
                                     squared_distances + unit);
      } else {
        process_panels<kWidth, false>(panels, prototypes.n_dims, /*rates=*/nullptr, target, query,
                                      squared_distances + unit);
      }
    }
  };
  process_blocks(std::integral_constant<std::size_t, 4>());
  process_blocks(std::integral_constant<std::size_t, 2>());
  process_blocks(std::integral_constant<std::size_t, 1>());
}

/// Returns {0.0, 1.0, 2.0, ...}.
MLX_INLINE DoubleVec make_double_lane_indices() {
  DoubleVec indices{};
  for (std::size_t lane = 0; lane < kDoubleLanes; ++lane) indices[lane] = double(lane);
  return indices;
}

/// Calls visit(vector, indices) for each vector of `values`, with infinity in the lanes past
/// `count`.
template <class Visit>
MLX_INLINE void for_each_indexed_vector(const double* values, std::size_t count, Visit visit) {
  DoubleVec indices = make_double_lane_indices();
  std::size_t i = 0;
  for (; i + kDoubleLanes <= count; i += kDoubleLanes, indices += kDoubleLanes)
    visit(load<DoubleVec>(values + i), indices);
  if (i < count)
    visit(indices < double(count) ? load<DoubleVec>(values + i)
                                  : broadcast<DoubleVec>(__builtin_inf()),
          indices);
}

std::size_t find_argmin(const double* values, std::size_t count, std::size_t excluded_index) {
  const auto infinity = broadcast<DoubleVec>(__builtin_inf());
  DoubleVec minima = infinity, argmin{};
  for_each_indexed_vector(values, count, [&](DoubleVec vector, DoubleVec indices) {
    vector = indices != double(excluded_index) ? vector : infinity;
    argmin = vector < minima ? indices : argmin;
    minima = min(vector, minima);
  });
  return std::size_t(reduce_min(minima == reduce_min(minima) ? argmin : infinity));
}

/// Returns an upper bound on the neighborhood.n_ranks lowest `values`. Bisects from
/// neighborhood.threshold until few other values are within the bound.
MLX_INLINE double find_rank_threshold(const double* values, std::size_t count,
                                      RankNeighborhood& neighborhood) {
  // The bisection accepts a threshold that selects about 25% more values than needed.
  const std::size_t min_count = neighborhood.n_ranks,
                    max_count = min_count + min_count / 4 + kMaxLanes;
  double lower = 0, upper = __builtin_inf();
  for (int iteration = 0; iteration < 12 && max_count < count; ++iteration) {
    const double threshold = neighborhood.threshold;
    DoubleMask lane_counts{};
    for_each_indexed_vector(values, count, [&](DoubleVec vector, DoubleVec /*indices*/) {
      lane_counts = vector <= threshold ? lane_counts + 1 : lane_counts;
    });
    std::size_t n_within = 0;
    MLX_UNROLL for (std::size_t lane = 0; lane < kDoubleLanes; ++lane) {
      n_within += lane_counts[lane];
    }
    (n_within < min_count ? lower : upper) = threshold;
    if (n_within >= min_count && n_within <= max_count) break;
    // Without an upper bound, doubles the threshold, or restarts from a value of `values` if it is
    // 0.
    neighborhood.threshold = upper < __builtin_inf() ? (lower + upper) / 2
                             : lower > 0             ? 2 * lower
                                                     : max(values[0], values[1]);
  }
  return upper;
}

struct OddLanesPattern {
  static constexpr int get_source_lane(std::size_t lane) { return static_cast<int>(2 * lane + 1); }
};

void compute_rank_rates(const double* values, std::size_t count, RankNeighborhood& neighborhood,
                        double* rates) {
  const double threshold = find_rank_threshold(values, count, neighborhood);
  // `scratch` holds four arrays of count + 4 * kMaxLanes integers: these three and `tie_counts`.
  std::int32_t *const indices = neighborhood.scratch, *const keys = indices + count + 4 * kMaxLanes,
                      *const ranks = keys + count + 4 * kMaxLanes;
  std::size_t n_selected = 0;
  for (std::size_t i = 0; i < count; i += kFloatLanes) {
    const auto a = load<DoubleVec>(values + i), b = load<DoubleVec>(values + i + kDoubleLanes);
    unsigned bitmask = to_bitmask(a <= threshold) | to_bitmask(b <= threshold) << kDoubleLanes;
    if (count - i < kFloatLanes) bitmask &= (1U << (count - i)) - 1;
    // The high 32 bits of non-negative doubles have the same order, except that close values tie.
    const auto high_words = shuffle<OddLanesPattern>(bit_cast<Int32Vec>(a), bit_cast<Int32Vec>(b),
                                                     std::make_index_sequence<kFloatLanes>());
    store_compressed(keys + n_selected, high_words, bitmask);
    n_selected +=
        store_compressed(indices + n_selected, make_lane_indices() + std::int32_t(i), bitmask);
    store(rates + i, DoubleVec{});
    store(rates + i + kDoubleLanes, DoubleVec{});
  }
  compute_ranks(keys, n_selected, ranks);

  // Equal keys share a rank. An insertion sort on the full values orders them.
  std::int32_t *const order = keys, *const tie_counts = ranks + count + 4 * kMaxLanes;
  for (std::size_t rank = 0; rank < n_selected; rank += kFloatLanes)
    store(tie_counts + rank, Int32Vec{});
  for (std::size_t i = 0; i < n_selected; ++i) {
    std::int32_t position = ranks[i] + tie_counts[ranks[i]]++;
    for (; position > ranks[i] && values[indices[i]] < values[order[position - 1]]; --position)
      order[position] = order[position - 1];
    order[position] = indices[i];
  }
  const std::size_t n_ranks = min(neighborhood.n_ranks, n_selected);
  DoubleVec lane_rates =
      neighborhood.learning_rate * exp(make_double_lane_indices() * -neighborhood.decay);
  const DoubleVec decay_per_vector = exp(broadcast<DoubleVec>(-neighborhood.decay * kDoubleLanes));
  for (std::size_t rank = 0; rank < n_ranks; rank += kDoubleLanes, lane_rates *= decay_per_vector) {
    for (std::size_t lane = 0; lane < min(kDoubleLanes, n_ranks - rank); ++lane)
      rates[order[rank + lane]] = lane_rates[lane];
  }
}

}  // namespace
}  // namespace mlx::classic::simd
