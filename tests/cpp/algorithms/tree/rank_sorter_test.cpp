#include "algorithms/tree/rank_sorter.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/random.hpp"
#include "simd/types.hpp"

namespace mlx::classic::tree {
namespace {

TEST(RankSorter, EqualsStableSortForAllCountsAndBitWidths) {
  constexpr std::uint32_t kMinRank = 3;
  base::Random random(0);
  RankSorter sorter;
  for (const std::uint32_t max_rank : {6U, 300U, 70'000U, (1U << 24) - 1, UINT32_MAX / 2}) {
    // Every count up to 140, which covers the SIMD kernel, and then doubling or faster.
    for (std::uint32_t count = 1; count < 3000; count += 1 + count / 140 * count) {
      std::vector<std::uint32_t> ranks(count + simd::kMaxLanes), expected(count);
      for (std::uint32_t i = 0; i < count; ++i)
        ranks[i] = max_rank - random.uniform_index(max_rank - kMinRank + 1);
      std::iota(expected.begin(), expected.end(), 0);
      std::stable_sort(expected.begin(), expected.end(),
                       [&](auto a, auto b) { return ranks[a] < ranks[b]; });
      const IndexedRank* actual = sorter.sort_ranks(ranks.data(), count, {kMinRank, max_rank});
      for (std::size_t i = 0; i < count; ++i)
        ASSERT_EQ(actual[i].index, expected[i]) << "count " << count << ", max_rank " << max_rank;
    }
  }
}

}  // namespace

}  // namespace mlx::classic::tree
