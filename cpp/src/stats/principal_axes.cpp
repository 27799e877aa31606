#include "stats/principal_axes.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "linalg/panels.hpp"
#include "simd/linalg.hpp"
#include "simd/row_ops.hpp"
#include "simd/types.hpp"

namespace mlx::classic::stats {
namespace {

constexpr int kSubspaceIterations = 4;

double compute_squared_norm(const double* values, std::size_t size) {
  double squared_norm = 0;
  simd::get_linalg_kernels().gemv({&values, /*n_rows=*/1, /*first_col=*/0, size}, values,
                                  &squared_norm);
  return squared_norm;
}

/// Subtracts the mean from each row of `samples`, and returns it.
std::vector<double> center_samples(data::DenseMatrix& samples) {
  const std::size_t n_samples = samples.rows(), n_features = samples.cols();
  std::vector<double> mean(n_features);
  for (std::size_t i = 0; i < n_samples; ++i) {
    for (std::size_t j = 0; j < n_features; ++j) mean[j] += samples[i][j] * (1 / double(n_samples));
  }
  for (std::size_t i = 0; i < n_samples; ++i) {
    for (std::size_t j = 0; j < n_features; ++j) samples[i][j] -= mean[j];
  }
  return mean;
}

/// Gram-Schmidt with one reorthogonalization. A linearly dependent row becomes zero.
void orthonormalize_rows(data::DenseMatrix& axes) {
  const std::size_t n_features = axes.cols();
  const base::Buffer<const double*> row_pointers = axes.get_row_pointers();
  std::vector<double> coefficients(axes.rows());
  for (std::size_t i = 0; i < axes.rows(); ++i) {
    double* axis = axes[i];
    const simd::RowSlice previous_axes{row_pointers.data(), /*n_rows=*/i, /*first_col=*/0,
                                       n_features};
    for (int pass = 0; pass < 2; ++pass) {
      simd::get_row_kernels().normalize_row(axis, n_features, /*center=*/false);
      simd::get_linalg_kernels().gemv(previous_axes, axis, coefficients.data());
      for (double& coefficient : coefficients) coefficient = -coefficient;
      simd::get_matrix_kernels<double>().add_weighted_rows(previous_axes, coefficients.data(),
                                                           axis);
    }
    // The second pass leaves an independent unit vector almost unchanged.
    if (compute_squared_norm(axis, n_features) < 0.5) std::fill_n(axis, n_features, 0.0);
    simd::get_row_kernels().normalize_row(axis, n_features, /*center=*/false);
  }
}

/// Returns the matrix product a * b. Columns of `a` from b.rows() on are padding.
data::DenseMatrix multiply_matrices(parallel::Executor& executor, const data::DenseMatrix& a,
                                    const data::DenseMatrix& b) {
  data::DenseMatrix padded_product(a.rows(), base::round_up(b.cols(), simd::kMaxLanes));
  parallel::ChunkSchedule column_schedule(b.cols(),
                                          /*iteration_ns=*/0.05 * double(a.rows() * b.rows()));
  // gemm writes whole vectors, so the chunks must be multiples of kMaxLanes in order not to
  // overlap.
  column_schedule.grain = 4 * simd::kMaxLanes;
  executor.for_each_chunk(column_schedule, [&](const parallel::Chunk& chunk) {
    simd::get_matrix_kernels<double>().gemm(
        {a.rows(), chunk.size(), b.rows(), a[0], std::ptrdiff_t(a.cols()), /*a_col_stride=*/1,
         b[0] + chunk.begin, b.cols(), /*c=*/nullptr, /*c_stride=*/0,
         padded_product[0] + chunk.begin, padded_product.cols()});
  });
  data::DenseMatrix product(a.rows(), b.cols());
  for (std::size_t i = 0; i < a.rows(); ++i) product.set_row(i, padded_product[i]);
  return product;
}

}  // namespace

PrincipalAxes compute_principal_axes(parallel::Executor& executor, data::DenseMatrix samples,
                                     std::size_t n_axes) {
  const std::size_t n_samples = samples.rows(), n_features = samples.cols();
  PrincipalAxes result;
  result.mean = center_samples(samples);
  const linalg::Float64Panels panels(samples);

  // Row i holds the coordinates of the samples along axis i.
  data::DenseMatrix projections(n_axes, panels.padded_size());
  base::Random random(/*seed=*/0);
  for (std::size_t i = 0; i < n_axes; ++i)
    std::generate_n(projections[i], n_samples, [&] { return random.uniform() - 0.5; });
  const parallel::ChunkSchedule axis_schedule(
      n_axes, /*iteration_ns=*/0.05 * double(n_samples * n_features),
      /*max_grain=*/6);
  for (int iteration = 0; iteration < kSubspaceIterations; ++iteration) {
    result.axes = multiply_matrices(executor, projections, samples);
    orthonormalize_rows(result.axes);
    const base::Buffer<const double*> axes = result.axes.get_row_pointers();
    executor.for_each_chunk(axis_schedule, [&](const parallel::Chunk& chunk) {
      panels.gemm(&axes[chunk.begin], chunk.size(), projections[chunk.begin]);
    });
  }

  const double sum_of_squares = compute_squared_norm(samples[0], n_samples * n_features);
  for (std::size_t i = 0; i < n_axes; ++i) {
    result.explained_variance_ratios.push_back(
        sum_of_squares > 0 ? compute_squared_norm(projections[i], n_samples) / sum_of_squares : 0);
  }
  result.total_variance = sum_of_squares / double(n_samples);
  return result;
}

}  // namespace mlx::classic::stats
