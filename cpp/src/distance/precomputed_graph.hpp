// A sparse matrix of precomputed distances is a graph: samples without an entry are not neighbors.
#pragma once

#include <cstddef>

#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::distance {

inline bool is_precomputed_graph(MatrixView x, const Distance& distance) {
  return x.is_sparse() && distance.metric == Metric::precomputed;
}

/// Whether `x` is a sparse matrix that stores no infinity. Its absent entries then probably come
/// from a truncated neighbor search, and do not state that there is no edge.
bool is_truncated_graph(MatrixView x);

/// Whether `row` of the precomputed distances `x` has a finite entry.
bool has_edge(MatrixView x, std::size_t row);

/// For algorithms that need an undirected graph. If `x` is a precomputed graph, returns a copy with
/// the union of the edges of `x` and its transpose. An edge in both has the larger distance. For
/// any other matrix, returns a view that borrows `x`.
Matrix symmetrize_graph(parallel::Executor& executor, MatrixView x, const Distance& distance);

}  // namespace mlx::classic::distance
