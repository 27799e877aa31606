// Hashes the rows of a dense matrix by their contents.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::data {

/// Returns the bytes of a row, for hashing and bitwise comparison. -0 and 0 differ.
inline std::string_view view_row_bytes(MatrixView x, std::size_t row) {
  return {x.row_bytes(row), x.cols() * get_itemsize(x.dtype())};
}

/// Returns the hash of each row's bytes.
inline base::Buffer<std::size_t> hash_rows(parallel::Executor& executor, MatrixView x) {
  base::Buffer<std::size_t> hashes(x.rows());
  const parallel::ChunkSchedule schedule(x.rows(), /*iteration_ns=*/10 + 2 * double(x.cols()));
  executor.parallel_for(schedule, [&](std::size_t row) {
    hashes[row] = std::hash<std::string_view>()(view_row_bytes(x, row));
  });
  return hashes;
}

}  // namespace mlx::classic::data
