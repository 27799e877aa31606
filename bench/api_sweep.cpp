// Times the C++ API for api_sweep.py, and prints each case's name and minimum time in seconds.
//
// The standard input holds the line "n_samples n_features bits_per_value", then the bytes of X in
// row-major order, then the bytes of y as int32.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <mlx/classic/agglomerative.hpp>
#include <mlx/classic/cluster_scores.hpp>
#include <mlx/classic/forest.hpp>
#include <mlx/classic/hdbscan.hpp>
#include <mlx/classic/kmeans.hpp>
#include <mlx/classic/linear_units.hpp>
#include <mlx/classic/minibatch_kmeans.hpp>
#include <mlx/classic/mixture.hpp>
#include <mlx/classic/mlp.hpp>
#include <mlx/classic/naive_bayes.hpp>
#include <mlx/classic/neighbors.hpp>
#include <mlx/classic/optics.hpp>
#include <mlx/classic/pairwise.hpp>
#include <mlx/classic/svm.hpp>
#include <string>
#include <vector>

namespace {

using namespace mlx::classic;
using Labels = Span<std::int32_t>;

/// The size limit of the untimed fit before `predict`. Equals MAX_TRAIN_SAMPLES in
/// api_sweep_cases.py.
constexpr std::size_t kMaxTrainSamples = 2000;

/// Repeats `call` for 0.5 s, or for 0.03 s once it has run four times, and prints its minimum time.
template <class Call>
void time_case(const std::string& name, const Call& call) {
  double min_seconds = std::numeric_limits<double>::infinity(), total_seconds = 0;
  for (int n_calls = 0; total_seconds < (n_calls < 4 ? 0.5 : 0.03); ++n_calls) {
    const auto start = std::chrono::steady_clock::now();
    call();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    min_seconds = std::min(min_seconds, elapsed.count());
    total_seconds += elapsed.count();
  }
  std::cout << name << ' ' << min_seconds << '\n';
}

void time_estimators(MatrixView all_x, Labels all_y) {
  const std::size_t n_train = std::min(all_x.rows(), kMaxTrainSamples);
  const MatrixView train_x(all_x.data(), all_x.dtype(), n_train, all_x.cols(), all_x.stride());
  const Labels train_y(all_y.data(), n_train);
  const auto time_estimator = [&](const std::string& name, const auto& fit) {
    time_case(name + ".fit", [&] { fit(all_x, all_y); });
    const auto model = fit(train_x, train_y);
    time_case(name + ".predict", [&] { model.predict(all_x); });
  };
  MixtureOptions mixture_options;
  mixture_options.n_components = 6;
  MlpOptions mlp_options;
  PerceptronOptions perceptron_options;
  mixture_options.max_iter = mlp_options.max_iter = perceptron_options.max_iter = 10;
  mixture_options.tol = mlp_options.tol = 0;
  perceptron_options.tol.reset();

  time_estimator("KMeans", [](MatrixView x, Labels) { return fit_kmeans(x, {}); });
  time_estimator("MiniBatchKMeans",
                 [](MatrixView x, Labels) { return fit_minibatch_kmeans(x, {}); });
  time_estimator("GaussianMixture/full",
                 [&](MatrixView x, Labels) { return fit_mixture(x, mixture_options); });
  time_estimator("GaussianNB", [](MatrixView x, Labels y) { return fit_naive_bayes(x, y, {}); });
  time_estimator("KNeighborsClassifier", [](MatrixView x, Labels y) {
    return fit_kneighbors_classifier(Matrix::wrap(x, nullptr), y, {});
  });
  time_estimator("DecisionTree/gini", [](MatrixView x, Labels y) { return fit_tree(x, y, {}); });
  time_estimator("RandomForest", [](MatrixView x, Labels y) { return fit_forest(x, y, {}); });
  time_estimator("SVC/rbf", [](MatrixView x, Labels y) { return fit_svc(x, y); });
  time_estimator("LinearSVC", [](MatrixView x, Labels y) { return fit_linear_svc(x, y); });
  time_estimator("Perceptron",
                 [&](MatrixView x, Labels y) { return fit_perceptron(x, y, perceptron_options); });
  time_estimator("MLPClassifier/adam",
                 [&](MatrixView x, Labels y) { return fit_mlp_classifier(x, y, mlp_options); });
}

/// The cases that have no `predict` step.
void time_functions(MatrixView x, Labels y) {
  time_case("OPTICS.fit", [&] { fit_optics(x, {}); });
  time_case("HDBSCAN/euclidean", [&] { fit_hdbscan(x, {}); });
  time_case("FeatureAgglomeration.fit", [&] { fit_feature_agglomeration(x, {}); });
  time_case("calinski_harabasz_score", [&] { calinski_harabasz_score(x, y); });
  time_case("davies_bouldin_score", [&] { davies_bouldin_score(x, y); });
  for (const std::string name : {"single", "average", "ward"})
    time_case("linkage/" + name + "-rows", [&] { linkage(x, parse_linkage(name)); });
  for (const std::string name : {"euclidean", "manhattan", "chebyshev", "cosine", "canberra"}) {
    const Metric metric = parse_metric(name);
    time_case("pairwise_distances/" + name, [&] { pairwise_distances(x, metric); });
    time_case("silhouette_score/" + name, [&] { silhouette_score(x, y, metric); });
    time_case("kneighbors/" + name,
              [&] { fit_neighbors(Matrix::wrap(x, nullptr), {metric}).kneighbors(x); });
  }
}

}  // namespace

int main() try {
  std::size_t n_samples = 0, n_features = 0, bits_per_value = 0;
  (std::cin >> n_samples >> n_features >> bits_per_value).ignore();
  MatrixBuilder x(bits_per_value == 32 ? DType::float32 : DType::float64, n_samples, n_features);
  std::vector<std::int32_t> y(n_samples);
  std::cin.read(x.mutable_data<char>(),
                std::streamsize(n_samples * n_features * bits_per_value / 8));
  std::cin.read(reinterpret_cast<char*>(y.data()), std::streamsize(n_samples * sizeof y[0]));
  time_estimators(x, y);
  time_functions(x, y);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
