// The distances that are not a sum or maximum over coordinate differences.
//
// Each function measures from `row` to `others`: one row if V is double, or one panel if V is
// DoubleVec. Sums run over the columns in sequence and are unfused, so all kernels agree bitwise.
#pragma once

#include "simd/distance.hpp"
#include "simd/impl/vector.hpp"

namespace mlx::classic::simd {
namespace {

/// Calls visit(j, row[j], column j of `others`) for each column j.
template <class V, class Visit>
MLX_INLINE void for_each_column(std::size_t n_dims, const double* row, const double* others,
                                const Visit& visit) {
  constexpr std::size_t kRows = sizeof(V) == kVectorBytes ? kDoubleLanes : 1;
  for (std::size_t j = 0; j < n_dims; ++j) visit(j, row[j], load<V>(others + j * kRows));
}

/// Counts the columns of nonzero weight in which the rows differ. Two missing values are equal.
template <class V>
MLX_INLINE V count_mismatches(const DistanceParams& params, const double* row,
                              const double* others) {
  const V zero{}, one = broadcast<V>(1.0);
  V count{};
  for_each_column<V>(params.n_dims, row, others, [&](std::size_t j, double x, V y) {
    if (params.gower_columns[j].weight == 0) return;
    // abs(y) >= 0 is false only for NaN.
    count += __builtin_isnan(x) ? (abs(y) >= 0 ? one : zero) : (y != x ? one : zero);
  });
  return count;
}

/// The weighted mean of the columns' differences.
template <class V>
MLX_INLINE V compute_gower(const DistanceParams& params, const double* row, const double* others) {
  V differences{}, weights{};
  bool has_missing = false;
  for_each_column<V>(params.n_dims, row, others, [&](std::size_t j, double x, V y) {
    const GowerColumn& column = params.gower_columns[j];
    const V difference = abs(y - x);
    const auto both_observed = difference >= 0;
    has_missing |= __builtin_isnan(x) != 0;
    differences += both_observed
                       ? min(difference * column.scale, broadcast<V>(column.max_difference))
                       : broadcast<V>(column.missing_difference);
    if (column.presence_threshold < 0) {
      weights += both_observed ? broadcast<V>(column.weight) : broadcast<V>(column.missing_weight);
      return;
    }
    // Two zeros get a negligible weight, so that the distance is 0 for rows with no other
    // comparable column.
    weights += y + x > column.presence_threshold ? broadcast<V>(column.weight)
               : both_observed                   ? broadcast<V>(column.weight * 0x1p-500)
                                                 : broadcast<V>(column.missing_weight);
  });
  // Equal rows have distance 0, regardless of the terms for their missing values.
  if (has_missing) differences = count_mismatches<V>(params, row, others) > 0 ? differences : V{};
  return weights > 0 ? differences / weights : broadcast<V>(1.0);
}

template <class V, class ScalarOrVector>
MLX_INLINE V compute_canberra_term(ScalarOrVector x, V y) {
  return max(abs(y - x) / (abs(y) + abs(x)), V{});  // max turns the NaN of 0 / 0 into 0.
}

template <class V>
MLX_INLINE V compute_canberra(const DistanceParams& params, const double* row,
                              const double* others) {
  V sum{};
  for_each_column<V>(params.n_dims, row, others,
                     [&](std::size_t, double x, V y) { sum += compute_canberra_term(x, y); });
  return sum;
}

/// The Bray-Curtis distance from the totals of |x - y| and |x + y|, with the differences weighted
/// by `p`. On boolean rows it is the Dice distance for p = 1, the Jaccard distance for p = 2, and
/// the Sokal-Sneath distance for p = 4.
template <class V>
MLX_INLINE V compute_bray_curtis_ratio(double p, V differences, V sums) {
  return min(max(p * differences / (sums + (p - 1) * differences), V{}),
             broadcast<V>(kMaxDistance));
}

template <class V>
MLX_INLINE V compute_bray_curtis(const DistanceParams& params, const double* row,
                                 const double* others) {
  V differences{}, sums{};
  for_each_column<V>(params.n_dims, row, others, [&](std::size_t, double x, V y) {
    differences += abs(y - x);
    sums += abs(y + x);
  });
  return compute_bray_curtis_ratio(params.p, differences, sums);
}

/// The Euclidean distance over the columns that both rows observe, scaled up to all columns.
template <class V>
MLX_INLINE V compute_nan_euclidean(const DistanceParams& params, const double* row,
                                   const double* others) {
  V sum_squares{}, n_observed{};
  for_each_column<V>(params.n_dims, row, others, [&](std::size_t, double x, V y) {
    const V square = (y - x) * (y - x);
    // `square` is NaN if a value is missing. max then returns 0, and the comparison is false.
    sum_squares += max(square, V{});
    n_observed += square >= 0 ? broadcast<V>(1.0) : V{};
  });
  return n_observed > 0 ? sqrt(sum_squares * (double(params.n_dims) / n_observed))
                        : broadcast<V>(kMaxDistance);
}

/// The Russell-Rao or Yule distance of boolean rows x and y, from the number of columns that are
/// true in both, in x, and in y.
template <class V>
MLX_INLINE V compute_contingency_ratio(const DistanceParams& params, V n_both, double n_x, V n_y) {
  const auto n = double(params.n_dims);
  // The condition is false only for equal rows, whose distance is 0.
  if (params.norm == Norm::russell_rao) return n_x + n_y > 2 * n_both ? (n - n_both) / n : V{};
  const V discordant = (n_x - n_both) * (n_y - n_both),
          concordant = n_both * (n - n_x - n_y + n_both);
  return max(2 * discordant / (concordant + discordant), V{});
}

template <class V>
MLX_INLINE V compute_contingency_distance(const DistanceParams& params, const double* row,
                                          const double* others) {
  V n_both{}, n_y{};
  double n_x = 0;
  for_each_column<V>(params.n_dims, row, others, [&](std::size_t, double x, V y) {
    n_both += x * y;
    n_x += x;
    n_y += y;
  });
  return compute_contingency_ratio(params, n_both, n_x, n_y);
}

/// A lower bound on the Canberra or Bray-Curtis distance from each lane's query to any point in
/// `box`. simd/search.hpp gives the layout of both arguments.
MLX_INLINE DoubleVec compute_ratio_box_bound(const DistanceParams& params, const double* queries,
                                             const double* box) {
  DoubleVec terms{}, sums{};
  for (std::size_t j = 0; j < params.n_dims; ++j) {
    const auto x = load<DoubleVec>(queries + j * kMaskBits);
    const auto lower = broadcast<DoubleVec>(box[j]),
               upper = broadcast<DoubleVec>(box[params.n_dims + j]);
    const DoubleVec nearest = min(max(x, lower), upper);
    terms += params.norm == Norm::canberra ? compute_canberra_term(x, nearest) : abs(x - nearest);
    sums += max(abs(x + lower), abs(x + upper));
  }
  // The margin covers the rounding error of a ratio, which is not monotonic.
  return (1 - 0x1p-40) *
         (params.norm == Norm::canberra ? terms : compute_bray_curtis_ratio(params.p, terms, sums));
}

MLX_INLINE bool is_ratio_metric(const DistanceParams& params) { return params.norm >= Norm::gower; }

template <class V>
MLX_INLINE V compute_ratio_distance(const DistanceParams& params, const double* row,
                                    const double* others) {
  switch (params.norm) {
    case Norm::canberra: return compute_canberra<V>(params, row, others);
    case Norm::bray_curtis: return compute_bray_curtis<V>(params, row, others);
    case Norm::nan_euclidean: return compute_nan_euclidean<V>(params, row, others);
    case Norm::russell_rao:
    case Norm::yule: return compute_contingency_distance<V>(params, row, others);
    default: return compute_gower<V>(params, row, others);
  }
}

}  // namespace
}  // namespace mlx::classic::simd
