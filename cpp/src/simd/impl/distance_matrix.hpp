// Distance matrices in double precision, on the register tile.
#pragma once

#include "simd/distance.hpp"
#include "simd/impl/norms.hpp"
#include "simd/impl/ratio_metrics.hpp"
#include "simd/impl/register_tile.hpp"

namespace mlx::classic::simd {
namespace {

/// A norm whose terms are unfused and combined in the order of reduce_canonical.
template <class Op>
struct CanonicalOp : TileOp<Op, DoubleVec> {
  MLX_INLINE DoubleVec accumulate(DoubleVec total, DoubleVec a, DoubleVec b) const {
    return Op::combine(total, this->compute_term(a - b));
  }
};

/// Reduces the first `n_cols` columns of one row, a multiple of 8. One pass holds the four even
/// accumulators of each pair in registers, and a second pass the four odd ones.
template <class Op, std::size_t Width, class GetElement, class LoadColumn>
MLX_INLINE void accumulate_row(const CanonicalOp<Op>& op, std::size_t n_cols,
                               DoubleVec (&totals)[Width], GetElement get_element,
                               LoadColumn load_column) {
  MLX_UNROLL for (std::size_t parity = 0; parity < 2; ++parity) {
    DoubleVec partial[4][Width];
    const auto for_each_partial = [&](std::size_t first_col,
                                      const auto& update) __attribute__((always_inline)) {
      MLX_UNROLL for (std::size_t i = 0; i < 4; ++i) {
        const std::size_t j = first_col + 2 * i + parity;
        MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
          update(partial[i][w], op.compute_term(get_element(j) - load_column(w, j)));
        }
      }
    };
    for_each_partial(/*first_col=*/0, [](DoubleVec& total, DoubleVec term) { total = term; });
    for (std::size_t first_col = 8; first_col < n_cols; first_col += 8)
      for_each_partial(first_col,
                       [](DoubleVec& total, DoubleVec term) { total = Op::combine(total, term); });
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      const DoubleVec half = Op::combine(Op::combine(partial[0][w], partial[2][w]),
                                         Op::combine(partial[1][w], partial[3][w]));
      totals[w] = parity == 0 ? half : Op::combine(totals[w], half);
    }
  }
}

/// Low-dimensional rows are reduced one at a time. For high-dimensional rows, each pass holds one
/// of the eight accumulators of every pair in registers, so that a column is loaded once for all
/// rows.
template <class Op, std::size_t Rows, std::size_t Width, class GetElement, class LoadColumn>
MLX_INLINE void accumulate_tile(const CanonicalOp<Op>& op, std::size_t n_cols,
                                DoubleVec (&totals)[Rows][Width], GetElement get_element,
                                LoadColumn load_column) {
  constexpr std::size_t kBlockCols = 128;  // A block stays in the L1 cache for its eight passes.
  const auto for_each_total = [](const auto& visit) __attribute__((always_inline)) {
    MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
      MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) visit(r, w);
    }
  };
  const std::size_t tail_begin = n_cols / 8 * 8;
  if (tail_begin > 0 && tail_begin <= kBlockCols) {
    DoubleVec row_totals[Rows][Width];
    _Pragma("GCC unroll 1") for (std::size_t r = 0; r < Rows; ++r) {
      accumulate_row(
          op, tail_begin, row_totals[r], [&](std::size_t j) { return get_element(r, j); },
          load_column);
    }
    for_each_total([&](std::size_t r, std::size_t w) { totals[r][w] = row_totals[r][w]; });
  } else if (tail_begin > 0) {
    DoubleVec partial[8][Rows][Width];
    for (std::size_t first_col = 0; first_col < tail_begin; first_col += kBlockCols) {
      for (std::size_t i = 0; i < 8; ++i) {
        if (first_col == 0) {
          for_each_total([&](std::size_t r, std::size_t w) {
            totals[r][w] = op.compute_term(get_element(r, i) - load_column(w, i));
          });
        } else {
          for_each_total([&](std::size_t r, std::size_t w) { totals[r][w] = partial[i][r][w]; });
        }
        // Adds every 8th column. The first 8 columns initialized the totals, so they are skipped.
        accumulate_columns<8>(op, max<std::size_t>(first_col, 8) + i,
                              min(tail_begin, first_col + kBlockCols), totals, get_element,
                              load_column);
        for_each_total([&](std::size_t r, std::size_t w) { partial[i][r][w] = totals[r][w]; });
      }
    }
    for_each_total([&](std::size_t r, std::size_t w) {
      const auto combine_pair = [&](std::size_t i) {
        return Op::combine(partial[i][r][w], partial[i + 4][r][w]);
      };
      totals[r][w] = Op::combine(Op::combine(combine_pair(0), combine_pair(2)),
                                 Op::combine(combine_pair(1), combine_pair(3)));
    });
  }
  accumulate_columns(op, tail_begin, n_cols, totals, get_element, load_column);
}

void compute_distance_matrix(const DistanceParams& params, RowPointers rows, std::size_t n_rows,
                             const double* panels, std::size_t n_points, double* out,
                             std::size_t out_stride) {
  if (is_ratio_metric(params)) {
    for (std::size_t i = 0; i < n_rows; ++i) {
      for (std::size_t point = 0; point < n_points; point += kDoubleLanes) {
        store(out + i * out_stride + point,
              compute_ratio_distance<DoubleVec>(params, rows[i], panels + point * params.n_dims));
      }
    }
    return;
  }
  MatrixSink sink{out, out_stride};
  dispatch_norm(params, [&](auto op) {
    using Op = decltype(op);
    // Maxima and counts are exact in any order.
    constexpr bool kIsExact = std::is_same_v<Op, LinfOp> || std::is_same_v<Op, HammingOp>;
    if constexpr (kIsExact) {
      compute_all_pairs(TileOp<Op, DoubleVec>{op}, rows, n_rows, panels, n_points, params.n_dims,
                        sink);
    } else if constexpr (std::is_same_v<Op, RealLpOp>) {
      // pow dominates the run time, so tiles of several rows would only add code.
      compute_row_groups<1>(/*row=*/0, CanonicalOp<Op>{{op}}, rows, n_rows, panels, n_points,
                            params.n_dims, sink);
    } else {
      compute_all_pairs(CanonicalOp<Op>{{op}}, rows, n_rows, panels, n_points, params.n_dims, sink);
    }
  });
}

void estimate_distance_matrix(const DistanceParams& params, RowPointers rows, std::size_t n_rows,
                              const double* panels, std::size_t n_points, double* out,
                              std::size_t out_stride) {
  if (params.norm != Norm::squared_l2)
    return compute_distance_matrix(params, rows, n_rows, panels, n_points, out, out_stride);
  MatrixSink sink{out, out_stride};
  compute_all_pairs(TileOp<SquaredL2Op, DoubleVec>{}, rows, n_rows, panels, n_points, params.n_dims,
                    sink);
}

}  // namespace
}  // namespace mlx::classic::simd
