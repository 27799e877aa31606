// Covers every family's parallel and blocked code paths, also for the sanitizers. Each test checks
// that a model and its predictions have the same bits on one thread and on three.
#include <gtest/gtest.h>

#include "datasets.hpp"
#include "mlx/classic/classic.hpp"

namespace mlx::classic {
namespace {

struct InputShape {
  std::size_t row_count, column_count;
  DType dtype;
};

class LargeInput : public testing::TestWithParam<InputShape> {
 protected:
  LargeInput()
      : x_(make_dataset(DatasetKind::blobs, GetParam().row_count, GetParam().column_count).view(),
           GetParam().dtype) {
    // Three classes, which alternate along feature 0 in intervals of width 0.25.
    for (std::size_t row = 0; row < x_.rows(); ++row)
      y_.push_back(std::int32_t(4 * (x_(row, 0) + 1)) % 3);
  }

  static constexpr std::size_t kSubsetSize = 700;

  /// A smaller input, for the algorithms that take quadratic time.
  MatrixView view_subset() const {
    return {x_.data(), x_.dtype(), kSubsetSize, x_.cols(), x_.stride()};
  }

  /// Calls fit(arguments..., execution) at both thread counts.
  template <class Fit, class... Arguments>
  void expect_same_bits(const Fit& fit, const Arguments&... arguments) const {
    const Execution serial{/*n_jobs=*/1, {}, {}}, parallel{/*n_jobs=*/3, {}, {}};
    const auto expected = fit(arguments..., serial), actual = fit(arguments..., parallel);
    EXPECT_TRUE(to_archive(actual).to_bytes() == to_archive(expected).to_bytes()) << actual.kind;
    EXPECT_TRUE(actual.predict(x_, parallel) == expected.predict(x_, serial)) << actual.kind;
  }

  const Matrix x_;
  std::vector<std::int32_t> y_;
  const Span<double> no_weights_;
};

INSTANTIATE_TEST_SUITE_P(Shapes, LargeInput,
                         testing::Values(InputShape{6001, 3, DType::float64},
                                         InputShape{1201, 70, DType::float32}));

TEST_P(LargeInput, KMeansMatchesSerialResult) {
  KMeansOptions options;
  options.n_clusters = 40;
  options.max_iter = 5;
  expect_same_bits(fit_kmeans, x_, options, no_weights_);
  MiniBatchKMeansOptions minibatch_options;
  minibatch_options.max_iter = 2;
  expect_same_bits(fit_minibatch_kmeans, x_, minibatch_options, no_weights_);
}

TEST_P(LargeInput, DensityClusteringMatchesSerialResult) {
  const double eps = x_.cols() == 3 ? 0.1 : 3;
  expect_same_bits(fit_dbscan, x_, DbscanOptions{/*distance=*/{}, eps, /*min_samples=*/5},
                   no_weights_);
  expect_same_bits(fit_hdbscan, x_, HdbscanOptions());
  expect_same_bits(fit_optics, view_subset(), OpticsOptions());
}

TEST_P(LargeInput, HierarchiesAndMedoidsMatchSerialResult) {
  AgglomerativeOptions options;
  expect_same_bits(fit_agglomerative, x_, options, no_weights_);
  options.linkage = Linkage::average;
  expect_same_bits(fit_agglomerative, view_subset(), options, no_weights_);
  expect_same_bits(fit_divisive, view_subset(), DivisiveOptions());
  expect_same_bits(fit_kmedoids, view_subset(), KMedoidsOptions(), no_weights_);
}

TEST_P(LargeInput, VectorQuantizersMatchSerialResult) {
  SomOptions som_options;
  som_options.n_epochs = 2;
  expect_same_bits(fit_som, x_, som_options, no_weights_);
  NeuralGasOptions gas_options;
  gas_options.n_epochs = 1;
  expect_same_bits(fit_neural_gas, x_, gas_options, no_weights_);
  GrowingGasOptions growing_options;
  growing_options.n_epochs = 1;
  expect_same_bits(fit_growing_gas, x_, growing_options, no_weights_);
}

TEST_P(LargeInput, MixtureAndNaiveBayesMatchSerialResult) {
  MixtureOptions options;
  options.n_components = 4;
  options.max_iter = 2;
  expect_same_bits(fit_mixture, x_, options, no_weights_);
  NaiveBayesOptions bayes_options;
  bayes_options.densities.assign(x_.cols(), FeatureDensity::gaussian);
  expect_same_bits(fit_naive_bayes, x_, y_, bayes_options, no_weights_);
}

TEST_P(LargeInput, TreeAndForestMatchSerialResult) {
  expect_same_bits(fit_tree, x_, y_, TreeOptions(), no_weights_);
  ForestOptions options;
  options.n_estimators = 4;
  expect_same_bits([&](const Execution& execution) {
    return fit_forest(x_, y_, options, /*sample_weight=*/{}, execution);
  });
}

TEST_P(LargeInput, SvmsMatchSerialResult) {
  SvcOptions options;
  options.max_iter = 1000;
  expect_same_bits(fit_svc, view_subset(), Span<std::int32_t>(y_.data(), kSubsetSize), options,
                   no_weights_);
  expect_same_bits(fit_linear_svc, x_, y_, LinearSvcOptions(), no_weights_);
}

TEST_P(LargeInput, NeuralNetworksMatchSerialResult) {
  MlpOptions options;
  options.max_iter = 1;
  expect_same_bits([&](const Execution& execution) {
    return fit_mlp_classifier(x_, y_, options, /*sample_weight=*/{}, execution);
  });
  PerceptronOptions perceptron_options;
  perceptron_options.max_iter = 2;
  expect_same_bits([&](const Execution& execution) {
    return fit_perceptron(x_, y_, perceptron_options, /*sample_weight=*/{}, execution);
  });
  expect_same_bits(fit_rbf_classifier, x_, y_, RbfOptions(), no_weights_);
}

TEST_P(LargeInput, NeighborsAndSilhouetteMatchSerialResult) {
  const Execution serial{/*n_jobs=*/1, {}, {}}, parallel{/*n_jobs=*/3, {}, {}};
  const auto model = fit_kneighbors_classifier(x_, y_, {}, parallel);
  EXPECT_TRUE(model.predict(x_, /*vote=*/{}, parallel) == model.predict(x_, /*vote=*/{}, serial));
  const Span<std::int32_t> labels(y_.data(), view_subset().rows());
  EXPECT_EQ(silhouette_score(view_subset(), labels, /*distance=*/{}, parallel),
            silhouette_score(view_subset(), labels, /*distance=*/{}, serial));
}

}  // namespace
}  // namespace mlx::classic
