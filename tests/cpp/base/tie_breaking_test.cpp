#include "base/tie_breaking.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace mlx::classic {
namespace {

TEST(TieBreaking, ComparesValueBeforeIndex) {
  // The arguments are (value, index, other_value, other_index).
  EXPECT_TRUE(base::precedes_ascending(1.0, 9, 2.0, 0));
  EXPECT_FALSE(base::precedes_ascending(2.0, 0, 1.0, 9));
  EXPECT_TRUE(base::precedes_descending(2.0, 9, 1.0, 0));
  EXPECT_FALSE(base::precedes_descending(1.0, 0, 2.0, 9));
}

TEST(TieBreaking, PrefersLowestIndexAmongEqualValues) {
  EXPECT_TRUE(base::precedes_ascending(1.0, 0, 1.0, 1));
  EXPECT_TRUE(base::precedes_descending(1.0, 0, 1.0, 1));
  EXPECT_FALSE(base::precedes_ascending(1.0, 1, 1.0, 1));
  const std::vector<double> values{2, 3, 1, 3, 1};
  EXPECT_EQ(base::find_argmax(values), 1U);
  EXPECT_EQ(base::find_argmin(values), 2U);
}

}  // namespace
}  // namespace mlx::classic
