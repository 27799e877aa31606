// The condensed nearest neighbor rule (Hart 1968), for k neighbors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "index/search_index.hpp"
#include "mlx/classic/neighbors.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::neighbors {

/// Returns the ascending indices of a subset whose vote classifies every other sample correctly.
/// Starting from the first vote.n_neighbors samples, it adds each misclassified sample in order,
/// and repeats until a pass adds none.
std::vector<std::size_t> select_condensed_subset(parallel::Executor& executor,
                                                 const index::SearchIndex& index,
                                                 Span<std::int32_t> y, std::size_t n_classes,
                                                 VoteOptions vote);

}  // namespace mlx::classic::neighbors
