#include "assignment/kmeans_plus_plus.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

std::vector<std::size_t> run_reference_kmeans_plus_plus(const distance::MetricSpace& space,
                                                        const data::DenseMatrix& x,
                                                        const data::SampleWeights& weights,
                                                        std::size_t k, base::Random random) {
  const std::size_t n = x.rows();
  std::vector<double> costs(n, 1);
  const auto sample_row = [&] {
    std::vector<double> cumulative(n);
    for (std::size_t i = 0; i < n; ++i) cumulative[i] = weights[i] * costs[i];
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
    const double target = random.uniform() * cumulative.back();
    return std::size_t(std::upper_bound(cumulative.begin(), cumulative.end(), target) -
                       cumulative.begin());
  };
  std::vector<std::size_t> center_rows{sample_row()};
  for (std::size_t i = 0; i < n; ++i)
    costs[i] = space.compute_reduced_distance(x[i], x[center_rows[0]]);
  while (center_rows.size() < k) {
    std::size_t best = 0;
    double best_gain = -1;
    // Greedy k-means++, with scikit-learn's number of trials per center.
    for (int trial = 0; trial < 2 + int(std::log(k)); ++trial) {
      const std::size_t row = sample_row();
      double gain = 0;
      for (std::size_t i = 0; i < n; ++i)
        gain += weights[i] * std::max(0.0, costs[i] - space.compute_reduced_distance(x[i], x[row]));
      if (gain > best_gain) best = row;
      best_gain = std::max(best_gain, gain);
    }
    center_rows.push_back(best);
    for (std::size_t i = 0; i < n; ++i)
      costs[i] = std::min(costs[i], space.compute_reduced_distance(x[i], x[best]));
  }
  return center_rows;
}

TEST(KMeansPlusPlus, MatchesReferenceImplementation) {
  TestExecution threads;
  std::vector<double> sample_weight(1300);
  for (std::size_t i = 0; i < sample_weight.size(); ++i) sample_weight[i] = double(i % 4);
  for (const std::size_t n_features : {3, 37}) {
    for (const DatasetKind dataset_kind : kDatasetKinds) {
      const data::DenseMatrix x = make_dataset(dataset_kind, sample_weight.size(), n_features);
      const data::SampleWeights weights(
          n_features == 3 ? Span<double>(sample_weight) : Span<double>(), x.rows());
      const distance::MetricSpace space(threads.executor, Metric::euclidean, x.view());
      const distance::ScalarQuantizer quantizer(space, x, distance::compute_max_abs(x));
      const distance::QuantizedMatrix quantized(threads.executor, {x.view(), space}, quantizer);
      const auto actual = assignment::init_kmeans_plus_plus(threads.executor, quantized, weights,
                                                            /*n_clusters=*/12, base::Random(5));
      const auto expected =
          run_reference_kmeans_plus_plus(space, x, weights, /*k=*/12, base::Random(5));
      EXPECT_EQ(actual, expected) << n_features << ' ' << int(dataset_kind);
    }
  }
}

}  // namespace
}  // namespace mlx::classic
