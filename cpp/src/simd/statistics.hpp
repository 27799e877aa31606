// Ranges, weighted moments and per-class sums of rows. A *deviation* is x - origin.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/types.hpp"

namespace mlx::classic::simd {

/// Running statistics over all elements x of some rows.
struct ValueStatistics {
  double max_abs;
  double min_nonzero_abs;
  double max_deviation;  ///< The largest |x - origin|.
  double sum_squares;    ///< The weighted sum of (x - origin)^2. Not finite if any x is not.
};

/// The range of some values, extended to include zero.
struct ValueRange {
  double min_value, max_value;
  bool has_missing, has_non_integer;
};

/// Maps a feature value x to the count that naive Bayes accumulates and scores.
struct CountTransform {
  enum class Type : std::uint8_t {
    value,     ///< x, or 0 if x is NaN.
    interval,  ///< 1 if lower < x <= upper, otherwise 0.
    missing,   ///< -1 if x is NaN, otherwise 0.
  } type;
  double lower, upper;
};

/// The class and weight of each row, and the sums to which the rows are added.
struct ClassSums {
  const std::int32_t* labels;
  const double* weights;
  double* sums;  ///< One padded row per class, `stride` apart.
  std::size_t stride;
};

/// The number of distinct values per column that StatisticsKernels::update_lowest_values retains.
constexpr std::size_t kLowestValueCount = 8;

struct StatisticsKernels {
  /// Updates `statistics`, and adds weights[i] * (rows[i] - origin) to `sums` for every i. The
  /// results are bitwise equal on every instruction set.
  void (*update_value_statistics)(RowPointers rows, const double* weights, std::size_t n_rows,
                                  std::size_t n_dims, const double* origin, double* sums,
                                  ValueStatistics& statistics);

  ValueRange (*compute_range)(const RowSlice& x);

  /// Merges the rows of nonzero weight, or all rows if `weights` is null, into each column's lowest
  /// distinct values. `lowest` has kLowestValueCount rows, `stride` apart, in ascending order.
  void (*update_lowest_values)(const RowSlice& x, const double* weights, double* lowest,
                               std::size_t stride);

  /// Adds each row's weighted counts to the sums of its class.
  void (*add_class_counts)(const RowSlice& x, CountTransform transform, const ClassSums& out);

  /// Adds each row's observed values to the moments of its class. A class's sums are four arrays of
  /// length stride / 4: the total weight, the origin (the first observed value), the weighted sum
  /// of deviations, and the weighted sum of squared deviations.
  void (*add_class_moments)(const RowSlice& x, const ClassSums& out);

  /// Accumulates the moments of low-dimensional rows, skipping those of weight at most
  /// `min_weight`. `sums` has one vector of partial sums per term. The terms are the total weight,
  /// then for each column i its weighted deviation, followed by the product of that with the
  /// deviation of column i, or of each column j <= i if `full_covariance` is set.
  void (*add_tile_moments)(const TransposedTile& x, const double* weights, double min_weight,
                           const double* origin, bool full_covariance, double* sums);

  /// Adds each column's weighted deviations to `sums` and weighted squared deviations to
  /// `squared_sums`. Both are padded.
  void (*add_column_moments)(const RowSlice& x, const double* weights, const double* origin,
                             double* sums, double* squared_sums);

  /// Adds the weighted outer products of the rows' deviations to the lower triangle of `gram`,
  /// whose rows are `stride` apart. Elements above the diagonal may change too. `gram` has the
  /// shape (n, n) and `scratch` (x.n_rows, n), where n is x.n_cols rounded up to a multiple of
  /// kMaxLanes / 2.
  void (*add_weighted_gram)(const RowSlice& x, const double* weights, const double* origin,
                            double* scratch, double* gram, std::size_t stride);
};

const StatisticsKernels& get_statistics_kernels();

}  // namespace mlx::classic::simd
