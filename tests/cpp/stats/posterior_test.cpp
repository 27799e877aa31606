#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "base/random.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

TEST(Softmax, MatchesStandardExpAndLog) {
  base::Random random(0);
  for (int trial = 0; trial < 200; ++trial) {
    // Class 1 has the score 0, so the score of class 0 is its log-odds.
    std::vector<double> scores(2 * simd::kRowTileSize);
    // Most scores are near 0. The lowest is -700, whose exponential is still a normal double.
    for (std::size_t row = 0; row < simd::kRowTileSize; ++row)
      scores[row] = -700 * std::pow(random.uniform(), 4);
    std::vector<double> probabilities = scores, log_sums(simd::kRowTileSize);
    simd::get_probability_kernels().apply_softmax({probabilities.data(), /*n_classes=*/2},
                                                  /*weights=*/nullptr, log_sums.data());
    for (std::size_t row = 0; row < simd::kRowTileSize; ++row) {
      const double odds = std::exp(scores[row]);
      EXPECT_NEAR(probabilities[row] * (1 + odds) / odds, 1, 2e-15);
      EXPECT_NEAR(log_sums[row], std::log1p(odds), 5e-16);
    }
  }
}

}  // namespace
}  // namespace mlx::classic
