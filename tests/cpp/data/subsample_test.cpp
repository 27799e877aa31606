#include "data/subsample.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

TEST(EstimateColumnMedians, IsExactUpToDefaultSampleSize) {
  for (std::size_t row_count = 1; row_count <= data::kDefaultSampleSize; ++row_count) {
    const data::DenseMatrix x = make_dataset(DatasetKind::heavy_tails, row_count, 130);
    const std::vector<double> actual = data::estimate_column_medians(x.view());
    for (std::size_t j = 0; j < x.cols(); ++j) {
      std::vector<double> column(row_count);
      for (std::size_t i = 0; i < row_count; ++i) column[i] = x[i][j];
      std::sort(column.begin(), column.end());
      EXPECT_EQ(actual[j], column[row_count / 2]);
    }
  }
}

}  // namespace
}  // namespace mlx::classic
