// CountTransform as a function on vectors.
#pragma once

#include "simd/impl/vector.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic::simd {
namespace {

/// Calls body(to_counts) with the function that `transform` describes, so that the loops in `body`
/// do not branch on its type.
template <class Body>
MLX_INLINE void dispatch_count_transform(CountTransform transform, Body body) {
  if (transform.type == CountTransform::Type::value)
    return body([](DoubleVec x) { return max(x, DoubleVec{}); });
  if (transform.type == CountTransform::Type::missing)
    return body(
        [](DoubleVec x) { return is_observed(x) ? DoubleVec{} : broadcast<DoubleVec>(-1.0); });
  body([=](DoubleVec x) {
    return ((x > transform.lower) & (x <= transform.upper)) ? broadcast<DoubleVec>(1.0)
                                                            : DoubleVec{};
  });
}

}  // namespace
}  // namespace mlx::classic::simd
