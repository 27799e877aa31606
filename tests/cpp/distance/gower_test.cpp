#include <gtest/gtest.h>

#include <cmath>

#include "mlx/classic/errors.hpp"
#include "mlx/classic/pairwise.hpp"

namespace mlx::classic {
namespace {

TEST(Gower, MissingValueContributesExpectedDifferenceUnlessSkipped) {
  const double values[] = {0, 5, 1, std::nan(""), 4, 9};
  const MatrixView x(values, 3, 2);
  const Matrix distances = pairwise_distances(x, Metric::gower);
  // Feature 0 contributes |0 - 1| / 4. Feature 1 is missing, and contributes the mean difference of
  // two random observed values, which is half of its range.
  EXPECT_EQ(distances(0, 1), (0.25 + 0.5) / 2);
  EXPECT_EQ(distances(1, 1), 0);

  MixedColumns columns;
  columns.missing_policy = GowerMissingPolicy::skip;
  EXPECT_EQ(pairwise_distances(x, Distance(columns))(0, 1), 0.25);
}

TEST(Gower, RejectsInconsistentExpectations) {
  const double values[] = {0, 5, 1, 7};
  const MatrixView x(values, 2, 2);
  MixedColumns columns;
  // Invalid without comparison_probabilities, and then with a probability above 1.
  columns.expected_differences = {0.5, 0.5};
  EXPECT_THROW(pairwise_distances(x, Distance(columns)), InvalidArgument);
  columns.comparison_probabilities = {1, 2};
  EXPECT_THROW(pairwise_distances(x, Distance(columns)), InvalidArgument);
}

TEST(Gower, RejectsUnknownEnumerators) {
  const double values[] = {0, 5, 1, 7};
  const MatrixView x(values, 2, 2);
  MixedColumns invalid_kind, invalid_missing_policy, invalid_outlier_policy;
  invalid_kind.kinds = {GowerKind::interval, static_cast<GowerKind>('x')};
  invalid_missing_policy.missing_policy = static_cast<GowerMissingPolicy>(2);
  invalid_outlier_policy.outlier_policy = static_cast<GowerOutlierPolicy>(2);
  for (const auto& columns : {invalid_kind, invalid_missing_policy, invalid_outlier_policy}) {
    EXPECT_THROW(columns.validate(), InvalidArgument);
    EXPECT_THROW(pairwise_distances(x, Distance(columns)), InvalidArgument);
  }
}

}  // namespace
}  // namespace mlx::classic
