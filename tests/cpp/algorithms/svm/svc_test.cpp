#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "algorithms/svm/linear_problem.hpp"
#include "algorithms/svm/row_cache.hpp"
#include "data/row_reader.hpp"
#include "datasets.hpp"
#include "mlx/classic/svm.hpp"
#include "simd/linalg.hpp"
#include "simd/svm.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

double compute_reference_kernel(const simd::KernelParams& params, const double* a,
                                const double* b) {
  using Type = simd::KernelParams::Type;
  double dot_product = 0, squared_distance = 0;
  for (std::size_t j = 0; j < params.n_dims; ++j) {
    dot_product += a[j] * b[j];
    squared_distance += (a[j] - b[j]) * (a[j] - b[j]);
  }
  if (params.type == Type::rbf) return std::exp(-params.gamma * squared_distance);
  const double z = params.gamma * dot_product + params.coef0;
  return params.type == Type::sigmoid ? std::tanh(z) : std::pow(z, double(params.degree));
}

template <class T>
void expect_kernel_matrix_matches_reference(double tolerance) {
  using Type = simd::KernelParams::Type;
  for (std::size_t d = 1; d < 40; ++d) {
    const data::DenseMatrix x = make_dataset(DatasetKind::uniform, d + 2, d);
    const std::size_t n = x.rows(), stride = base::round_up(n, simd::kMaxLanes);
    data::RowReader reader;
    const auto block = reader.read_block<T>(x.view(), data::IndexView::range(0, n));
    std::vector<T> panels(stride * d), values(n * stride);
    std::vector<T*> actual(n);
    for (std::size_t i = 0; i < n; ++i) actual[i] = &values[i * stride];
    simd::get_matrix_kernels<T>().pack_panels(block, panels.data());
    // The members are {type, gamma, coef0, degree, n_dims}.
    for (const simd::KernelParams& params :
         {simd::KernelParams{Type::polynomial, 0.3, 0.2, d % 6, d},
          {Type::sigmoid, 2, -0.1, 0, d},
          {Type::rbf, 5, 0, 0, d}}) {
      simd::get_svm_kernels<T>().compute_kernel_matrix(params, block.rows, n, panels.data(), n,
                                                       actual.data());
      for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t j = 0; j < n; ++j)
          ASSERT_NEAR(actual[i][j], compute_reference_kernel(params, x[i], x[j]), tolerance) << d;
      }
    }
  }
}

TEST(SvmKernel, MatchesReference) {
  expect_kernel_matrix_matches_reference<float>(1e-5);
  expect_kernel_matrix_matches_reference<double>(1e-13);
}

TEST(RowCache, RespectsMemoryLimitAndPinnedRows) {
  // The memory limit is 2.5 rows, so the cache holds two.
  svm::CacheStorage storage{2.5 * 16 * sizeof(float), {}};
  svm::RowCache<float> cache(storage, /*n_rows=*/10, /*row_size=*/16);
  EXPECT_LE(storage.buffer.size(), storage.max_bytes);
  const float *first_slot = cache.allocate_row(4), *second_slot = cache.allocate_row(7);
  EXPECT_EQ(cache.allocate_row(8), nullptr);
  cache.unpin_rows();
  EXPECT_EQ(cache.find_row(4), first_slot);
  EXPECT_EQ(cache.allocate_row(8), second_slot);
  EXPECT_EQ(cache.find_row(7), nullptr);
}

TEST(Svc, MeetsOptimalityConditionsWithShrinkingAndSmallCache) {
  const data::DenseMatrix x = make_dataset(DatasetKind::uniform, 900, 3);
  // An XOR pattern with the labels 1 and 3. The threshold varies by sample, so the classes overlap.
  std::vector<std::int32_t> y(x.rows());
  for (std::size_t i = 0; i < x.rows(); ++i)
    y[i] = x[i][0] * x[i][1] > 0.01 * double(i % 3) ? 3 : 1;
  SvcOptions options;
  options.c = 100;
  options.cache_size = 0.2;
  const SvcModel model = fit_svc(x.view(), y, options);
  const Matrix decision_values = model.decision_function(x.view());
  ASSERT_EQ(decision_values.cols(), 1U);
  std::vector<double> alpha(x.rows());
  for (std::size_t i = 0; i < model.support.size(); ++i)
    alpha[model.support[i]] = std::abs(model.dual_coef(0, i));
  for (std::size_t i = 0; i < x.rows(); ++i) {
    // y[i] - 2 maps the labels 1 and 3 to -1 and +1.
    const double margin = decision_values(i, 0) * (y[i] - 2);
    EXPECT_TRUE(alpha[i] == 0 || margin < 1 + options.tol) << i;
    EXPECT_TRUE(alpha[i] == options.c || margin > 1 - options.tol) << i;
  }
  EXPECT_EQ(model.classes, (std::vector<std::int32_t>{1, 3}));
}

TEST(LinearSvc, NewtonMatchesCoordinateDescent) {
  const data::DenseMatrix x = make_dataset(DatasetKind::uniform, 30, 100);
  LinearSvcOptions options;
  options.tol = 1e-7;
  svm::LinearProblem problem{x.view(), options, /*bias=*/1, /*signed_costs=*/{}};
  for (std::size_t i = 0; i < x.rows(); ++i)
    problem.signed_costs.push_back(i % 3 == 0 ? 0.1 : -0.2);
  TestExecution threads;
  for (const LinearSvcLoss loss : {LinearSvcLoss::hinge, LinearSvcLoss::squared_hinge}) {
    options.loss = loss;
    const svm::LinearSolution expected =
        svm::solve_dual_coordinate_descent(threads.executor, problem);
    const svm::LinearSolution actual =
        svm::solve_newton(threads.executor, problem, /*initial_n_iter=*/0);
    EXPECT_TRUE(actual.converged && expected.converged);
    for (std::size_t j = 0; j < expected.weights.size(); ++j)
      EXPECT_NEAR(actual.weights[j], expected.weights[j], 1e-6);
  }
}

}  // namespace
}  // namespace mlx::classic
