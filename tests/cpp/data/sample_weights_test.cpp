#include "data/sample_weights.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "base/random.hpp"

namespace mlx::classic {
namespace {

TEST(SampleWithoutReplacement, FirstDrawIsProportionalToWeight) {
  const std::vector<double> sample_weight{1, 0, 3, 4};
  const data::SampleWeights weights(sample_weight, sample_weight.size());
  base::Random random(0);
  std::vector<double> draws_in_thousands(sample_weight.size());
  // The weights sum to 8, so in 8000 draws a row is expected 1000 times per unit of weight.
  for (int i = 0; i < 8000; ++i) {
    const auto rows = data::sample_without_replacement(weights, /*count=*/2, random);
    ASSERT_NE(rows[0], rows[1]);
    ASSERT_NE(rows[1], 1U);
    draws_in_thousands[rows[0]] += 0.001;
  }
  for (std::size_t row = 0; row < sample_weight.size(); ++row)
    EXPECT_NEAR(draws_in_thousands[row], sample_weight[row], 0.15);
}

}  // namespace
}  // namespace mlx::classic
