// Checks on the shape and layout of an input. Each throws InvalidArgument with a message that calls
// the input `name`.
#pragma once

#include <cstddef>

#include "mlx/classic/matrix.hpp"

namespace mlx::classic::data {

/// Requires a nonempty, dense or sparse matrix with `expected_cols` columns.
void check_shape(MatrixView x, std::size_t expected_cols, const char* name = "X");

/// Requires a nonempty, dense matrix with `expected_cols` columns.
void check_dense_shape(MatrixView x, std::size_t expected_cols, const char* name = "X");

/// Requires a nonempty, dense matrix.
void check_dense_nonempty(MatrixView x, const char* name = "X");

/// Requires a vector of `size` elements to have one for each of `n_samples` samples.
void check_sample_count(const char* name, std::size_t size, std::size_t n_samples);

}  // namespace mlx::classic::data
