// Implements simd/cluster_sums.hpp: exact sums of rows, stored as integer limbs.
#pragma once

#include <type_traits>

#include "simd/cluster_sums.hpp"
#include "simd/impl/loops.hpp"

namespace mlx::classic::simd {
namespace {

/// Splits `value` into limbs, subtracts them from `source` and adds them to `target`.
template <class Bits, class V>
MLX_INLINE void transfer_limbs(const FixedPointFormat& format, std::size_t n_limbs, V value,
                               std::uint64_t* source, std::uint64_t* target) {
  for (std::size_t l = 0; l < n_limbs;
       ++l, source += format.n_dims + 1, target += format.n_dims + 1) {
    const V shifter = broadcast<V>(format.shifters[l]), shifted = value + shifter;
    const Bits limb = bit_cast<Bits>(shifted) - bit_cast<Bits>(shifter);
    store(source, load<Bits>(source) - limb);
    store(target, load<Bits>(target) + limb);
    value -= shifted - shifter;
  }
}

MLX_INLINE void apply_transfers(FixedPointFormat format, std::size_t n_limbs, RowPointers rows,
                                const RowTransfer* transfers, std::size_t n_rows) {
  for (std::size_t i = 0; i < n_rows; ++i) {
    const RowTransfer transfer = transfers[i];
    const double* row = rows[i];
    const auto transfer_columns = [&](std::size_t j, auto value) {
      using Bits = std::conditional_t<sizeof value == kVectorBytes, UInt64Vec, std::uint64_t>;
      transfer_limbs<Bits>(format, n_limbs, transfer.weight * value, transfer.source + j,
                           transfer.target + j);
    };
    for_each_vector_then_scalar(format.n_dims, [&](std::size_t j, auto tag) {
      transfer_columns(j, load<decltype(tag)>(row + j));
    });
    transfer_columns(format.n_dims, format.weight_unit);
  }
}

void transfer_rows(const FixedPointFormat& format, RowPointers rows, const RowTransfer* transfers,
                   std::size_t n_rows) {
  // A constant n_limbs lets the loop over limbs unroll in the common cases.
  if (format.n_limbs == 1) return apply_transfers(format, 1, rows, transfers, n_rows);
  if (format.n_limbs == 2) return apply_transfers(format, 2, rows, transfers, n_rows);
  apply_transfers(format, format.n_limbs, rows, transfers, n_rows);
}

/// The unevaluated sum high + low.
template <class V>
struct DoubleDouble {
  V high, low;
};

MLX_INLINE DoubleDouble<double> convert_limb(std::uint64_t bits) {
  const auto limb = static_cast<std::int64_t>(bits);
  const auto rounded = static_cast<double>(limb);
  return {rounded, static_cast<double>(limb - static_cast<std::int64_t>(rounded))};
}

MLX_INLINE DoubleDouble<DoubleVec> convert_limb(UInt64Vec bits) {
  using Int64Vec = DoubleMask;
  const auto limbs = bit_cast<Int64Vec>(bits);
  const auto rounded = __builtin_convertvector(limbs, DoubleVec);
  return {rounded,
          __builtin_convertvector(limbs - __builtin_convertvector(rounded, Int64Vec), DoubleVec)};
}

/// a * b + c with a single rounding. Unlike mul_add, it is emulated on a CPU without FMA.
MLX_INLINE double fused_mul_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
MLX_INLINE DoubleVec fused_mul_add(DoubleVec a, double b, DoubleVec c) {
#if defined(__FMA__) || defined(__aarch64__)
  return mul_add(a, broadcast<DoubleVec>(b), c);
#else
  return DoubleVec{fused_mul_add(a[0], b, c[0]), fused_mul_add(a[1], b, c[1])};
#endif
}

/// Returns the value of column `col`, or of a vector of columns from `col` on if V is DoubleVec.
template <class V>
MLX_INLINE DoubleDouble<V> sum_limbs(const FixedPointSum& sum, std::size_t col) {
  using Bits = std::conditional_t<sizeof(V) == kVectorBytes, UInt64Vec, std::uint64_t>;
  DoubleDouble<V> total{};
  for (std::size_t l = 0; l < sum.n_limbs; ++l, col += sum.n_dims + 1) {
    Bits limb{};
    for (std::size_t part = 0; part < sum.n_parts; ++part)
      limb += load<Bits>(sum.parts[part] + col);
    const auto [limb_high, limb_low] = convert_limb(limb);
    // Knuth's TwoSum recovers the rounding error of a + b.
    const V a = total.high, b = limb_high * sum.limb_scales[l], high = a + b, b_virtual = high - a;
    total = {high, total.low + ((a - (high - b_virtual)) + (b - b_virtual)) +
                       limb_low * sum.limb_scales[l]};
  }
  return total;
}

double compute_mean(const FixedPointSum& shared_sum, double* mean) {
  const FixedPointSum sum = shared_sum;  // The stores to `mean` cannot alias a local copy.
  const DoubleDouble<double> scaled_weight = sum_limbs<double>(sum, sum.n_dims);
  const double weight_high = scaled_weight.high / sum.weight_unit,
               weight_low = scaled_weight.low / sum.weight_unit;
  for_each_vector_then_scalar(mean == nullptr ? 0 : sum.n_dims, [&](std::size_t j, auto tag) {
    const auto total = sum_limbs<decltype(tag)>(sum, j);
    // One refinement step, so that the mean of equal values is exactly that value.
    const auto quotient = total.high / weight_high,
               residual = fused_mul_add(-quotient, weight_high, total.high) + total.low;
    store(mean + j, quotient + (residual - quotient * weight_low) / weight_high);
  });
  return weight_high + weight_low;
}

}  // namespace
}  // namespace mlx::classic::simd
