#include "assignment/cluster_sums.hpp"

#include <gtest/gtest.h>

#include "data/data_statistics.hpp"
#include "datasets.hpp"

namespace mlx::classic {
namespace {

TEST(ClusterSums, AddingAndRemovingAnOutlierIsExact) {
  using Reassignments = std::vector<assignment::Reassignment>;
  TestExecution threads;
  for (std::size_t n_features = 1; n_features <= 70; ++n_features) {
    for (const double outlier : {0.25, 1e9, 1e120}) {
      data::DenseMatrix x(4, n_features);
      for (std::size_t j = 0; j < n_features; ++j) {
        x[0][j] = outlier;
        x[1][j] = x[2][j] = x[3][j] = 0.1 * double(j) - 1;
      }
      const distance::MetricSpace space(threads.executor, Metric::euclidean, x.view());
      const distance::MetricRows rows(x.view(), space);
      const data::SampleWeights weights(/*values=*/{}, /*n_samples=*/4);
      const auto statistics = data::compute_data_statistics(threads.executor, rows, weights);
      assignment::ClusterSums sums(threads.executor, rows, weights, statistics, /*n_clusters=*/3);
      // The members are {index, begin, end, worker_index}.
      const parallel::Chunk first_worker{0, 0, 0, 0}, second_worker{0, 0, 0, 1};

      // Each entry is {row, old_label, new_label}, where -1 means unassigned. The outlier, row 0,
      // enters cluster 1 and then moves to cluster 2.
      sums.apply_reassignments(first_worker, Reassignments{{0, -1, 1}, {1, -1, 1}, {2, -1, 1}});
      sums.apply_reassignments(second_worker, Reassignments{{0, 1, 2}, {3, -1, 1}});

      std::vector<double> actual_mean(n_features);
      sums.compute_mean(1, actual_mean.data());
      EXPECT_EQ(actual_mean, std::vector(x[1], x[1] + n_features));
      EXPECT_EQ(sums.compute_weight(1), 3);
      EXPECT_EQ(sums.find_empty_clusters(), std::vector{0});
      EXPECT_EQ(sums.pop_changed_clusters(), (std::vector{1, 2}));
      EXPECT_TRUE(sums.pop_changed_clusters().empty());
    }
  }
}

}  // namespace
}  // namespace mlx::classic
