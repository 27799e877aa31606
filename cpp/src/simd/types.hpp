// Argument types and constants that several kernel domains share.
//
// Each header in this directory declares one domain: its argument types, a table of function
// pointers, and an accessor that returns the table for this CPU. The implementations are in impl/.
//
// These headers are compiled for several instruction sets, so they must define no function. The
// linker would keep one copy of it, possibly with instructions that the CPU lacks.
//
// Terms:
// - A *lane* is one element of a SIMD vector.
// - A *panel* holds one point per lane, interleaved: all their first coordinates, then all their
//   second coordinates, and so on.
// - A *padded* array is read or written in whole vectors, so its allocation must be rounded up to a
//   multiple of the lane count.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mlx::classic::simd {

/// The number of floats in the widest vector. A multiple of it pads an array for any CPU.
constexpr std::size_t kMaxLanes = 16;

/// An array of pointers to the first element of each row.
using RowPointers = const double* const*;

/// The columns [first_col, first_col + n_cols) of `n_rows` rows.
template <class T>
struct BasicRowSlice {
  const T* const* rows;
  std::size_t n_rows, first_col, n_cols;
};
using RowSlice = BasicRowSlice<double>;

/// The maximum number of rows in a TransposedTile.
constexpr std::size_t kRowTileSize = 32;

/// Up to kRowTileSize rows in column-major order: element (i, j) is data[j * kRowTileSize + i].
struct TransposedTile {
  const double* data;
  std::size_t n_rows, n_cols;
};

/// One bit per query or point of a batch.
using BitMask = std::uint64_t;
constexpr std::size_t kMaskBits = 64;

}  // namespace mlx::classic::simd
