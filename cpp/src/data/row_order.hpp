// Orders of rows that depend only on their contents, not on their indices.
#pragma once

#include <cstddef>
#include <vector>

#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::data {

/// Sorts row indices in lexicographic order of their values, with NaN last. Sparse rows are ordered
/// by their lists of (column, value).
void sort_rows_by_values(parallel::Executor& executor, MatrixView x, std::size_t* begin,
                         std::size_t* end);

/// Whether each row of `subset` equals some row of `x`. Both must be dense.
bool contains_all_rows(parallel::Executor& executor, MatrixView x, MatrixView subset);

/// Sorts the indices `rows` of a dense distance matrix into a canonical order within each group.
/// Group g occupies the positions [group_offsets[g], group_offsets[g + 1]). Two permutations of one
/// matrix are equal in this order, unless the matrix is so regular that inequivalent rows have
/// equal distance profiles.
void sort_rows_by_distances(parallel::Executor& executor, MatrixView distances,
                            const std::vector<std::size_t>& group_offsets,
                            std::vector<std::size_t>& rows);

}  // namespace mlx::classic::data
