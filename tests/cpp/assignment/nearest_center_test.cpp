#include "assignment/nearest_center.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

TEST(NearestCenters, MatchBruteForce) {
  TestExecution threads;
  // n_features is 1 to 40, and then 63 to 66.
  for (std::size_t n_features = 1; n_features <= 66; n_features += n_features == 40 ? 23 : 1) {
    for (const DatasetKind dataset_kind : kDatasetKinds) {
      for (const std::size_t k : {3, 45}) {
        const data::DenseMatrix x = make_dataset(dataset_kind, 61 + n_features, n_features);
        const data::DenseMatrix centers = make_dataset(dataset_kind, k, n_features, /*seed=*/1);
        const Metric metric = n_features % 3 == 0 ? Metric::manhattan : Metric::euclidean;
        const distance::MetricSpace space(threads.executor, metric, x.view());
        ASSERT_EQ(assignment::find_nearest_centers(threads.executor, {x.view(), space}, centers),
                  compute_reference_labels(space, x, centers))
            << n_features << ' ' << int(dataset_kind);
      }
    }
  }
}

TEST(NearestCenters, MatchBruteForceOutsideTheQuantizerRange) {
  TestExecution threads;
  for (const std::size_t n_features : {5, 40}) {
    const data::DenseMatrix x = make_dataset(DatasetKind::heavy_tails, 500, n_features);
    const data::DenseMatrix centers = make_dataset(DatasetKind::uniform, 50, n_features);
    const distance::MetricSpace space(threads.executor, Metric::euclidean, x.view());
    EXPECT_EQ(assignment::find_nearest_centers(threads.executor, {x.view(), space}, centers),
              compute_reference_labels(space, x, centers));
  }
}

TEST(NearestCenters, SkipMissingValues) {
  TestExecution threads;
  const std::vector<double> values{1, 2, NAN, 7, NAN, NAN, 5, NAN}, center_values{0, 0, 10, 10};
  const MatrixView x(values.data(), 4, 2), centers(center_values.data(), 2, 2);
  const data::MaskedMatrix masked(threads.executor, x);
  const distance::MetricSpace space(threads.executor, Metric::euclidean, x);
  const std::vector<std::int32_t> expected_labels{0, 1, -1, 0};

  const auto actual = assignment::compute_assignment(threads.executor, masked, space, centers);

  EXPECT_EQ(actual.labels, expected_labels);
  // Squared distances over the observed features. The all-missing row has the distance 0.
  EXPECT_EQ(actual.reduced_distances, (base::Buffer<double>{5, 9, 0, 25}));
  EXPECT_EQ(assignment::find_nearest_centers(threads.executor, masked, space, centers),
            expected_labels);
}

}  // namespace
}  // namespace mlx::classic
