#include "linalg/triangular.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/buffer.hpp"
#include "simd/linalg.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linalg {
namespace {

/// Rows are solved in blocks of kSolveBlockRows. The contribution of all finished rows to a block
/// is a GEMM, which reads them once per block, kGemmDepth rows at a time.
constexpr std::size_t kSolveBlockRows = 48, kGemmDepth = 128;

/// The contribution of the finished rows to a block of `n_rows` rows, of shape (n_rows, n).
class BlockUpdate {
 public:
  /// Each row has kMaxLanes of padding, because gemm writes whole vectors from any `first_col`.
  BlockUpdate(std::size_t n_rows, std::size_t n)
      : n_rows_(n_rows), n_(n), stride_(n + simd::kMaxLanes), sums_(n_rows * stride_) {}

  const double* operator[](std::size_t row) const { return &sums_[row * stride_]; }

  /// Adds A * B in the columns from `first_col` on. A has the shape (n_rows, depth) and the two
  /// strides. B has the shape (depth, n) and is row-major.
  void add_product(const double* a, std::size_t a_row_stride, std::size_t a_col_stride,
                   const double* b, std::size_t depth, std::size_t first_col) {
    double* sums = &sums_[first_col];
    simd::get_matrix_kernels<double>().gemm(
        {n_rows_, n_ - first_col, depth, a, std::ptrdiff_t(a_row_stride),
         std::ptrdiff_t(a_col_stride), b + first_col, /*b_stride=*/n_, /*c=*/sums, stride_,
         /*out=*/sums, stride_});
  }

 private:
  std::size_t n_rows_, n_, stride_;
  std::vector<double> sums_;
};

}  // namespace

// For j >= i: R[i][j] = (a[i][j] - sum over k < i of R[k][i] R[k][j]) / R[i][i].
bool factorize_cholesky(double* a, std::size_t n, const double* min_pivots,
                        const std::function<void()>& check_cancellation) {
  // A pivot below this fraction of its diagonal element is within the rounding error.
  const double relative_tolerance = 16 * double(n) * std::numeric_limits<double>::epsilon();
  const double* block_rows[kSolveBlockRows];
  double coefficients[kSolveBlockRows];
  for (std::size_t begin = 0; begin < n; begin += kSolveBlockRows) {
    const std::size_t end = std::min(begin + kSolveBlockRows, n);
    check_cancellation();
    BlockUpdate update(end - begin, n);
    for (std::size_t k = 0; k < begin; k += kGemmDepth)
      update.add_product(a + k * n + begin, /*a_row_stride=*/1, /*a_col_stride=*/n, a + k * n,
                         std::min(kGemmDepth, begin - k), begin);
    for (std::size_t i = begin; i < end; ++i) {
      const std::size_t offset = i - begin;
      double* row = a + i * n;
      const double diagonal = row[i];
      std::transform(row + i, row + n, update[offset] + i, row + i, std::minus<>());
      for (std::size_t k = 0; k < offset; ++k) coefficients[k] = -block_rows[k][i];
      simd::get_matrix_kernels<double>().add_weighted_rows(
          {block_rows, /*n_rows=*/offset, /*first_col=*/i, /*n_cols=*/n - i}, coefficients,
          row + i);
      if (!(row[i] > std::max(relative_tolerance * diagonal, min_pivots[i]))) return false;
      const double scale = 1 / std::sqrt(row[i]);
      std::fill_n(row, i, 0.0);
      for (std::size_t j = i; j < n; ++j) row[j] *= scale;
      block_rows[offset] = row;
    }
  }
  return true;
}

// Back substitution. For j > i: out[i][j] = -(sum over k > i of r[i][k] out[k][j]) / r[i][i].
void invert_upper_triangular(const double* r, std::size_t n, double* out,
                             const std::function<void()>& check_cancellation) {
  std::fill_n(out, n * n, 0.0);
  const double* block_rows[kSolveBlockRows];
  for (std::size_t end = n, begin = 0; end > 0; end = begin) {
    begin = end - std::min(kSolveBlockRows, end);
    check_cancellation();
    BlockUpdate update(end - begin, n);
    for (std::size_t k = end; k < n; k += kGemmDepth)
      update.add_product(r + begin * n + k, /*a_row_stride=*/n, /*a_col_stride=*/1, out + k * n,
                         std::min(kGemmDepth, n - k), k);
    for (std::size_t i = end; i-- > begin;) {
      const std::size_t offset = i - begin;
      double* row = out + i * n;
      std::copy(update[offset] + end, update[offset] + n, row + end);
      simd::get_matrix_kernels<double>().add_weighted_rows(
          {block_rows + offset + 1, /*n_rows=*/end - i - 1, /*first_col=*/i + 1,
           /*n_cols=*/n - i - 1},
          r + i * n + i + 1, row + i + 1);
      row[i] = 1 / r[i * n + i];
      for (std::size_t j = i + 1; j < n; ++j) row[j] *= -row[i];
      block_rows[offset] = row;
    }
  }
}

void pack_upper_triangular(const double* r, std::size_t n, double* out) {
  for (std::size_t begin = 0; begin < n; begin += simd::kTriangleBlockCols) {
    const std::size_t end = begin + simd::kTriangleBlockCols;
    for (std::size_t i = 0; i < std::min(n, end); ++i) {
      for (std::size_t j = begin; j < end; ++j) *out++ = j < n ? r[i * n + j] : 0;
    }
  }
}

std::size_t get_packed_triangular_size(std::size_t n) {
  const std::size_t padded_n = base::round_up(n, simd::kTriangleBlockCols);
  // Block b, counted from 1, has up to b * kTriangleBlockCols rows: an arithmetic series.
  return padded_n * (padded_n + simd::kTriangleBlockCols) / 2;
}

}  // namespace mlx::classic::linalg
