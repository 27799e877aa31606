#include "mlx/classic/mlp.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "algorithms/neural/layers.hpp"
#include "datasets.hpp"

namespace mlx::classic {
namespace {

template <class T>
void expect_forward_dense_matches_reference(double tolerance) {
  for (std::size_t n_outputs = 1; n_outputs < 140; ++n_outputs) {
    const std::size_t n_samples = 1 + n_outputs % 15, n_inputs = 1 + n_outputs % 4;
    const std::size_t stride = neural::get_padded_stride(n_outputs);
    const Matrix x(make_dataset(DatasetKind::uniform, n_samples, n_inputs).view(), kDTypeOf<T>);
    // The last row holds the intercepts.
    const Matrix weights(
        make_dataset(DatasetKind::uniform, n_inputs + 1, n_outputs, /*seed=*/1).view(),
        kDTypeOf<T>);
    // A copy without padding, so that the sanitizer detects a read past its end.
    const std::vector<T> parameters(weights.row<T>(0), weights.row<T>(n_inputs + 1));
    std::vector<T> actual(n_samples * stride);
    neural::forward_dense<T>({n_inputs, n_outputs, /*offset=*/0, /*stride=*/n_outputs},
                             parameters.data(), {x.row<T>(0), n_samples, x.stride()},
                             actual.data());
    for (std::size_t i = 0; i < n_samples; ++i) {
      for (std::size_t j = 0; j < n_outputs; ++j) {
        double expected = weights(n_inputs, j);
        for (std::size_t k = 0; k < n_inputs; ++k) expected += x(i, k) * weights(k, j);
        ASSERT_NEAR(actual[i * stride + j], expected, tolerance) << n_outputs;
      }
    }
  }
}

TEST(DenseLayer, ForwardPassMatchesReference) {
  expect_forward_dense_matches_reference<float>(1e-6);
  expect_forward_dense_matches_reference<double>(1e-15);
}

TEST(Mlp, EverySolverReducesLossInBothDTypes) {
  const data::DenseMatrix x = make_dataset(DatasetKind::uniform, 600, 3);
  std::vector<std::int32_t> y(x.rows());
  for (std::size_t i = 0; i < x.rows(); ++i) y[i] = int(x[i][0] > 0) + int(x[i][1] > 0);
  MlpOptions options;
  options.hidden_layer_sizes = {17, 5};
  options.activation = Activation::tanh;
  options.learning_rate_init = 0.05;
  options.batch_size = 50;
  options.max_iter = 80;
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const MlpSolver solver : {MlpSolver::adam, MlpSolver::sgd, MlpSolver::lbfgs}) {
      options.solver = solver;
      EXPECT_LT(fit_mlp_classifier(Matrix(x.view(), dtype), y, options).loss, 0.35);
    }
  }
  const volatile float min_normal = 0x1p-126F;
  EXPECT_GT(min_normal / 2, 0) << "training left flush-to-zero mode enabled";
}

}  // namespace
}  // namespace mlx::classic
