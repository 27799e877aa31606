// Distances between pairs of rows, vectorized along the rows. No operation is fused, and sums use a
// fixed order.
#pragma once

#include "simd/distance.hpp"
#include "simd/impl/loops.hpp"
#include "simd/impl/norms.hpp"
#include "simd/impl/ratio_metrics.hpp"

namespace mlx::classic::simd {
namespace {

void compute_ratio_sums(const DistanceParams& params, const double* a, const double* b,
                        double* sums) {
  const auto append_sum = [&](const auto& compute_term) {
    *sums++ = reduce_canonical<L1Op>(params.n_dims, [&](std::size_t j, auto tag) {
      return compute_term(load<decltype(tag)>(a + j), load<decltype(tag)>(b + j));
    });
  };
  if (params.norm == Norm::canberra) {
    append_sum([](auto x, auto y) { return compute_canberra_term(x, y); });
  } else if (params.norm == Norm::bray_curtis) {
    append_sum([](auto x, auto y) { return abs(x - y); });
    append_sum([](auto x, auto y) { return abs(x + y); });
  } else {
    append_sum([](auto x, auto y) { return x * y; });
    append_sum([](auto x, auto) { return x; });
    append_sum([](auto, auto y) { return y; });
  }
}

double combine_ratio_sums(const DistanceParams& params, const double* sums) {
  if (params.norm == Norm::canberra) return sums[0];
  if (params.norm == Norm::bray_curtis)
    return compute_bray_curtis_ratio(params.p, sums[0], sums[1]);
  return compute_contingency_ratio(params, sums[0], sums[1], sums[2]);
}

void compute_distances(const DistanceParams& params, RowPointers a, RowPointers b,
                       std::size_t n_pairs, double* out) {
  const std::size_t n_dims = params.n_dims;
  if (is_ratio_metric(params)) {
    for (std::size_t i = 0; i < n_pairs; ++i)
      out[i] = compute_ratio_distance<double>(params, a[i], b[i]);
    return;
  }
  dispatch_norm(params, [&](auto op) {
    for (std::size_t i = 0; i < n_pairs; ++i) {
      const double *x = a[i], *y = b[i];
      out[i] = reduce_canonical<decltype(op)>(n_dims, [&](std::size_t j, auto tag) {
        return op.compute_term(load<decltype(tag)>(x + j) - load<decltype(tag)>(y + j));
      });
    }
  });
}

}  // namespace
}  // namespace mlx::classic::simd
