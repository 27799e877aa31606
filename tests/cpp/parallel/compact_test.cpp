#include "parallel/compact.hpp"

#include <gtest/gtest.h>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

TEST(FindIndicesIf, PreservesOrderAtAnyLength) {
  TestExecution threads(3);
  for (const std::size_t count : {0, 1, 8192, 8193, 100001}) {
    for (const std::size_t step : {1, 7, 200000}) {
      base::Buffer<std::size_t> expected;
      for (std::size_t i = step - 1; i < count; i += step) expected.push_back(i);
      const auto is_selected = [&](std::size_t i) { return (i + 1) % step == 0; };
      EXPECT_EQ(parallel::find_indices_if(threads.executor, count, is_selected), expected);
    }
  }
}

}  // namespace
}  // namespace mlx::classic
