// Blocked algorithms for upper triangular factors. Matrices are n x n and row-major. Unlike
// cholesky.hpp, these do not pivot. `check_cancellation` is called once per block of rows.
#pragma once

#include <cstddef>
#include <functional>

namespace mlx::classic::linalg {

/// Overwrites the symmetric matrix `a` with R, where R'R = a. Returns false if a pivot R[i][i]^2 is
/// at most min_pivots[i], or is negligible relative to a[i][i]. For a covariance matrix, that pivot
/// is the variance of feature i given the preceding features.
bool factorize_cholesky(double* a, std::size_t n, const double* min_pivots,
                        const std::function<void()>& check_cancellation);

void invert_upper_triangular(const double* r, std::size_t n, double* out,
                             const std::function<void()>& check_cancellation);

/// Writes `r` in the layout that the kernels read: blocks of simd::kTriangleBlockCols columns, each
/// row-major and truncated below the diagonal block.
void pack_upper_triangular(const double* r, std::size_t n, double* out);
/// The number of elements to allocate for the output of pack_upper_triangular.
std::size_t get_packed_triangular_size(std::size_t n);

}  // namespace mlx::classic::linalg
