// A distributed k-means driver, written with only the public steps.
#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

#include "base/random.hpp"
#include "datasets.hpp"
#include "mlx/classic/errors.hpp"
#include "mlx/classic/kmeans.hpp"

namespace mlx::classic {
namespace {

class DistributedKMeans : public testing::Test {
 protected:
  static KMeansModel make_model(const MatrixView& centers) {
    KMeansModel model;
    model.centers = Matrix(centers);
    return model;
  }

  Matrix sum_chunks(const KMeansModel& model) const {
    // Each row of sums has n_features + 2 columns; see accumulate().
    data::DenseMatrix total(model.centers.rows(), model.centers.cols() + 2);
    for (const MatrixView chunk : chunks_) {
      const Matrix sums = accumulate(model, chunk);
      for (std::size_t i = 0; i < total.rows(); ++i) {
        for (std::size_t j = 0; j < total.cols(); ++j) total[i][j] += sums(i, j);
      }
    }
    return Matrix(total.view());
  }

  /// k-means|| (Bahmani et al., 2012), with 4 rounds that each sample 2 * k candidates.
  KMeansModel init_kmeans_parallel(std::size_t k) const {
    base::Random random(0);
    KMeansModel candidates = make_model({x_[0], 1, 3});
    for (int round = 0; round < 4; ++round) {
      std::vector<CandidateSample> parts;
      for (const MatrixView chunk : chunks_) {
        std::vector<double> variates(chunk.rows());
        // Standard exponential variates.
        for (double& variate : variates) variate = -std::log(1 - random.uniform());
        parts.push_back(sample_candidates(candidates, chunk, 2 * k, variates));
      }
      const CandidateSample merged = merge_candidates(parts, 2 * k);
      EXPECT_EQ(merged.rows.rows(), 2 * k);
      candidates = append_centers(candidates, merged.rows);
    }
    return recluster_candidates(candidates, sum_chunks(candidates), std::int64_t(k), /*seed=*/0);
  }

  FarthestRows find_global_farthest_rows(const KMeansModel& model, std::size_t count) const {
    std::vector<FarthestRows> parts(chunks_.size());
    for (std::size_t i = 0; i < parts.size(); ++i)
      parts[i] = find_farthest_rows(model, chunks_[i], count);
    return merge_farthest_rows(model, parts, count);
  }

  KMeansModel run_lloyd(KMeansModel model) const {
    while (!model.converged && model.n_iter < 300) {
      Matrix sums = sum_chunks(model);
      bool has_refilled = false;
      if (const std::size_t n_empty = find_empty_clusters(model, sums).size(); n_empty > 0) {
        const FarthestRows farthest = find_global_farthest_rows(model, n_empty);
        sums = reassign_farthest_rows(model, sums, farthest);
        has_refilled = !farthest.weights.empty();
      }
      const KMeansModel previous = std::exchange(model, update(model, sums));
      model.converged = !has_refilled && has_converged(previous, model, /*tolerance=*/0);
    }
    return model;
  }

  void expect_matches_in_memory_fit(const KMeansModel& initial) const {
    KMeansOptions options;
    options.n_clusters = std::int64_t(initial.centers.rows());
    options.initial_centers = {initial.centers};
    options.tol = 0;
    const KMeansModel expected = fit_kmeans(x_.view(), options), actual = run_lloyd(initial);
    EXPECT_TRUE(actual.converged);
    EXPECT_EQ(actual.predict(x_.view()), expected.labels);
    EXPECT_NEAR(-actual.score(x_.view()), expected.inertia, 1e-12 * expected.inertia);
  }

  const data::DenseMatrix x_ = make_dataset(DatasetKind::blobs, 600, 3);
  const std::vector<MatrixView> chunks_{{x_[0], 1, 3}, {x_[1], 349, 3}, {x_[350], 250, 3}};
  /// The last two centers have empty clusters.
  const std::vector<double> distant_centers_{1, 1, 1, 100, 0, 0, 0, 200, 0};
};

TEST_F(DistributedKMeans, MatchesInMemoryFit) {
  const KMeansModel initial = init_kmeans_parallel(5);
  ASSERT_EQ(initial.centers.rows(), 5U);
  expect_matches_in_memory_fit(initial);
}

TEST_F(DistributedKMeans, RefillsEmptyClustersLikeInMemoryFit) {
  expect_matches_in_memory_fit(make_model({distant_centers_.data(), 3, 3}));
}

TEST_F(DistributedKMeans, RelocatedCentersAreNotEmpty) {
  const KMeansModel model = make_model({distant_centers_.data(), 3, 3});
  const std::vector<std::int32_t> clusters = find_empty_clusters(model, sum_chunks(model));
  ASSERT_EQ(clusters, (std::vector{1, 2}));
  const KMeansModel relocated =
      relocate_centers(model, clusters, find_global_farthest_rows(model, /*count=*/2).rows);
  EXPECT_TRUE(find_empty_clusters(relocated, sum_chunks(relocated)).empty());
}

TEST_F(DistributedKMeans, FarthestRowsMergeDuplicates) {
  const std::vector<double> values{3, 0, -3, 3, 9, 1}, sample_weight{1, 1, 2, 4, 0, 1};
  const KMeansModel model = make_model({&values[1], 1, 1});
  const FarthestRows actual =
      find_farthest_rows(model, {values.data(), 6, 1}, /*count=*/2, sample_weight);
  // The two rows of value 3 merge, with weight 1 + 4. The row of value 9 has zero weight.
  ASSERT_EQ(actual.weights, (std::vector<double>{5, 2}));
  EXPECT_EQ(actual.rows(0, 0), 3);
  EXPECT_EQ(actual.rows(1, 0), -3);
}

TEST_F(DistributedKMeans, MeanVarianceMatchesInertiaOfTheMean) {
  const KMeansModel model = make_model({x_[0], 1, 3});
  const Matrix sums = sum_chunks(model);
  // The inertia around the mean, divided by n_samples * n_features.
  const double expected = -update(model, sums).score(x_.view()) / (600 * 3);
  EXPECT_NEAR(compute_mean_variance(model, sums), expected, 1e-12);
}

TEST_F(DistributedKMeans, RejectsInconsistentArguments) {
  const KMeansModel model = make_model({x_[0], 2, 3});
  EXPECT_THROW(update(model, x_.view()), InvalidArgument);
  EXPECT_THROW(sample_candidates(model, x_.view(), /*count=*/4, /*exponential_variates=*/{}),
               InvalidArgument);
  EXPECT_THROW(merge_candidates(/*parts=*/{}, /*count=*/4), InvalidArgument);
  EXPECT_THROW(append_centers(model, {x_[0], 1, 2}), InvalidArgument);
  EXPECT_THROW(relocate_centers(model, std::vector{2}, {x_[0], 1, 3}), InvalidArgument);
}

}  // namespace
}  // namespace mlx::classic
