#include "distance/scalar_quantizer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "datasets.hpp"
#include "simd/quantization.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

/// Checks every bound that find_candidates_within and estimate_nearest return. The quantizer is
/// trained on `training_points`, which need not resemble `queries` or `points`.
void expect_valid_quantization_bounds(Metric metric, const data::DenseMatrix& training_points,
                                      const data::DenseMatrix& queries,
                                      const data::DenseMatrix& points) {
  TestExecution threads;
  const std::size_t n_queries = queries.rows(), n_points = points.rows();
  const distance::MetricSpace space(threads.executor, metric, queries.view());
  const distance::ScalarQuantizer quantizer(
      space, training_points,
      std::max(distance::compute_max_abs(points), distance::compute_max_abs(training_points)));
  distance::QuantizedPanels panels(quantizer, n_points);
  panels.encode_points(/*first_slot=*/0, points.get_row_pointers().data(), n_points);
  distance::CodeReader reader;
  const simd::CodePointers codes =
      reader.read(distance::QuantizedMatrix({queries.view(), space}, quantizer),
                  data::IndexView::range(0, n_queries));
  const auto compute_reduced_distance = [&](std::size_t i, std::size_t j) {
    return space.compute_reduced_distance(queries[i], points[j]);
  };
  const auto compute_scaled_norm = [&](std::size_t i, std::size_t j) {
    return space.reduced_to_norm(compute_reduced_distance(i, j)) * quantizer.params().scale;
  };
  const auto compute_radius = [&](std::size_t i) {
    return compute_reduced_distance(i, i % n_points);
  };

  const std::size_t padded_size = base::round_up(n_queries, simd::kMaxLanes);
  std::vector<float> radii(padded_size);
  for (std::size_t i = 0; i < n_queries; ++i)
    radii[i] = quantizer.reduced_to_upper_bound(compute_radius(i));
  std::vector<simd::CandidatePair> candidates(n_queries * n_points);
  candidates.resize(simd::get_quantization_kernels().find_candidates_within(
      quantizer.params(), codes, radii.data(), n_queries, panels.view(), candidates.data()));
  std::vector<bool> is_candidate(n_queries * n_points);
  for (const simd::CandidatePair& candidate : candidates) {
    ASSERT_LE(candidate.lower, compute_scaled_norm(candidate.row, candidate.point));
    ASSERT_GE(candidate.upper, compute_scaled_norm(candidate.row, candidate.point));
    is_candidate[candidate.row * n_points + candidate.point] = true;
  }

  std::vector<std::int32_t> nearest(padded_size);
  std::vector<float> lower(padded_size), upper(padded_size), second_lower(padded_size);
  simd::get_quantization_kernels().estimate_nearest(
      quantizer.params(), codes, n_queries, panels.view(),
      {nearest.data(), lower.data(), upper.data(), second_lower.data()});
  for (std::size_t i = 0; i < n_queries; ++i) {
    ASSERT_GE(upper[i], compute_scaled_norm(i, nearest[i]));
    for (std::size_t j = 0; j < n_points; ++j) {
      ASSERT_LE(j == std::size_t(nearest[i]) ? lower[i] : second_lower[i],
                compute_scaled_norm(i, j));
      ASSERT_TRUE(is_candidate[i * n_points + j] ||
                  compute_reduced_distance(i, j) > compute_radius(i));
    }
  }
}

TEST(ScalarQuantizer, BoundsHoldForEveryDistributionAndTailLength) {
  for (std::size_t n_dims = 1; n_dims <= 70; ++n_dims) {
    for (const DatasetKind distribution : kDatasetKinds) {
      SCOPED_TRACE(testing::Message()
                   << "n_dims " << n_dims << ", distribution " << int(distribution));
      const data::DenseMatrix queries = make_dataset(distribution, n_dims, n_dims);
      const data::DenseMatrix points = make_dataset(distribution, 1 + n_dims % 37, n_dims);
      for (const Metric metric : {Metric::euclidean, Metric::manhattan, Metric::chebyshev})
        expect_valid_quantization_bounds(metric, points, queries, points);
      expect_valid_quantization_bounds(
          Metric::euclidean, make_dataset(DatasetKind::uniform, 9, n_dims), queries, points);
    }
  }
}

TEST(ScalarQuantizer, BoundsHoldWhenAllRoundingErrorsHaveTheSameSign) {
  for (const std::size_t n_dims : {32, 333, 4096}) {
    data::DenseMatrix queries(20, n_dims), points(20, n_dims);
    for (std::size_t i = 0; i < queries.rows(); ++i) {
      // Equal coordinates have equal rounding errors. One coordinate varies the distances.
      std::fill_n(queries[i], n_dims, 1.0);
      std::fill_n(points[i], n_dims, 1.0);
      queries[i][0] = 0.07 * double(i);
      points[i][1] = 0.11 * double(i);
    }
    expect_valid_quantization_bounds(Metric::euclidean, data::DenseMatrix(1, n_dims), queries,
                                     points);
  }
}

TEST(ScalarQuantizer, UsesInt16InHighDimensionsUnlessTooImprecise) {
  TestExecution threads;
  for (const DatasetKind distribution : {DatasetKind::large_offset, DatasetKind::distant_blobs}) {
    const data::DenseMatrix points = make_dataset(distribution, 100, 64);
    const distance::MetricSpace space(threads.executor, Metric::euclidean, points.view());
    const distance::ScalarQuantizer quantizer(space, points, distance::compute_max_abs(points));
    EXPECT_EQ(quantizer.params().use_int16, distribution == DatasetKind::large_offset);
  }
}

}  // namespace
}  // namespace mlx::classic
