// Usage: cluster [model_path]
//
// Loads a k-means model and prints the nearest center of two query points. If the file does not
// exist, it first fits a model and saves it there. Python's mlx.classic.save and mlx.classic.load
// use the same file format.
#include <exception>
#include <filesystem>
#include <iostream>
#include <mlx/classic/classic.hpp>
#include <vector>

namespace mc = mlx::classic;

int main(int argc, char** argv) try {
  const std::filesystem::path model_path = argc > 1 ? argv[1] : "model.mlxc";
  if (!std::filesystem::exists(model_path)) {
    const std::vector<double> samples{0, 0, 0, 2, 1, 1, 10, 10, 10, 12, 11, 11};
    const mc::MatrixView x(samples.data(), /*rows=*/6, /*cols=*/2);
    mc::KMeansOptions options;
    options.n_clusters = 2;
    mc::save(mc::fit_kmeans(x, options), model_path);
  }

  const auto model = mc::load<mc::KMeansModel>(model_path);
  const std::vector<double> queries{1, 2, 9, 9};
  for (const auto label : model.predict({queries.data(), /*rows=*/2, /*cols=*/2})) {
    std::cout << "nearest center: " << model.centers(label, 0) << ", " << model.centers(label, 1)
              << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
