#include "mlx/classic/forest.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "base/random.hpp"
#include "datasets.hpp"
#include "mlx/classic/archive.hpp"
#include "mlx/classic/errors.hpp"

namespace mlx::classic {
namespace {

/// Three classes. Feature 2 has missing values, and feature 3 has 14 categories.
struct TreeTestData {
  explicit TreeTestData(std::size_t n_samples)
      : x(make_dataset(DatasetKind::blobs, n_samples, 4)), y(n_samples), sample_weight(n_samples) {
    base::Random random(0);
    for (std::size_t row = 0; row < n_samples; ++row) {
      y[row] = std::int32_t(x[row][0] > x[row][1] ? 2 : random.uniform_index(2));
      sample_weight[row] = 0.1 + random.uniform();
      x[row][2] = row % 9 == 0 ? NAN : x[row][2];
      x[row][3] = double(random.uniform_index(14));
    }
  }

  data::DenseMatrix x;
  std::vector<std::int32_t> y;
  std::vector<double> sample_weight;
};

TEST(TreeEnsemble, FitsTrainingDataIdenticallyAtAnyThreadCount) {
  const TreeTestData dataset(4000);
  const MatrixView x = dataset.x.view();
  for (const Criterion criterion : {Criterion::gini, Criterion::entropy}) {
    ForestOptions options;
    options.criterion = criterion;
    options.splitter = criterion == Criterion::gini ? SplitStrategy::random : SplitStrategy::best;
    options.categorical_features = {3};
    options.n_estimators = 3;
    options.oob_score = options.oob_importance = true;
    const auto fit_and_serialize = [&](int n_threads) {
      const Execution execution{n_threads, {}, {}};
      const TreeModel tree = fit_tree(x, dataset.y, options, dataset.sample_weight, execution);
      EXPECT_EQ(tree.predict(x), dataset.y);
      const ForestModel forest = fit_forest(x, dataset.y, options, /*sample_weight=*/{}, execution);
      return to_archive(tree).to_bytes() + to_archive(forest).to_bytes();
    };
    EXPECT_TRUE(fit_and_serialize(1) == fit_and_serialize(3));
  }
}

TEST(ResumeForest, EqualsSingleFit) {
  const TreeTestData dataset(200);
  const MatrixView x = dataset.x.view();
  ForestOptions options;
  options.n_estimators = 2;
  const ForestModel initial = fit_forest(x, dataset.y, options);
  options.n_estimators = 5;
  const ForestModel actual = resume_forest(initial, x, dataset.y, options);
  const ForestModel expected = fit_forest(x, dataset.y, options);
  EXPECT_TRUE(to_archive(actual).to_bytes() == to_archive(expected).to_bytes());

  options.criterion = Criterion::entropy;
  EXPECT_THROW(resume_forest(initial, x, dataset.y, options), InvalidArgument);
}

TEST(ResumeForest, StartsFromScratchWithDefaultConstructedModel) {
  const TreeTestData dataset(50);
  ForestOptions options;
  options.n_estimators = 2;
  const ForestModel actual = resume_forest({}, dataset.x.view(), dataset.y, options);
  const ForestModel expected = fit_forest(dataset.x.view(), dataset.y, options);
  EXPECT_TRUE(to_archive(actual).to_bytes() == to_archive(expected).to_bytes());
}

TEST(TreeEnsemble, ValidateRejectsUnknownNodeOrder) {
  const TreeTestData dataset(20);
  TreeModel model = fit_tree(dataset.x.view(), dataset.y, {});
  model.node_order = static_cast<NodeOrder>(2);  // NOLINT(clang-analyzer-optin.core.Enum*)
  EXPECT_THROW(model.validate(), InvalidArgument);
}

}  // namespace
}  // namespace mlx::classic
