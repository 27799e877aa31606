// Ranges, lowest values and per-class counts, with one column per lane.
#pragma once

#include "simd/impl/count_transform.hpp"
#include "simd/impl/loops.hpp"
#include "simd/impl/norms.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic::simd {
namespace {

/// The order-independent members of ValueStatistics. V is double or DoubleVec.
template <class V>
struct RunningExtremes {
  V max_abs, min_nonzero_abs, max_deviation;

  MLX_INLINE void add_value(V x, V deviation) {
    const V magnitude = abs(x);
    max_abs = max(magnitude, max_abs);
    min_nonzero_abs =
        min(magnitude == 0 ? broadcast<V>(__builtin_inf()) : magnitude, min_nonzero_abs);
    max_deviation = max(abs(deviation), max_deviation);
  }
};

void update_value_statistics(RowPointers rows, const double* weights, std::size_t n_rows,
                             std::size_t n_dims, const double* origin, double* sums,
                             ValueStatistics& statistics) {
  RunningExtremes<double> extremes{statistics.max_abs, statistics.min_nonzero_abs,
                                   statistics.max_deviation};
  RunningExtremes<DoubleVec> lane_extremes{
      /*max_abs=*/{}, /*min_nonzero_abs=*/broadcast<DoubleVec>(__builtin_inf()),
      /*max_deviation=*/{}};
  double sum_squares = statistics.sum_squares;
  for (std::size_t i = 0; i < n_rows; ++i) {
    const double* row = rows[i];
    const double weight = weights[i];
    const auto accumulate_column = [&](std::size_t j, auto tag) {
      using V = decltype(tag);
      const V x = load<V>(row + j), deviation = x - load<V>(origin + j);
      if constexpr (sizeof tag == kVectorBytes) {
        lane_extremes.add_value(x, deviation);
      } else {
        extremes.add_value(x, deviation);
      }
      store(sums + j, load<V>(sums + j) + weight * deviation);
      return deviation * deviation;
    };
    sum_squares += weight * reduce_canonical<SquaredL2Op>(n_dims, accumulate_column);
  }
  for (std::size_t lane = 0; lane < kDoubleLanes; ++lane) {
    extremes.max_abs = max(extremes.max_abs, lane_extremes.max_abs[lane]);
    extremes.min_nonzero_abs = min(extremes.min_nonzero_abs, lane_extremes.min_nonzero_abs[lane]);
    extremes.max_deviation = max(extremes.max_deviation, lane_extremes.max_deviation[lane]);
  }
  statistics = {extremes.max_abs, extremes.min_nonzero_abs, extremes.max_deviation, sum_squares};
}

ValueRange compute_range(const RowSlice& x) {
  DoubleVec minima{}, maxima{}, max_fraction{};
  DoubleMask all_observed = ~DoubleMask{};
  for (std::size_t i = 0; i < x.n_rows; ++i) {
    DoubleVec row_minima{}, row_maxima{}, row_max_fraction{};
    for_each_masked_vector(x.n_cols, [&](std::size_t j, auto read) {
      const DoubleVec values = read(x.rows[i] + x.first_col + j);
      row_minima = min(values, row_minima);
      row_maxima = max(values, row_maxima);
      // Adding and subtracting 2^52 rounds a non-negative value to an integer.
      row_max_fraction = max(abs(values + 0x1p52 - 0x1p52 - values), row_max_fraction);
      all_observed &= is_observed(values);
    });
    minima = min(row_minima, minima);
    maxima = max(row_maxima, maxima);
    max_fraction = max(row_max_fraction, max_fraction);
  }
  ValueRange range{/*min_value=*/0, /*max_value=*/0, /*has_missing=*/to_bitmask(~all_observed) != 0,
                   /*has_non_integer=*/to_bitmask(max_fraction > 0) != 0};
  for (std::size_t lane = 0; lane < kDoubleLanes; ++lane) {
    range.min_value = min(range.min_value, minima[lane]);
    range.max_value = max(range.max_value, maxima[lane]);
  }
  return range;
}

void add_class_counts(const RowSlice& x, CountTransform transform, const ClassSums& out) {
  dispatch_count_transform(transform, [&](auto to_counts) {
    for (std::size_t i = 0; i < x.n_rows; ++i) {
      const double* row = x.rows[i] + x.first_col;
      double* sums = out.sums + out.labels[i] * out.stride;
      const double weight = out.weights[i];
      for_each_masked_vector(x.n_cols, [&](std::size_t j, auto read) {
        add_in_place(sums + j, to_counts(read(row + j)) * weight);
      });
    }
  });
}

/// Inserts `count` vectors into one vector of columns of `lowest`, whose ranks are `stride` apart.
template <class GetCandidate>
MLX_INLINE void insert_lowest_values(GetCandidate get_candidate, std::size_t count, double* lowest,
                                     std::size_t stride) {
  DoubleVec ranked[kLowestValueCount];
  MLX_UNROLL for (std::size_t rank = 0; rank < kLowestValueCount; ++rank) {
    ranked[rank] = load<DoubleVec>(lowest + rank * stride);
  }
  // `bound` is not updated in the loop, which keeps the branch predictable. Inserting a value above
  // all of `ranked` changes nothing.
  const DoubleVec bound = ranked[kLowestValueCount - 1];
  for (std::size_t i = 0; i < count; ++i) {
    const DoubleVec candidate = get_candidate(i);
    DoubleMask is_new = candidate < bound;  // False for NaN.
    MLX_UNROLL for (std::size_t rank = 0; rank + 1 < kLowestValueCount; ++rank) {
      is_new &= candidate != ranked[rank];
    }
    if (to_bitmask(is_new) == 0) continue;
    const DoubleVec value = is_new ? candidate : broadcast<DoubleVec>(__builtin_inf());
    MLX_UNROLL for (std::size_t rank = kLowestValueCount - 1; rank > 0; --rank) {
      ranked[rank] = min(ranked[rank], max(ranked[rank - 1], value));
    }
    ranked[0] = min(ranked[0], value);
  }
  MLX_UNROLL for (std::size_t rank = 0; rank < kLowestValueCount; ++rank) {
    store(lowest + rank * stride, ranked[rank]);
  }
}

void update_lowest_values(const RowSlice& x, const double* weights, double* lowest,
                          std::size_t stride) {
  for (std::size_t begin = 0; begin < x.n_rows; begin += kRowTileSize) {
    const double* rows[kRowTileSize];
    std::size_t n_rows = 0;
    for (std::size_t i = begin; i < min(x.n_rows, begin + kRowTileSize); ++i) {
      if (weights == nullptr || weights[i] != 0) rows[n_rows++] = x.rows[i] + x.first_col;
    }
    for_each_masked_vector(x.n_cols, [&](std::size_t j, auto read) {
      // Adding `padding` disables the lanes past the last column, and turns -0 into 0.
      DoubleVec padding{}, candidates[kRowTileSize];
      for (std::size_t lane = x.n_cols - j; lane < kDoubleLanes; ++lane)
        padding[lane] = __builtin_inf();
      const auto bound = load<DoubleVec>(lowest + (kLowestValueCount - 1) * stride + j);
      const auto read_row = [&](std::size_t i) { return read(rows[i] + j) + padding; };
      // A column with fewer distinct values than ranks would pass every row through the filter.
      if (to_bitmask((padding == 0) & (bound == __builtin_inf())) != 0)
        return insert_lowest_values(read_row, n_rows, lowest + j, stride);
      // The filter has no branch, since the first few hundred rows would often mispredict it.
      std::size_t n_candidates = 0;
      for (std::size_t i = 0; i < n_rows; ++i) {
        const DoubleVec value = candidates[n_candidates] = read_row(i);
        n_candidates += to_bitmask(value < bound) != 0 ? 1 : 0;
      }
      if (n_candidates > 0)
        insert_lowest_values([&](std::size_t i) { return candidates[i]; }, n_candidates, lowest + j,
                             stride);
    });
  }
}

}  // namespace
}  // namespace mlx::classic::simd
