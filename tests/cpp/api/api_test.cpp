// End-to-end tests of public functions, which also run under the sanitizers. The Python tests
// compare their results with those of other libraries.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "datasets.hpp"
#include "mlx/classic/errors.hpp"
#include "mlx/classic/kmeans.hpp"
#include "mlx/classic/pairwise.hpp"

namespace mlx::classic {
namespace {

TEST(KMeansApi, PredictAndScoreMatchFitOnEveryDataset) {
  for (const Metric metric :
       {Metric::euclidean, Metric::cosine, Metric::correlation, Metric::manhattan}) {
    for (const DatasetKind kind : kDatasetKinds) {
      for (const std::size_t n_features : {2, 33}) {
        const Matrix x(make_dataset(kind, 300, n_features).view(),
                       n_features == 2 ? DType::float64 : DType::float32);
        KMeansOptions options;
        options.metric = metric;
        options.n_clusters = 20;
        const KMeansModel model = fit_kmeans(x, options);
        EXPECT_TRUE(model.converged);
        EXPECT_EQ(model.predict(x), model.labels);
        EXPECT_EQ(model.score(x), -model.inertia);
      }
    }
  }
}

TEST(KMeansApi, RejectsEmptyInputWrongWeightCountAndUnfittedModel) {
  const data::DenseMatrix x = make_dataset(DatasetKind::uniform, 10, 2);
  const std::vector<double> three_weights(3, 1);
  EXPECT_THROW(fit_kmeans({}, {}), InvalidArgument);
  EXPECT_THROW(fit_kmeans(x.view(), {}, three_weights), InvalidArgument);
  EXPECT_THROW(KMeansModel().predict(x.view()), InvalidArgument);
}

TEST(PairwiseDistancesApi, OneMatrixOverloadMatchesTwoMatrixOverload) {
  for (const Metric metric :
       {Metric::euclidean, Metric::cosine, Metric::minkowski, Metric::hamming}) {
    const data::DenseMatrix x = make_dataset(DatasetKind::blobs, 151, 29);
    const Matrix actual = pairwise_distances(x.view(), {metric, /*exponent=*/3});
    const Matrix expected = pairwise_distances(x.view(), x.view(), {metric, /*exponent=*/3});
    EXPECT_TRUE(
        std::equal(actual.row<double>(0), actual.row<double>(x.rows()), expected.row<double>(0)));
  }
}

}  // namespace
}  // namespace mlx::classic
