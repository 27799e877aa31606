#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "datasets.hpp"
#include "mlx/classic/cluster_scores.hpp"

namespace mlx::classic {
namespace {

TEST(ClusterScores, EqualScoresFromPrecomputedDistances) {
  for (const std::size_t n_clusters : {2, 12, 300}) {
    data::DenseMatrix x = make_dataset(DatasetKind::blobs, 1000, 2);
    std::vector<std::int32_t> labels(x.rows());
    for (std::size_t row = 0; row < x.rows(); ++row) {
      labels[row] = static_cast<std::int32_t>(row % n_clusters);
      x[row][0] += 30 * labels[row];
    }
    data::DenseMatrix distances(x.rows(), x.rows());
    for (std::size_t i = 0; i < x.rows(); ++i) {
      for (std::size_t j = 0; j < x.rows(); ++j)
        distances[i][j] = std::hypot(x[i][0] - x[j][0], x[i][1] - x[j][1]);
    }
    EXPECT_NEAR(silhouette_score(x.view(), labels),
                silhouette_score(distances.view(), labels, Metric::precomputed), 1e-12);
    EXPECT_NEAR(dunn_score(x.view(), labels),
                dunn_score(distances.view(), labels, Metric::precomputed), 1e-12);
    EXPECT_NEAR(dbcv_score(x.view(), labels),
                dbcv_score(distances.view(), labels, Metric::precomputed, /*dimensions=*/2), 1e-9);
  }
}

}  // namespace
}  // namespace mlx::classic
