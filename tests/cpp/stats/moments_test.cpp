#include "stats/moments.hpp"

#include <gtest/gtest.h>

namespace mlx::classic {
namespace {

TEST(Moments, MergeIsAccurateAtAnyOffset) {
  for (const double offset : {0.0, -1e6, 1e15}) {
    stats::Moments first{/*weight=*/0, /*origin=*/offset + 1},
        second{/*weight=*/0, /*origin=*/offset + 7}, merged;
    first.add_value(offset + 1, /*value_weight=*/2);
    first.add_value(offset + 3);
    second.add_value(offset + 7);
    merged.merge(first);
    merged.merge({});
    merged.merge(second);
    EXPECT_EQ(merged.weight, 4);
    EXPECT_EQ(merged.compute_mean(), offset + 3);
    EXPECT_EQ(merged.compute_variance(), 6);
  }
}

TEST(Moments, MergesStoredMeansAndVariances) {
  // The arguments are (total_weight, mean, variance).
  stats::Moments merged = stats::Moments::from_mean_and_variance(2, 1, 1);
  merged.merge(stats::Moments::from_mean_and_variance(2, 5, 9));
  EXPECT_EQ(merged.compute_mean(), 3);
  // The mean of the variances, 5, plus the variance of the means, 4.
  EXPECT_EQ(merged.compute_variance(), 9);
}

TEST(Moments, EmptyHasZeroMeanAndVariance) {
  EXPECT_EQ(stats::Moments().compute_mean(), 0);
  EXPECT_EQ(stats::Moments().compute_variance(), 0);
}

}  // namespace
}  // namespace mlx::classic
