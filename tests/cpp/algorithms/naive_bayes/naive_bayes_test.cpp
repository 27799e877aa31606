#include "mlx/classic/naive_bayes.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <vector>

#include "base/random.hpp"
#include "data/dense_matrix.hpp"
#include "mlx/classic/errors.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic {
namespace {

std::vector<std::int32_t> make_naive_bayes_labels(std::size_t n_samples, std::size_t n_classes) {
  std::vector<std::int32_t> y(n_samples);
  for (std::size_t row = 0; row < n_samples; ++row)
    y[row] = static_cast<std::int32_t>(row % n_classes);
  return y;
}

TEST(NaiveBayes, LowestValuesEqualBruteForceAtEveryTailLength) {
  for (std::size_t d = 1; d < 20; ++d) {
    data::DenseMatrix x(100, d);
    base::Random random(d);
    for (std::size_t row = 0; row < x.rows(); ++row) {
      // One value in 9 is missing. Feature j takes 3 + 2 * j integer values, from -2 up.
      for (std::size_t j = 0; j < d; ++j)
        x[row][j] =
            random.uniform_index(9) == 0 ? NAN : double(random.uniform_index(3 + 2 * j)) - 2;
    }
    NaiveBayesOptions options;
    options.densities.assign(d, FeatureDensity::gaussian);
    // Makes some features Bernoulli, so that the Gaussian features are not contiguous.
    for (std::size_t j = 3; j < d; j += 11) options.densities[j] = FeatureDensity::bernoulli;
    const NaiveBayesModel model =
        fit_naive_bayes(x.view(), make_naive_bayes_labels(x.rows(), 2), options);
    const std::size_t n_gaussian = model.gaussian.epsilon.size();
    for (std::size_t j = 0, feature = 0; j < d; ++j) {
      if (options.densities[j] != FeatureDensity::gaussian) continue;
      std::set<double> distinct_values;
      for (std::size_t row = 0; row < x.rows(); ++row) {
        if (!std::isnan(x[row][j])) distinct_values.insert(x[row][j]);
      }
      std::vector<double> expected(distinct_values.begin(), distinct_values.end());
      expected.resize(simd::kLowestValueCount, HUGE_VAL);
      // lowest_values has shape (kLowestValueCount, n_gaussian), and is padded with infinity.
      for (std::size_t rank = 0; rank < expected.size(); ++rank)
        ASSERT_EQ(model.gaussian.lowest_values[rank * n_gaussian + feature], expected[rank]);
      ++feature;
    }
  }
}

TEST(NaiveBayes, LogLikelihoodIsSumOverFeaturesAtEveryTailLength) {
  constexpr std::size_t kSampleCount = 45, kClassCount = 5;
  const std::vector<std::int32_t> y = make_naive_bayes_labels(kSampleCount, kClassCount);
  const double log_prior = -std::log(kClassCount);
  for (const FeatureDensity density :
       {FeatureDensity::gaussian, FeatureDensity::bernoulli, FeatureDensity::categorical}) {
    NaiveBayesOptions options;
    options.densities = {density};
    const auto compute_log_joint = [&](MatrixView x) {
      return fit_naive_bayes(x, y, options).predict_proba(x, PosteriorOutput::log_joint);
    };
    for (std::size_t d = 1; d < 20; ++d) {
      data::DenseMatrix x(kSampleCount, d);
      base::Random random(d);
      for (std::size_t index = 0; index < kSampleCount * d; ++index)
        x[0][index] = random.uniform_index(9) == 0 ? NAN : double(random.uniform_index(3));
      data::DenseMatrix expected(kSampleCount, kClassCount);
      for (std::size_t j = 0; j < d; ++j) {
        // Fits column j alone, through a view with a row stride of d.
        const Matrix log_joint =
            compute_log_joint({x[0] + j, DType::float64, kSampleCount, 1, std::ptrdiff_t(d)});
        for (std::size_t row = 0; row < kSampleCount; ++row) {
          for (std::size_t c = 0; c < kClassCount; ++c)
            expected[row][c] += log_joint(row, c) - log_prior;
        }
      }
      const Matrix actual = compute_log_joint(x.view());
      for (std::size_t row = 0; row < kSampleCount; ++row) {
        for (std::size_t c = 0; c < kClassCount; ++c) {
          ASSERT_NEAR(actual(row, c) - log_prior, expected[row][c],
                      1e-9 * (1 + std::abs(expected[row][c])));
        }
      }
    }
  }
}

TEST(NaiveBayes, PartialFitStartsFromDefaultConstructedModel) {
  const std::vector<double> values{0, 1, 2, 7};
  const MatrixView x(values.data(), values.size(), 1);
  const std::vector<std::int32_t> y = make_naive_bayes_labels(x.rows(), 2);
  const NaiveBayesModel actual = partial_fit(NaiveBayesModel(), x, y, {});
  EXPECT_EQ(actual.gaussian.means, (std::vector<double>{1, 4}));
  EXPECT_EQ(actual.gaussian.variances, (std::vector<double>{1, 9}));
}

TEST(NaiveBayes, RejectsUnknownDensity) {
  const std::vector<double> values{0, 1};
  const MatrixView x(values.data(), values.size(), 1);
  NaiveBayesModel model = fit_naive_bayes(x, make_naive_bayes_labels(x.rows(), 2), {});
  model.densities[0] = static_cast<FeatureDensity>('x');
  EXPECT_THROW(model.validate(), InvalidArgument);
}

}  // namespace
}  // namespace mlx::classic
