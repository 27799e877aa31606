// LabelView, and its use by the scores.
#include "mlx/classic/labels.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "mlx/classic/agglomerative.hpp"
#include "mlx/classic/cluster_scores.hpp"
#include "mlx/classic/contingency.hpp"
#include "mlx/classic/dbscan.hpp"
#include "mlx/classic/divisive.hpp"
#include "mlx/classic/errors.hpp"
#include "mlx/classic/gas.hpp"
#include "mlx/classic/hdbscan.hpp"
#include "mlx/classic/kmeans.hpp"
#include "mlx/classic/kmedoids.hpp"
#include "mlx/classic/minibatch_kmeans.hpp"
#include "mlx/classic/mixture.hpp"
#include "mlx/classic/optics.hpp"
#include "mlx/classic/som.hpp"

namespace mlx::classic {
namespace {

/// Passes `labels` unconverted to every score, and compares with an int32 copy of them.
template <class Labels>
void expect_scores_accept_labels(const char* clusterer, const MatrixView& x, const Labels& labels) {
  SCOPED_TRACE(clusterer);
  const std::vector<std::int32_t> copy(labels.begin(), labels.end());
  EXPECT_EQ(silhouette_samples(x, labels).size(), x.rows());
  EXPECT_EQ(silhouette_score(x, labels), silhouette_score(x, copy));
  EXPECT_EQ(compute_sums_of_squares(x, labels).cohesion, compute_sums_of_squares(x, copy).cohesion);
  EXPECT_EQ(calinski_harabasz_score(x, labels), calinski_harabasz_score(x, copy));
  EXPECT_EQ(davies_bouldin_score(x, labels), davies_bouldin_score(x, copy));
  EXPECT_EQ(dunn_score(x, labels), dunn_score(x, copy));
  EXPECT_EQ(dbcv_score(x, labels), dbcv_score(x, copy));
  EXPECT_EQ(ContingencyTable(labels, copy).adjusted_rand_score(), 1);
  EXPECT_EQ(ContingencyTable(copy, labels).compute_diagonal_weight(), double(x.rows()));
}

TEST(LabelView, AcceptsLabelsOfEveryClusterer) {
  // Three distant grids of 10 x 10 samples, and one outlier.
  std::vector<double> values;
  for (int i = 0; i < 300; ++i) {
    const int grid = i / 100, row = i / 10 % 10, column = i % 10;
    values.insert(values.end(), {10 * grid + 0.1 * row, 0.1 * column});
  }
  values.insert(values.end(), {10, 8});
  const MatrixView x(values.data(), 301, 2);
  MixtureOptions mixture_options;
  mixture_options.n_components = 3;

  const auto dbscan = fit_dbscan(x, {});
  ASSERT_EQ(dbscan.labels.back(), -1);
  expect_scores_accept_labels("DBSCAN", x, dbscan.labels);
  expect_scores_accept_labels("HDBSCAN", x, fit_hdbscan(x, {}).labels);
  expect_scores_accept_labels("OPTICS", x, fit_optics(x, {}).labels);
  expect_scores_accept_labels("k-means", x, fit_kmeans(x, {}).labels);
  expect_scores_accept_labels("mini-batch k-means", x, fit_minibatch_kmeans(x, {}).labels);
  expect_scores_accept_labels("k-medoids", x, fit_kmedoids(x, {}).labels);
  expect_scores_accept_labels("agglomerative", x, fit_agglomerative(x, {}).labels);
  expect_scores_accept_labels("divisive", x, fit_divisive(x, {}).labels);
  expect_scores_accept_labels("mixture", x, fit_mixture(x, mixture_options).labels);
  expect_scores_accept_labels("SOM", x, fit_som(x, {}).labels);
  expect_scores_accept_labels("neural gas", x, fit_neural_gas(x, {}).labels);
  expect_scores_accept_labels("growing neural gas", x, fit_growing_gas(x, {}).labels);
}

TEST(LabelView, BorrowsVectorsAndSpans) {
  const std::vector<std::int32_t> labels32{2, -1, 0};
  const std::vector<std::int64_t> labels64{2, -1, 0};
  for (const LabelView actual : std::vector<LabelView>{
           labels32, labels64, Span<std::int32_t>(labels32), Span<std::int64_t>(labels64)}) {
    ASSERT_EQ(actual.size(), 3U);
    EXPECT_EQ(actual.n_clusters(), 3U);
    EXPECT_TRUE(actual.has_noise());
    for (std::size_t i = 0; i < 3; ++i) EXPECT_EQ(actual[i], labels32[i]);
  }
  EXPECT_FALSE(LabelView(Span<std::int64_t>(labels64.data(), 1)).has_noise());
  EXPECT_EQ(LabelView(Span<std::int64_t>()).n_clusters(), 0U);
}

TEST(LabelView, RejectsLabelsOutOfRange) {
  for (const std::int32_t label : {-2, INT32_MIN, INT32_MAX}) {
    const std::vector<std::int32_t> labels{0, label};
    EXPECT_THROW(LabelView{labels}, InvalidArgument) << label;
  }
  for (const std::int64_t label : std::vector<std::int64_t>{-2, INT64_MIN, 1LL << 32, INT64_MAX}) {
    const std::vector<std::int64_t> labels{0, label};
    EXPECT_THROW(LabelView{labels}, InvalidArgument) << label;
  }
}

TEST(ContingencyTable, CountsNoiseAsLastClusterButNeverMatchesIt) {
  const std::vector<std::int32_t> classes{0, 0, 0, 1, 1, 2, 2};
  const std::vector<std::int64_t> clusters{1, 1, -1, 0, 0, -1, -1};
  const ContingencyTable actual(classes, clusters);
  const ContingencyTable expected(classes, std::vector<std::int32_t>{1, 1, 2, 0, 0, 2, 2});
  EXPECT_EQ(actual.adjusted_rand_score(), expected.adjusted_rand_score());
  EXPECT_EQ(actual.compute_cluster_entropies(), expected.compute_cluster_entropies());
  EXPECT_EQ(actual.to_dense()(2, 2), 2);
  EXPECT_EQ(actual.compute_diagonal_weight(), 0);
  EXPECT_EQ(actual.find_best_matching(), (std::vector<std::int64_t>{1, 0, -1}));
}

}  // namespace
}  // namespace mlx::classic
