#include "index/kd_tree.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

TEST(KdTree, BoundsHeightOnExponentiallySpacedPoints) {
  TestExecution threads;
  // Each mean split separates only a few of these points.
  data::DenseMatrix x(2000, 1);
  for (std::size_t i = 0; i < x.rows(); ++i) x[i][0] = std::exp2(double(i) / 5);
  const index::KdTree tree(threads.executor, x.view(), /*max_leaf_size=*/4, /*margin=*/0);
  std::vector<std::size_t> heights;
  tree.reduce_bottom_up(
      threads.executor, heights, [](const index::KdTree::Node&) { return std::size_t{0}; },
      [](std::size_t left, std::size_t right) { return 1 + std::max(left, right); });
  EXPECT_LT(heights[0], 64U);  // Node 0 is the root.
}

}  // namespace
}  // namespace mlx::classic
