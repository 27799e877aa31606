// Sparse input, in compressed sparse row (CSR) format.
//
// k-means, nearest neighbors, density clustering, pairwise distances, the silhouette, multinomial
// and Bernoulli naive Bayes and the linear SVC accept a sparse matrix, and return the results for
// the equivalent dense matrix. Other algorithms throw InvalidArgument.
#pragma once

#include <cstddef>
#include <memory>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// Validates CSR arrays, as SciPy defines them, and returns them as a matrix.
///
/// If the indices of every row are strictly increasing, the arrays are used without a copy and must
/// outlive the result. Otherwise the result is a sorted copy in which duplicate entries are summed.
///
/// @tparam T float or double.
/// @tparam Index int32_t or int64_t.
/// @param values The stored values, of shape (nnz,).
/// @param indices The column of each stored value, of shape (nnz,).
/// @param indptr Shape (n_rows + 1,). Row i has the entries [indptr[i], indptr[i + 1]).
/// @param cols The number of columns.
/// @param owner If the result uses the arrays, it holds this pointer, which can keep them alive.
/// @param execution Threads and cancellation.
/// @return A sparse matrix of shape (n_rows, cols).
/// @throws InvalidArgument if the arrays are inconsistent, or a dimension is 2^31 - 1 or more.
template <class T, class Index>
Matrix sparse_table(Span<T> values, Span<Index> indices, Span<Index> indptr, std::size_t cols,
                    std::shared_ptr<void> owner = {}, const Execution& execution = {});

}  // namespace mlx::classic
