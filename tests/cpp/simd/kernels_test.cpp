#include "simd/kernels.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "datasets.hpp"
#include "linalg/panels.hpp"
#include "simd/distance.hpp"
#include "simd/row_ops.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic {
namespace {

/// Covers every tail length of the widest vectors at least twice.
constexpr std::size_t kMaxKernelTestDims = 70;

std::vector<simd::DistanceParams> make_kernel_test_params(std::size_t n_dims) {
  using simd::Norm;
  // The members are {norm, p, n_dims}.
  return {{Norm::squared_l2, 2, n_dims}, {Norm::l1, 1, n_dims}, {Norm::linf, 0, n_dims},
          {Norm::hamming, 0, n_dims},    {Norm::lp, 3, n_dims}, {Norm::lp, 1.5, n_dims}};
}

/// Norm::hamming is the sum of powers with p = 0.
double compute_reference_reduced_distance(const simd::DistanceParams& params, const double* a,
                                          const double* b) {
  double result = 0;
  for (std::size_t j = 0; j < params.n_dims; ++j) {
    const double difference = std::abs(a[j] - b[j]);
    if (params.norm == simd::Norm::linf) {
      result = std::max(result, difference);
    } else {
      result += difference == 0 ? 0 : std::pow(difference, params.p);
    }
  }
  return result;
}

TEST(Kernels, DistancesMatchReferenceAndEqualBaselineInstructionSet) {
  for (std::size_t n_dims = 1; n_dims <= kMaxKernelTestDims; ++n_dims) {
    data::DenseMatrix rows = make_dataset(DatasetKind::uniform, 2, n_dims);
    // One equal coordinate, which Norm::hamming must not count.
    rows[0][n_dims / 2] = rows[1][n_dims / 2];
    const double *a = rows[0], *b = rows[1];
    for (const simd::DistanceParams& params : make_kernel_test_params(n_dims)) {
      double actual = 0, baseline = 0;
      simd::get_distance_kernels().compute_distances(params, &a, &b, /*n_pairs=*/1, &actual);
      simd::find_kernels("baseline")
          ->distance.compute_distances(params, &a, &b, /*n_pairs=*/1, &baseline);
      EXPECT_NEAR(actual, compute_reference_reduced_distance(params, a, b), 1e-13) << n_dims;
      EXPECT_EQ(actual, baseline) << n_dims;
    }
  }
}

TEST(Kernels, MatrixKernelsHandleEveryPartialTile) {
  const simd::DistanceKernels& kernels = simd::get_distance_kernels();
  for (std::size_t n_points = 1; n_points <= 35; ++n_points) {
    const std::size_t n_dims = 1 + n_points % 7, n_rows = 1 + n_points % 15;
    const data::DenseMatrix rows = make_dataset(DatasetKind::uniform, n_rows, n_dims);
    const data::DenseMatrix points = make_dataset(DatasetKind::integer_grid, n_points, n_dims);
    const linalg::Float64Panels panels(points);
    const std::size_t stride = panels.padded_size();
    std::vector<double> actual(n_rows * stride);
    const auto expect_all_near = [&](const auto& compute_expected) {
      for (std::size_t i = 0; i < n_rows; ++i) {
        for (std::size_t j = 0; j < n_points; ++j)
          EXPECT_NEAR(actual[i * stride + j], compute_expected(rows[i], points[j]), 1e-12);
      }
    };
    for (const simd::DistanceParams& params : make_kernel_test_params(n_dims)) {
      for (const auto kernel :
           {kernels.compute_distance_matrix, kernels.estimate_distance_matrix}) {
        kernel(params, rows.get_row_pointers().data(), n_rows, panels.panel_data(0), n_points,
               actual.data(), stride);
        expect_all_near([&](const double* a, const double* b) {
          return compute_reference_reduced_distance(params, a, b);
        });
      }
    }
    panels.gemm(rows.get_row_pointers().data(), n_rows, actual.data());
    expect_all_near([&](const double* a, const double* b) {
      return std::inner_product(a, a + n_dims, b, 0.0);
    });
  }
}

TEST(Kernels, DistanceMatrixEqualsCanonicalDistances) {
  constexpr std::size_t kRows = 9;
  const simd::DistanceKernels& kernels = simd::get_distance_kernels();
  for (const std::size_t n_dims : {1, 7, 8, 9, 16, 23, 128, 137, 300}) {
    const data::DenseMatrix rows = make_dataset(DatasetKind::uniform, kRows, n_dims);
    const linalg::Float64Panels panels(rows);
    const std::size_t stride = panels.padded_size();
    std::vector<double> actual(kRows * stride);
    for (const simd::DistanceParams& params : make_kernel_test_params(n_dims)) {
      kernels.compute_distance_matrix(params, rows.get_row_pointers().data(), kRows,
                                      panels.panel_data(0), kRows, actual.data(), stride);
      for (std::size_t i = 0; i < kRows; ++i) {
        for (std::size_t j = 0; j < kRows; ++j) {
          const double *a = rows[i], *b = rows[j];
          double expected = 0;
          kernels.compute_distances(params, &a, &b, /*n_pairs=*/1, &expected);
          EXPECT_EQ(actual[i * stride + j], expected) << n_dims;
        }
      }
    }
  }
}

TEST(Kernels, ConversionAndSqrtHandleEveryTailLength) {
  for (std::size_t size = 1; size <= kMaxKernelTestDims; ++size) {
    std::vector<float> squares(size);
    std::vector<double> actual(size), expected(size);
    std::iota(expected.begin(), expected.end(), 1);
    for (std::size_t j = 0; j < size; ++j) squares[j] = float(expected[j] * expected[j]);
    simd::get_row_kernels().convert_to_double(squares.data(), size, actual.data());
    simd::get_row_kernels().apply_sqrt(actual.data(), size);
    EXPECT_EQ(actual, expected);
  }
}

TEST(Kernels, NormalizeRowHandlesAnyMagnitude) {
  const auto normalize_row = simd::get_row_kernels().normalize_row;
  for (std::size_t n_dims = 2; n_dims <= kMaxKernelTestDims; ++n_dims) {
    for (const double scale : {1e-310, 1e-200, 1.0, 1e300}) {
      std::vector<double> constant_row(n_dims, scale), row(n_dims, scale);
      EXPECT_FALSE(normalize_row(constant_row.data(), n_dims, /*center=*/true));
      row.back() = -3 * scale;
      ASSERT_TRUE(normalize_row(row.data(), n_dims, /*center=*/false));
      // The squared norm of (1, ..., 1, -3) is n_dims - 1 + 9.
      EXPECT_NEAR(row.back(), -3 / std::sqrt(double(n_dims) + 8), 1e-12);
      ASSERT_TRUE(normalize_row(row.data(), n_dims, /*center=*/true));
      // After centering, the row is proportional to (1, ..., 1, 1 - n_dims).
      EXPECT_NEAR(row.back(), -std::sqrt(1 - 1 / double(n_dims)), 1e-12);
    }
  }
}

TEST(Kernels, ValueStatisticsIncludeTailElements) {
  for (std::size_t n_dims = 2; n_dims <= kMaxKernelTestDims; ++n_dims) {
    std::vector<double> row(n_dims, 1), origin(n_dims, 1), sums(n_dims);
    row[n_dims - 1] = -5;
    row[n_dims - 2] = 0.5;
    const double* row_pointer = row.data();
    const double weight = 2;
    simd::ValueStatistics actual{/*max_abs=*/0, /*min_nonzero_abs=*/1e9, /*max_deviation=*/0,
                                 /*sum_squares=*/0};
    simd::get_statistics_kernels().update_value_statistics(
        &row_pointer, &weight, /*n_rows=*/1, n_dims, origin.data(), sums.data(), actual);
    EXPECT_EQ(actual.max_abs, 5);
    EXPECT_EQ(actual.min_nonzero_abs, 0.5);
    EXPECT_EQ(actual.max_deviation, 6);
    EXPECT_EQ(actual.sum_squares, 72.5);  // weight * (6^2 + 0.5^2)
    EXPECT_EQ(sums.back(), -12);
  }
}

}  // namespace
}  // namespace mlx::classic
