// The norms that reduce coordinate differences, as operation types:
//   compute_term(difference)  the contribution of one coordinate
//   combine(a, b)             merges two contributions
//   accumulate(total, a, b)   both steps for a - b, fused where possible
#pragma once

#include "simd/distance.hpp"
#include "simd/impl/vector.hpp"

namespace mlx::classic::simd {
namespace {

template <class Derived>
struct NormOp {
  template <class V>
  MLX_INLINE static V combine(V a, V b) {
    return a + b;
  }
  template <class V>
  MLX_INLINE V accumulate(V total, V a, V b) const {
    return Derived::combine(total, static_cast<const Derived*>(this)->compute_term(a - b));
  }
};

struct SquaredL2Op : NormOp<SquaredL2Op> {
  template <class V>
  MLX_INLINE static V compute_term(V difference) {
    return difference * difference;
  }
  template <class V>
  MLX_INLINE static V accumulate(V total, V a, V b) {
    return mul_add(a - b, a - b, total);
  }
};

struct L1Op : NormOp<L1Op> {
  template <class V>
  MLX_INLINE static V compute_term(V difference) {
    return abs(difference);
  }
};

struct LinfOp : NormOp<LinfOp> {
  template <class V>
  MLX_INLINE static V compute_term(V difference) {
    return abs(difference);
  }
  template <class V>
  MLX_INLINE static V combine(V a, V b) {
    return max(a, b);
  }
};

struct HammingOp : NormOp<HammingOp> {
  template <class V>
  MLX_INLINE static V compute_term(V difference) {
    return difference != 0 ? broadcast<V>(1.0) : V{};
  }
};

struct IntegerLpOp : NormOp<IntegerLpOp> {
  unsigned p;

  template <class V>
  MLX_INLINE V compute_term(V difference) const {
    const V base = abs(difference);
    V power = base;
    for (unsigned i = 1; i < p; ++i) power *= base;
    return power;
  }
};

struct RealLpOp : NormOp<RealLpOp> {
  double p;

  double compute_term(double difference) const { return __builtin_pow(abs(difference), p); }
  /// Not inlined: pow dominates the run time, and a copy in every unrolled loop would add over a
  /// third to the kernels' code size.
  [[gnu::noinline]] DoubleVec compute_term(DoubleVec differences) const {
    for (std::size_t lane = 0; lane < kDoubleLanes; ++lane)
      differences[lane] = compute_term(differences[lane]);
    return differences;
  }
};

/// Calls body(op) with the operation for params.norm, so that the loops in `body` do not branch on
/// the norm. Does nothing for a ratio metric.
template <class Body>
void dispatch_norm(const DistanceParams& params, const Body& body) {
  switch (params.norm) {
    case Norm::squared_l2: return body(SquaredL2Op{});
    case Norm::l1: return body(L1Op{});
    case Norm::linf: return body(LinfOp{});
    case Norm::hamming: return body(HammingOp{});
    case Norm::lp:
      // A small integer power is computed by repeated multiplication, which vectorizes, unlike pow.
      if (params.p <= 32 && params.p == static_cast<unsigned>(params.p)) {
        return body(IntegerLpOp{{}, static_cast<unsigned>(params.p)});
      }
      return body(RealLpOp{{}, params.p});
    default: return;
  }
}

}  // namespace
}  // namespace mlx::classic::simd
