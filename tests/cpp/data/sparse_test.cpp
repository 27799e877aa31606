#include "mlx/classic/sparse.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "datasets.hpp"
#include "mlx/classic/archive.hpp"
#include "mlx/classic/errors.hpp"
#include "mlx/classic/kmeans.hpp"
#include "mlx/classic/neighbors.hpp"
#include "mlx/classic/svm.hpp"

namespace mlx::classic {
namespace {

/// A binary classification dataset with 20% nonzero values, as a dense matrix and as CSR arrays.
struct DenseAndCsrDataset {
  DenseAndCsrDataset(std::size_t n_samples, std::size_t n_features)
      : dense(make_dataset(DatasetKind::uniform, n_samples, n_features)) {
    for (std::size_t i = 0; i < n_samples; ++i) {
      for (std::size_t j = 0; j < n_features; ++j) {
        // The values are uniform in [-0.5, 0.5), so 80% are below 0.3.
        if (dense[i][j] < 0.3) {
          dense[i][j] = 0;
        } else {
          values.push_back(dense[i][j]);
          indices.push_back(std::int32_t(j));
        }
      }
      indptr.push_back(std::int32_t(values.size()));
      y.push_back(dense[i][0] > dense[i][1] ? 1 : 0);
    }
  }

  Matrix make_sparse() const {
    return sparse_table<double, std::int32_t>(values, indices, indptr, dense.cols());
  }

  data::DenseMatrix dense;
  std::vector<double> values;
  std::vector<std::int32_t> indices, indptr{0}, y;
};

TEST(SparseInput, MatchesDenseResults) {
  const DenseAndCsrDataset dataset(300, 21);
  const Matrix dense(dataset.dense.view()), sparse = dataset.make_sparse();
  EXPECT_EQ(fit_kneighbors_classifier(sparse, dataset.y, {}).predict(sparse),
            fit_kneighbors_classifier(dense, dataset.y, {}).predict(dense));
  EXPECT_EQ(fit_linear_svc(sparse, dataset.y).predict(sparse),
            fit_linear_svc(dense, dataset.y).predict(dense));
  const KMeansModel model = fit_kmeans(sparse, {});
  EXPECT_EQ(model.labels, model.predict(dense));
}

TEST(SparseInput, ChecksSavedColumnCountBeforeBuildingIndex) {
  const DenseAndCsrDataset dataset(30, 21);
  const NeighborsModel original = fit_neighbors(dataset.make_sparse(), {});
  Archive archive = to_archive(original);
  // The saved field "rows.width" is the column count of the sparse training matrix.
  archive.put("rows.width", std::int64_t{2'000'000'000});
  const auto model = from_archive<NeighborsModel>(archive);
  EXPECT_THROW(model.kneighbors(dataset.dense.view()), InvalidArgument);
}

TEST(SparseInput, IsRejectedByDenseOnlyAlgorithm) {
  const DenseAndCsrDataset dataset(30, 21);
  EXPECT_THROW(fit_svc(dataset.make_sparse(), dataset.y, {}), InvalidArgument);
}

TEST(SparseInput, RejectsColumnIndexOutOfRange) {
  DenseAndCsrDataset dataset(30, 21);
  dataset.indices[3] = 21;
  EXPECT_THROW(dataset.make_sparse(), InvalidArgument);
}

TEST(SparseInput, RejectsInvalidIndptr) {
  const std::vector<double> values{1, 2};
  const std::vector<std::int32_t> indices{0, 1};
  using Indptr = std::vector<std::int32_t>;
  for (const Indptr& indptr : {Indptr{}, Indptr{1, 2}, Indptr{0, 2, 1}, Indptr{0, 3}})
    EXPECT_THROW((sparse_table<double, std::int32_t>(values, indices, indptr, /*cols=*/2)),
                 InvalidArgument);
}

}  // namespace
}  // namespace mlx::classic
