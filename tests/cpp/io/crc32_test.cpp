#include "io/crc32.hpp"

#include <gtest/gtest.h>

namespace mlx::classic {
namespace {

TEST(Crc32, MatchesStandardCheckValue) { EXPECT_EQ(io::crc32("123456789"), 0xcbf43926); }

}  // namespace
}  // namespace mlx::classic
