// Vectorized exp, tanh, log1p and log, accurate to a few units in the last place.
#pragma once

#include "simd/impl/vector.hpp"

namespace mlx::classic::simd {
namespace {

template <class V>
struct FloatTraits;

template <>
struct FloatTraits<DoubleVec> {
  using Scalar = double;
  using Bits = UInt64Vec;
  static constexpr int kMantissaBits = 52, kExpDegree = 12;
  /// Adding this to a small number rounds it to an integer and leaves that in the low bits.
  static constexpr double kRoundingShift = 0x1.8p52;
  /// ln 2 in two parts. The high part has so few bits that its product with an exponent is exact.
  static constexpr double kLn2High = 0x1.62e42fep-1, kLn2Low = 0x1.f473de6af278fp-30;
  /// Below this range, exp approaches the subnormal numbers, which are slow. Above it, exp soon
  /// overflows.
  static constexpr double kMinExpArgument = -700, kMaxExpArgument = 709;
};

template <>
struct FloatTraits<FloatVec> {
  using Scalar = float;
  using Bits = std::uint32_t __attribute__((vector_size(kVectorBytes)));
  static constexpr int kMantissaBits = 23, kExpDegree = 7;
  static constexpr float kRoundingShift = 0x1.8p23F;
  static constexpr float kLn2High = 0x1.62e4p-1F, kLn2Low = 0x1.7f7d1cp-20F;
  static constexpr float kMinExpArgument = -80, kMaxExpArgument = 88;
};

constexpr double compute_factorial(int n) { return n == 0 ? 1 : n * compute_factorial(n - 1); }

/// The terms of degree `Degree` and higher of the Taylor polynomial of exp, divided by x^Degree.
template <int Degree, class V>
MLX_INLINE V evaluate_exp_series(V x) {
  const auto coefficient =
      broadcast<V>(typename FloatTraits<V>::Scalar(1 / compute_factorial(Degree)));
  if constexpr (Degree == FloatTraits<V>::kExpDegree) {
    return coefficient;
  } else {
    return mul_add(evaluate_exp_series<Degree + 1>(x), x, coefficient);
  }
}

/// Range reduction: exp(x) = power_of_two * exp(remainder), with a small remainder.
template <class V>
struct ReducedExpArgument {
  V power_of_two, remainder;

  MLX_INLINE explicit ReducedExpArgument(V x) {
    using Traits = FloatTraits<V>;
    using Bits = typename Traits::Bits;
    constexpr auto kLog2E = typename Traits::Scalar(0x1.71547652b82fep0);
    const V clamped = max(x, broadcast<V>(Traits::kMinExpArgument));
    const V shifted = mul_add(clamped, broadcast<V>(kLog2E), broadcast<V>(Traits::kRoundingShift));
    const V exponent = shifted - Traits::kRoundingShift;
    remainder = mul_add(exponent, broadcast<V>(-Traits::kLn2Low),
                        mul_add(exponent, broadcast<V>(-Traits::kLn2High), clamped));
    // Adds `exponent`, which is in the low bits of `shifted`, to the exponent field of 1.0.
    power_of_two =
        bit_cast<V>(bit_cast<Bits>(V{} + 1) + (bit_cast<Bits>(shifted) << Traits::kMantissaBits));
  }
};

/// Returns e^x, which must be finite, or 0 for x <= kMinExpArgument.
template <class V>
MLX_INLINE V exp(V x) {
  const ReducedExpArgument<V> reduced(x);
  return x > FloatTraits<V>::kMinExpArgument
             ? evaluate_exp_series<0>(reduced.remainder) * reduced.power_of_two
             : V{};
}

/// Derives tanh from exp(-2|x|) - 1, computed without cancellation for small x. Propagates NaN.
template <class V>
MLX_INLINE V tanh(V x) {
  const ReducedExpArgument<V> reduced(-2 * abs(x));
  const V exp_minus_one = mul_add(evaluate_exp_series<1>(reduced.remainder) * reduced.remainder,
                                  reduced.power_of_two, reduced.power_of_two - 1);
  const V magnitude = -exp_minus_one / (exp_minus_one + 2);
  return x > 0 ? magnitude : x < 0 ? -magnitude : x;
}

/// 2 atanh(s) / s, from the series of atanh up to the odd degree `MaxDegree`.
template <int MaxDegree, class V>
MLX_INLINE V evaluate_atanh_series(V s) {
  V series{};
  _Pragma("GCC unroll 32") for (int degree = MaxDegree; degree > 0; degree -= 2) {
    series = mul_add(series, s * s, broadcast<V>(typename FloatTraits<V>::Scalar(2.0 / degree)));
  }
  return series;
}

/// Returns ln(1 + x) = 2 atanh(x / (2 + x)). Requires 0 <= x <= 1.
template <class V>
MLX_INLINE V log1p(V x) {
  const V s = x / (2 + x);
  // s is at most 1/3, so these degrees reach the precision of float and of double.
  return s * evaluate_atanh_series<(sizeof(x[0]) == sizeof(float) ? 15 : 33)>(s);
}

/// Returns ln x for a positive, normal x. Writes x = m * 2^exponent with m near 1, and uses
/// ln m = 2 atanh((m - 1) / (m + 1)).
MLX_INLINE DoubleVec log(DoubleVec x) {
  using Traits = FloatTraits<DoubleVec>;
  constexpr std::uint64_t kOneBits = 0x3ff0000000000000, kSqrtHalfBits = 0x3fe6a09e667f3bcd;
  // The offset puts m in [sqrt(1/2), sqrt(2)). A double has 52 mantissa bits and the bias 1023.
  const UInt64Vec biased_exponent = (bit_cast<UInt64Vec>(x) + (kOneBits - kSqrtHalfBits)) >> 52;
  const auto m = bit_cast<DoubleVec>(bit_cast<UInt64Vec>(x) - (biased_exponent << 52) + kOneBits);
  const DoubleVec exponent =
      bit_cast<DoubleVec>(biased_exponent + bit_cast<std::uint64_t>(Traits::kRoundingShift)) -
      (Traits::kRoundingShift + 1023);
  const DoubleVec s = (m - 1) / (m + 1);
  return exponent * Traits::kLn2High +
         mul_add(evaluate_atanh_series<21>(s), s, exponent * Traits::kLn2Low);
}

}  // namespace
}  // namespace mlx::classic::simd
