// The register tile, the microkernel of all distance matrices and matrix products. It broadcasts
// one element of each of `Rows` rows against one column of each of `Width` panels.
//
// An `Op` provides:
//   Vector                       the type of an accumulator
//   kHeaderSize                  the number of leading elements of a row to skip
//   accumulate(total, a, b)      adds one column to an accumulator
//   finalize(total, row, panel)  converts an accumulator to a result
//
// A `Sink` is called as sink(row, first_point, results), with an array of one or two vectors.
#pragma once

#include "simd/impl/vector.hpp"

namespace mlx::classic::simd {
namespace {

/// Six rows by two panels fill AVX2's 16 registers: 12 accumulators, 2 panel columns, a broadcast
/// element and a temporary.
constexpr std::size_t kRegisterTileRows = 6;

/// Accumulates get_element(r, j) against the vector load_column(w, j), for j in [begin, end).
template <std::size_t Stride = 1, class Op, class Vector, std::size_t Rows, std::size_t Width,
          class GetElement, class LoadColumn>
MLX_INLINE void accumulate_columns(const Op& op, std::size_t begin, std::size_t end,
                                   Vector (&totals)[Rows][Width], GetElement get_element,
                                   LoadColumn load_column) {
  for (std::size_t j = begin; j < end; j += Stride) {
    Vector column[Width];
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) column[w] = load_column(w, j);
    MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
      const auto element = broadcast<Vector>(get_element(r, j));
      MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
        totals[r][w] = op.accumulate(totals[r][w], element, column[w]);
      }
    }
  }
}

/// Accumulates all columns in sequence. An Op that needs another order overloads this.
template <class Op, class Vector, std::size_t Rows, std::size_t Width, class GetElement,
          class LoadColumn>
MLX_INLINE void accumulate_tile(const Op& op, std::size_t n_cols, Vector (&totals)[Rows][Width],
                                GetElement get_element, LoadColumn load_column) {
  accumulate_columns(op, Op::kHeaderSize, n_cols, totals, get_element, load_column);
}

template <std::size_t Rows, std::size_t Width, class Op, class T, class Sink>
MLX_INLINE void compute_tile(const Op& op, const T* const* rows, std::size_t first_row,
                             const T* panels, std::size_t first_panel, std::size_t n_cols,
                             Sink& sink) {
  using Vector = typename Op::Vector;
  const T* columns = panels + first_panel * n_cols * kLanes<T>;
  Vector totals[Rows][Width] = {};
  accumulate_tile(
      op, n_cols, totals,
      [=](std::size_t r, std::size_t j) {
        // The type is that of one lane. Adding 0 makes it a value type, never a reference.
        return load<decltype(Vector{}[0] + 0)>(rows[first_row + r] + j);
      },
      [=](std::size_t w, std::size_t j) {
        return load<Vector>(columns + (w * n_cols + j) * kLanes<T>);
      });
  MLX_UNROLL for (std::size_t r = 0; r < Rows; ++r) {
    decltype(op.finalize(Vector{}, columns, columns)) results[Width];
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      results[w] = op.finalize(totals[r][w], rows[first_row + r], columns + w * n_cols * kLanes<T>);
    }
    sink(first_row + r, first_panel * kLanes<T>, results);
  }
}

/// Processes whole groups of `Rows` rows from `row` on. Returns the first unprocessed row.
template <std::size_t Rows, class Op, class T, class Sink>
[[gnu::noinline]] std::size_t compute_row_groups(std::size_t row, Op op, const T* const* rows,
                                                 std::size_t n_rows, const T* panels,
                                                 std::size_t n_points, std::size_t n_cols,
                                                 Sink& sink) {
  const std::size_t n_panels = (n_points + kLanes<T> - 1) / kLanes<T>;
  Sink local_sink = sink;  // A local copy can stay in registers.
  for (; row + Rows <= n_rows; row += Rows) {
    std::size_t panel = 0;
    for (; panel + 2 <= n_panels; panel += 2) {
      compute_tile<Rows, 2>(op, rows, row, panels, panel, n_cols, local_sink);
    }
    if (panel < n_panels) compute_tile<Rows, 1>(op, rows, row, panels, panel, n_cols, local_sink);
  }
  sink = local_sink;
  return row;
}

/// Applies `op` to every pair of a row and a point in `panels`, and passes the results to `sink`.
template <class Op, class T, class Sink>
void compute_all_pairs(Op op, const T* const* rows, std::size_t n_rows, const T* panels,
                       std::size_t n_points, std::size_t n_cols, Sink& sink) {
  std::size_t row = 0;
  if (n_rows >= kRegisterTileRows)
    row = compute_row_groups<kRegisterTileRows>(/*row=*/0, op, rows, n_rows, panels, n_points,
                                                n_cols, sink);
  if (n_rows - row >= 2)
    row = compute_row_groups<2>(row, op, rows, n_rows, panels, n_points, n_cols, sink);
  if (row < n_rows) compute_row_groups<1>(row, op, rows, n_rows, panels, n_points, n_cols, sink);
}

/// Makes an Op of a type that has only `accumulate`. The result is the accumulator itself.
template <class Base, class V, std::size_t HeaderSize = 0>
struct TileOp : Base {
  using Vector = V;
  static constexpr std::size_t kHeaderSize = HeaderSize;

  MLX_INLINE static V finalize(V total, const void* /*row*/, const void* /*panel*/) {
    return total;
  }
};

struct DotProductOp {
  template <class V>
  MLX_INLINE static V accumulate(V total, V a, V b) {
    return mul_add(a, b, total);
  }
};

/// A Sink that stores the results in a row-major matrix.
struct MatrixSink {
  double* out;
  std::size_t stride;

  template <std::size_t Width>
  MLX_INLINE void operator()(std::size_t row, std::size_t first_point,
                             const DoubleVec (&values)[Width]) const {
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      store(out + row * stride + first_point + w * kDoubleLanes, values[w]);
    }
  }
};

}  // namespace
}  // namespace mlx::classic::simd
