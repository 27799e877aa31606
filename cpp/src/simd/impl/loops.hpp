// Loops along one row, in vectors of doubles.
#pragma once

#include "simd/impl/vector.hpp"

namespace mlx::classic::simd {
namespace {

/// Calls visit(j, tag) for the columns from j on. Only the type of `tag` matters: DoubleVec for
/// each whole vector, then double for each remaining column.
template <class Visit>
MLX_INLINE void for_each_vector_then_scalar(std::size_t n_dims, const Visit& visit) {
  std::size_t j = 0;
  for (; j + kDoubleLanes <= n_dims; j += kDoubleLanes) visit(j, DoubleVec{});
  for (; j < n_dims; ++j) visit(j, 0.0);
}

/// Calls visit(j, read) for each vector of columns from j on. read(pointer) loads floats or doubles
/// as a DoubleVec, with zeros in the lanes past `n_dims`.
template <class Visit>
MLX_INLINE void for_each_masked_vector(std::size_t n_dims, Visit visit) {
  std::size_t j = 0;
  for (; j + kDoubleLanes <= n_dims; j += kDoubleLanes)
    visit(j, [](const auto* source) { return load_as_doubles(source); });
  if (j < n_dims)
    visit(j, [=](const auto* source) { return load_partial_as_doubles(source, n_dims - j); });
}

/// Reduces get_term(j, tag) with Op::combine in the *canonical order*, which is independent of the
/// vector width. In whole groups of eight columns, column j goes to accumulator j % 8. The
/// accumulators are combined by halving, and then the remaining columns follow in sequence. `tag`
/// is as in for_each_vector_then_scalar.
template <class Op, class GetTerm>
MLX_INLINE double reduce_canonical(std::size_t n_dims, const GetTerm& get_term) {
  constexpr std::size_t kVectors = 8 / kDoubleLanes;
  double total = 0;
  std::size_t j = 0;
  if (n_dims >= 8) {
    DoubleVec totals[kVectors] = {};
    for (; j + 8 <= n_dims; j += 8) {
      MLX_UNROLL for (std::size_t v = 0; v < kVectors; ++v) {
        totals[v] = Op::combine(totals[v], get_term(j + v * kDoubleLanes, DoubleVec{}));
      }
    }
    const auto get_total = [&](std::size_t i) {
      return totals[i / kDoubleLanes][i % kDoubleLanes];
    };
    const auto combine_pair = [&](std::size_t i) {
      return Op::combine(get_total(i), get_total(i + 4));
    };
    total = Op::combine(Op::combine(combine_pair(0), combine_pair(2)),
                        Op::combine(combine_pair(1), combine_pair(3)));
  }
  for (; j < n_dims; ++j) total = Op::combine(total, get_term(j, 0.0));
  return total;
}

}  // namespace
}  // namespace mlx::classic::simd
