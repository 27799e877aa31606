#include "mlx/classic/archive.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "datasets.hpp"
#include "io/crc32.hpp"
#include "mlx/classic/classic.hpp"

namespace mlx::classic {
namespace {

/// Corrupts each byte of the saved `model` in turn. The checksum must detect that, and truncation
/// at that byte. With the checksum recomputed, loading and use_model(loaded model) must either
/// succeed or throw InvalidArgument.
template <class Model, class UseModel>
void expect_corruption_is_safe(const Model& model, const UseModel& use_model) {
  const std::string original_bytes = to_archive(model).to_bytes();
  const std::size_t body_size = original_bytes.size() - sizeof(std::uint32_t);
  std::size_t rejected_count = 0;
  for (std::size_t offset = 0; offset < body_size; ++offset) {
    std::string bytes = original_bytes;
    // Flips the lowest bit or the two highest bits, for a small or a large change in value.
    bytes[offset] = static_cast<char>(bytes[offset] ^ (offset % 2 == 0 ? 0x01 : 0xc0));
    EXPECT_THROW(Archive::from_bytes(bytes), InvalidArchive);
    EXPECT_THROW(Archive::from_bytes(original_bytes.substr(0, offset)), InvalidArchive);
    const std::uint32_t checksum = io::crc32(std::string_view(bytes).substr(0, body_size));
    std::memcpy(&bytes[body_size], &checksum, sizeof checksum);
    try {
      use_model(from_archive<Model>(Archive::from_bytes(bytes)));
    } catch (const InvalidArgument&) {
      ++rejected_count;
    }
  }
  EXPECT_GT(rejected_count, 100U);
}

TEST(CorruptedArchive, IsSafeForKMeans) {
  const data::DenseMatrix x = make_dataset(DatasetKind::blobs, 40, 2);
  MiniBatchKMeansOptions options;
  options.n_clusters = 3;
  expect_corruption_is_safe(fit_minibatch_kmeans(x.view(), options), [&](const auto& model) {
    model.predict(x.view());
    partial_fit(model, x.view(), options);
  });
}

TEST(CorruptedArchive, IsSafeForNeighborAndDensityModels) {
  const Matrix x(make_dataset(DatasetKind::blobs, 12, 2).view());
  const std::vector<std::int32_t> y{0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2};
  const auto predict = [&](const auto& model) { model.predict(x); };
  expect_corruption_is_safe(fit_dbscan(x, {/*distance=*/{}, /*eps=*/1, /*min_samples=*/2}),
                            predict);
  expect_corruption_is_safe(fit_optics(x, {}), predict);
  expect_corruption_is_safe(fit_kneighbors_regressor(x, x, {}), predict);
  expect_corruption_is_safe(fit_kneighbors_classifier(x, y, {}), [&](const auto& model) {
    model.predict(x);
    model.predict_proba(std::nullopt);
  });
  expect_corruption_is_safe(fit_hdbscan(x, {}), [&](const auto& model) {
    model.predict(x);
    model.dbscan_clustering(/*cut_distance=*/1);
  });
}

TEST(CorruptedArchive, IsSafeForSparseTrainingData) {
  const std::vector<float> values{1, 2, 3, 4, 5};
  const std::vector<std::int32_t> indices{0, 3, 1, 2, 3}, indptr{0, 2, 2, 3, 5};
  const Matrix x = sparse_table<float, std::int32_t>(values, indices, indptr, /*cols=*/4);
  NeighborsOptions options;
  options.n_neighbors = 2;
  expect_corruption_is_safe(fit_neighbors(x, options),
                            [&](const auto& model) { model.kneighbors(x, 2); });
}

void call_dendrogram_methods(const Dendrogram& dendrogram) {
  dendrogram.to_linkage();
  dendrogram.to_newick();
  dendrogram.coefficient();
  dendrogram.cut(dendrogram.n_clusters_at(1));
  dendrogram.cut(dendrogram.suggest_k());
}

TEST(CorruptedArchive, IsSafeForHierarchies) {
  const Matrix x(make_dataset(DatasetKind::blobs, 8, 4).view());
  const auto call_methods = [&](const auto& model) {
    model.predict(x);
    call_dendrogram_methods(model.dendrogram);
  };
  expect_corruption_is_safe(fit_agglomerative(x, {}), call_methods);
  DivisiveOptions divisive_options;
  divisive_options.compute_full_tree = false;
  expect_corruption_is_safe(fit_divisive(x, divisive_options), call_methods);
  expect_corruption_is_safe(fit_feature_agglomeration(x, {}), [&](const auto& model) {
    model.inverse_transform(model.transform(x));
    call_dendrogram_methods(model.dendrogram);
  });
}

TEST(CorruptedArchive, IsSafeForGowerKMedoids) {
  const std::vector<double> values{0.5, 2, 1, 3, 2, 0, NAN, 7, 1, 4, 7, 0};
  const MatrixView x(values.data(), 4, 3);
  KMedoidsOptions options;
  options.n_clusters = 2;
  options.distance =
      Distance(MixedColumns{{GowerKind::interval, GowerKind::nominal, GowerKind::asymmetric},
                            /*weights=*/{1, 2, 1},
                            /*ranges=*/{}});
  expect_corruption_is_safe(fit_kmedoids(x, options), [&](const auto& model) {
    model.predict(x);
    model.transform(x);
  });
}

TEST(CorruptedArchive, IsSafeForMixturesAndNaiveBayes) {
  const std::vector<double> values{0.5, 2, 1, 1, 3, 0, 0, 2, 1, 7, 1, 0, 4, 1, 0, 1};
  const MatrixView x(values.data(), 4, 4);
  const std::vector<std::int32_t> y{0, 1, 0, 1};
  const auto predict = [&](const auto& model) {
    model.predict(x);
    model.predict_proba(x, PosteriorOutput::log_probability);
  };
  for (const CovarianceType covariance_type : {CovarianceType::tied, CovarianceType::spherical}) {
    MixtureOptions options;
    options.n_components = 2;
    options.covariance_type = covariance_type;
    options.max_iter = 2;
    expect_corruption_is_safe(fit_mixture(x, options), [&](const auto& model) {
      predict(model);
      model.sample(3, /*seed=*/0);
      resume_mixture(model, x, options);
    });
  }
  expect_corruption_is_safe(fit_mixture_classifier(x, y, {}), predict);
  NaiveBayesOptions options;
  options.densities = {FeatureDensity::gaussian, FeatureDensity::multinomial,
                       FeatureDensity::bernoulli, FeatureDensity::categorical};
  expect_corruption_is_safe(fit_naive_bayes(x, y, options), [&](const auto& model) {
    predict(model);
    partial_fit(model, x, y, options);
  });
}

TEST(CorruptedArchive, IsSafeForTreeAndForest) {
  const std::vector<double> values{0, 2, 1, 1, NAN, 0, 3, 2, 4, 7, 5, 1};
  const MatrixView x(values.data(), 6, 2);
  const std::vector<std::int32_t> y{0, 1, 2, 1, 0, 2};
  ForestOptions options;
  options.categorical_features = {1};
  options.n_estimators = 2;
  const auto call_methods = [&](const TreeEnsemble& trees) {
    trees.predict(x);
    trees.predict_proba(x);
    trees.apply(x);
    trees.decision_path(x);
    trees.feature_importances();
  };
  expect_corruption_is_safe(fit_forest(x, y, options), [&](const auto& model) {
    call_methods(model);
    call_methods(model.get_tree(1));
  });
  options.max_leaf_nodes = 5;
  expect_corruption_is_safe(fit_tree(x, y, options), [&](const auto& model) {
    call_methods(model);
    model.cost_complexity_pruning_path();
  });
}

TEST(CorruptedArchive, IsSafeForSvms) {
  const data::DenseMatrix x = make_dataset(DatasetKind::blobs, 5, 5);
  const std::vector<std::int32_t> y{0, 1, 2, 1, 0};
  for (const Kernel kernel : {Kernel::linear, Kernel::poly, Kernel::precomputed}) {
    SvcOptions options;
    options.kernel = kernel;
    options.max_iter = 100;
    expect_corruption_is_safe(fit_svc(x.view(), y, options), [&](const auto& model) {
      model.predict(x.view());
      model.decision_function(x.view(), DecisionFunctionShape::ovo);
    });
  }
  expect_corruption_is_safe(fit_linear_svc(x.view(), y),
                            [&](const auto& model) { model.predict(x.view()); });
}

TEST(CorruptedArchive, IsSafeForVectorQuantizers) {
  const std::vector<double> values{0, 2, 1, 1, NAN, 0, 3, 2, NAN, NAN, 5, 1};
  const MatrixView x(values.data(), 6, 2);
  const auto call_methods = [&](const Prototypes& model) {
    model.count_transitions(model.predict(x));
    model.transform(x);
    model.impute(x);
    model.quantization_error(x);
    model.find_connected_components();
  };
  SomOptions som_options;
  som_options.lattice = {/*rows=*/2, /*cols=*/2, LatticeType::hexagonal, /*wrapped=*/true};
  expect_corruption_is_safe(fit_som(x, som_options), [&](const auto& model) {
    call_methods(model);
    model.compute_u_matrix();
    model.topographic_error(x);
    partial_fit(model, x, som_options);
  });
  NeuralGasOptions gas_options;
  gas_options.n_units = 3;
  expect_corruption_is_safe(fit_neural_gas(x, gas_options), call_methods);
  GrowingGasOptions growing_options;
  growing_options.max_units = 4;
  growing_options.insert_every = growing_options.max_age = 2;
  expect_corruption_is_safe(fit_growing_gas(x, growing_options), [&](const auto& model) {
    call_methods(model);
    partial_fit(model, x, growing_options);
  });
}

TEST(CorruptedArchive, IsSafeForNeuralNetworks) {
  const std::vector<double> values{1, -1, 1, 1, -1, -1, -1, 1};
  const MatrixView x(values.data(), 4, 2), targets(values.data(), 4, 1);
  const std::vector<std::int32_t> y{0, 1, 1, 0};
  MlpOptions options;
  options.hidden_layer_sizes = {2};
  options.max_iter = 1;
  expect_corruption_is_safe(fit_mlp_classifier(x, y, options), [&](const auto& model) {
    model.predict(x);
    model.hidden_activations(x, /*layer=*/0);
    partial_fit(model, x, y, options);
  });
  expect_corruption_is_safe(fit_mlp_regressor(x, x, options),
                            [&](const auto& model) { model.predict(x); });
  expect_corruption_is_safe(fit_rbf_classifier(x, y), [&](const auto& model) { model.predict(x); });
  expect_corruption_is_safe(fit_adaline(x, targets),
                            [&](const auto& model) { partial_fit(model, x, targets, {}); });
  expect_corruption_is_safe(fit_perceptron(x, y),
                            [&](const auto& model) { resume_perceptron(model, x, y, {}); });
  expect_corruption_is_safe(fit_hopfield(x), [&](const auto& model) { model.recall(x); });
}

TEST(Archive, CanceledWritePreservesPreviousFile) {
  const auto directory =
      std::filesystem::path(testing::TempDir()) / ("archive-" + std::string(instruction_set()));
  std::filesystem::create_directories(directory);
  Archive("previous").write(directory / "model");

  // A stride of 0 repeats one row to 16 GB, which no disk can write before the first cancellation
  // check.
  const std::vector<double> row(1 << 15);
  Archive archive("next");
  archive.put("rows", Matrix::wrap({row.data(), DType::float64, 1 << 16, row.size(), 0},
                                   /*owner=*/nullptr));
  const Execution execution{/*n_jobs=*/1, [] { throw std::domain_error("canceled"); }, {}};
  EXPECT_THROW(archive.write(directory / "model", execution), std::domain_error);

  EXPECT_EQ(Archive::read(directory / "model").kind(), "previous");
  // Counts the directory and "model". A remaining temporary file would make it 3.
  EXPECT_EQ(std::filesystem::remove_all(directory), 2U);
}

TEST(Archive, RejectsEnumeratorThatWouldWrapAround) {
  const Matrix x(make_dataset(DatasetKind::blobs, 12, 2).view());
  const NeighborsModel model = fit_neighbors(x, {});
  // The field "skip_missing" holds a GowerMissingPolicy, whose 8-bit enumerators are 0 and 1.
  Archive archive = to_archive(model);
  for (const std::int64_t valid_value : {0, 1}) {
    archive.put("skip_missing", valid_value);
    EXPECT_NO_THROW(from_archive<NeighborsModel>(archive)) << valid_value;
  }
  const std::int64_t invalid_values[] = {256, 257, -255, std::int64_t{1} << 32};
  for (const std::int64_t invalid_value : invalid_values) {
    archive.put("skip_missing", invalid_value);
    try {
      from_archive<NeighborsModel>(archive);
      ADD_FAILURE() << "expected InvalidArchive for " << invalid_value;
    } catch (const InvalidArchive& error) {
      EXPECT_EQ(error.what(), "the saved model's field 'skip_missing' must be an enumerator, got " +
                                  std::to_string(invalid_value));
    }
  }
}

TEST(Archive, RejectsOtherModelKind) {
  const KMeansModel model = fit_kmeans(make_dataset(DatasetKind::blobs, 40, 2).view(), {});
  EXPECT_THROW(from_archive<MiniBatchKMeansModel>(to_archive(model)), InvalidArchive);
}

}  // namespace
}  // namespace mlx::classic
