#include "mlx/classic/mixture.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

// The range of n_features covers every tail length of the kernels.
TEST(Mixture, SingleComponentHasSampleMoments) {
  for (std::size_t d = 1; d < 40; ++d) {
    const data::DenseMatrix x = make_dataset(DatasetKind::blobs, 70 + d, d);
    const auto n_samples = double(x.rows());
    std::vector<double> mean(d);
    for (std::size_t row = 0; row < x.rows(); ++row) {
      for (std::size_t j = 0; j < d; ++j) mean[j] += x[row][j] / n_samples;
    }
    for (const CovarianceType type :
         {CovarianceType::full, CovarianceType::tied, CovarianceType::diag}) {
      MixtureOptions options;
      options.covariance_type = type;
      options.reg_covar = 1e-9;
      const MixtureModel model = fit_mixture(x.view(), options);
      // `index` runs over a row-major d x d matrix, whose diagonal elements are d + 1 apart.
      const std::size_t stride = type == CovarianceType::diag ? d + 1 : 1;
      double log_determinant = 0;
      for (std::size_t index = 0; index < d * d; index += stride) {
        const std::size_t i = index / d, j = index % d;
        double expected = 0;
        for (std::size_t row = 0; row < x.rows(); ++row)
          expected += (x[row][i] - mean[i]) * (x[row][j] - mean[j]) / n_samples;
        ASSERT_NEAR(model.covariances[index / stride], expected, 1e-8 * (1 + std::abs(expected)))
            << d;
        if (i == j) log_determinant += std::log(model.precisions_cholesky[index / stride]);
      }
      // At the optimum, the mean squared Mahalanobis distance is the number of features.
      const double expected_score = log_determinant - double(d) * (1 + std::log(2 * M_PI)) / 2;
      EXPECT_NEAR(model.score(x.view()), expected_score, 1e-4) << d;
    }
  }
}

TEST(Mixture, DefaultFloorIgnoresDistanceBetweenClusters) {
  const std::vector<double> values{0, 0.001, 0.002, 0.003, 1e6, 1e6, 1e6, 1e6 + 0.004};
  MixtureOptions options;
  options.n_components = 2;
  options.means_init = {0, 1e6};
  const MatrixView x(values.data(), values.size(), 1);
  const MixtureModel model = fit_mixture(x, options);
  // The biased variances of the first four values and of the last four.
  EXPECT_NEAR(model.covariances[0], 1.25e-6, 1e-12);
  EXPECT_NEAR(model.covariances[1], 3e-6, 1e-12);
  options.reg_covar = 0.5;
  EXPECT_NEAR(fit_mixture(x, options).covariances[0], 0.5 + 1.25e-6, 1e-12);
}

}  // namespace
}  // namespace mlx::classic
