#include "algorithms/svm/kernel_function.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/checks.hpp"
#include "data/row_reader.hpp"
#include "data/subsample.hpp"
#include "parallel/reduce.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"
#include "stats/moments.hpp"
#include "stats/outliers.hpp"

namespace mlx::classic::svm {
namespace {

/// The unique samples of all classes, ordered by the rank of the class.
struct WeightedRows {
  /// `excluded` holds positions in the complete list.
  explicit WeightedRows(const std::vector<ClassSamples>& classes,
                        const stats::Outliers& excluded = {}) {
    std::vector<const ClassSamples*> classes_by_rank(classes.size());
    for (const ClassSamples& samples : classes) classes_by_rank[samples.rank] = &samples;
    double total_weight = 0;
    std::size_t position = 0;
    for (const ClassSamples* samples : classes_by_rank) {
      for (const UniqueSample& sample : samples->unique_samples) {
        if (excluded.contains(position++)) continue;
        rows.push_back(samples->get_first_row(sample));
        weights.push_back(sample.weight);
        total_weight += sample.weight;
      }
    }
    for (const double weight : weights) normalized_weights.push_back(weight / total_weight);
  }

  /// Calls accumulate(block, offset in `rows`, sums) on blocks of the rows minus `origin`, and
  /// returns the `n_sums` totals.
  template <class Accumulate>
  parallel::SumAccumulator reduce_blocks(parallel::Executor& executor, MatrixView x,
                                         Span<double> origin, std::size_t n_sums,
                                         const Accumulate& accumulate) const {
    constexpr std::size_t kBlockRows = 16;
    return parallel::parallel_reduce(
        executor,
        parallel::make_reduction_schedule(rows.size(), /*row_ns=*/5 + double(x.cols()),
                                          /*min_grain=*/256),
        parallel::SumAccumulator(n_sums),
        [&](const parallel::Chunk& chunk, parallel::SumAccumulator& sums) {
          data::RowReader reader;
          for (std::size_t first = chunk.begin; first < chunk.end; first += kBlockRows) {
            executor.check_cancellation(chunk);
            const data::IndexView block(&rows[first], std::min(kBlockRows, chunk.end - first));
            accumulate(reader.read_block(x, block, origin), first, sums.data());
          }
        });
  }

  std::vector<std::size_t> rows;
  std::vector<double> weights, normalized_weights;
};

std::vector<double> compute_mean_row(parallel::Executor& executor, MatrixView x,
                                     const WeightedRows& samples) {
  // Sum the differences from the first row, so that a common offset cancels exactly.
  std::vector<double> mean(x.cols());
  data::copy_row(x, samples.rows[0], mean.data());
  const parallel::SumAccumulator mean_offset =
      samples.reduce_blocks(executor, x, mean, x.cols(),
                            [&](const simd::RowSlice& block, std::size_t first, double* sums) {
                              simd::get_matrix_kernels<double>().add_weighted_rows(
                                  block, &samples.normalized_weights[first], sums);
                            });
  for (std::size_t j = 0; j < x.cols(); ++j) mean[j] += mean_offset[j];
  return mean;
}

/// The squared norm of each row minus `origin`.
std::vector<double> compute_squared_norms(parallel::Executor& executor, MatrixView x,
                                          const WeightedRows& samples, Span<double> origin) {
  std::vector<double> squared_norms(samples.rows.size());
  samples.reduce_blocks(executor, x, origin, /*n_sums=*/0,
                        [&](const simd::RowSlice& block, std::size_t first, double* /*sums*/) {
                          for (std::size_t i = 0; i < block.n_rows; ++i)
                            simd::get_linalg_kernels().gemv(
                                {block.rows + i, /*n_rows=*/1, /*first_col=*/0, block.n_cols},
                                block.rows[i], &squared_norms[first + i]);
                        });
  return squared_norms;
}

/// 1 / (n_features * X.var()). The denominator is the mean squared distance of the rows from the
/// mean row, plus the sum of the squared deviations of that row's elements from their own mean.
double compute_scale_gamma(parallel::Executor& executor, MatrixView x,
                           const WeightedRows& samples) {
  const std::vector<double> mean = compute_mean_row(executor, x, samples);
  const std::vector<double> squared_norms = compute_squared_norms(executor, x, samples, mean);
  stats::Moments feature_means;
  feature_means.origin = mean[0];
  for (const double value : mean) feature_means.add_value(value);
  const double total_variance = std::inner_product(squared_norms.begin(), squared_norms.end(),
                                                   samples.normalized_weights.begin(), 0.0) +
                                double(mean.size()) * feature_means.compute_variance();
  return total_variance > 0 ? 1 / total_variance : 1;
}

/// The error of a row's kernel values, in units of the rounding error. `scaled_norm` is gamma times
/// its squared norm, and `max_scaled_norm` is the maximum of that over all rows.
double compute_error_factor(const simd::KernelParams& params, double scaled_norm,
                            double max_scaled_norm) {
  const double max_argument = std::sqrt(scaled_norm * max_scaled_norm) + std::abs(params.coef0);
  const auto degree = double(params.degree);
  switch (params.type) {
    case simd::KernelParams::Type::polynomial: return (1 + degree) * std::pow(max_argument, degree);
    case simd::KernelParams::Type::sigmoid: return 1 + max_argument;
    // RBF values are negligible except for nearby rows, which have a similar norm.
    default: return 1 + std::sqrt(scaled_norm);
  }
}

}  // namespace

simd::KernelParams make_kernel_params(const SvcModel& model) {
  using Type = simd::KernelParams::Type;
  base::check_argument(model.kernel <= Kernel::precomputed,
                       "kernel must be a Kernel enumerator, got ", int(model.kernel));
  base::check_at_least("degree", model.degree, 0);
  base::check_finite_at_least("gamma", model.gamma, 0);
  base::check_argument(std::isfinite(model.coef0), "coef0 must be finite, got ", model.coef0);
  const std::size_t n_features = model.n_features;
  switch (model.kernel) {
    case Kernel::poly:
      return {Type::polynomial, model.gamma, model.coef0, std::uint64_t(model.degree), n_features};
    case Kernel::rbf: return {Type::rbf, model.gamma, /*coef0=*/0, /*degree=*/0, n_features};
    case Kernel::sigmoid:
      return {Type::sigmoid, model.gamma, model.coef0, /*degree=*/0, n_features};
    default:
      return {Type::polynomial, /*gamma=*/1, /*coef0=*/0, /*degree=*/1,
              n_features};  // linear and precomputed
  }
}

TrainingKernel::TrainingKernel(parallel::Executor& executor, MatrixView training_data,
                               const std::vector<ClassSamples>& classes,
                               std::optional<double> gamma, SvcModel& model)
    : x(training_data), type(model.kernel) {
  model.gamma = gamma.value_or(1);
  params = make_kernel_params(model);
  if (type == Kernel::precomputed) return;
  const WeightedRows samples(classes);
  if (!gamma) {
    const WeightedRows inliers(
        classes, stats::find_outliers(executor, data::RowSource(x, samples.rows),
                                      data::SampleWeights(samples.weights, samples.rows.size())));
    model.gamma = compute_scale_gamma(executor, x, inliers);
    params = make_kernel_params(model);
  }

  if (type == Kernel::linear || type == Kernel::rbf) {
    std::vector<std::size_t> subsample = data::sample_evenly_spaced(samples.rows.size());
    for (std::size_t& index : subsample) index = samples.rows[index];
    const Matrix sampled_rows = data::copy_rows(executor, x, subsample);
    origin = data::estimate_column_medians(sampled_rows);
  }
  const std::vector<double> squared_norms = compute_squared_norms(executor, x, samples, origin);
  // Centering cannot make the differences of float32 values more accurate.
  if (type == Kernel::rbf && x.dtype() == DType::float32) origin.clear();
  const double max_squared_norm = *std::max_element(squared_norms.begin(), squared_norms.end());
  const double max_scaled_norm = params.gamma * max_squared_norm;
  const double max_error_factor = compute_error_factor(params, max_scaled_norm, max_scaled_norm);
  // 1e290 leaves a margin below the largest double for the sums of kernel values.
  base::check_argument(
      max_error_factor < 1e290 || params.type != simd::KernelParams::Type::polynomial,
      "the kernel values are too large for float64 with gamma=", params.gamma,
      ", coef0=", params.coef0, " and degree=", params.degree, "; lower those, or rescale X");
  constexpr double kMaxFloat32Magnitude = 1e25;
  allows_float32 =
      type != Kernel::linear && std::max({max_squared_norm, max_error_factor, 1 / max_error_factor,
                                          model.gamma, 1 / model.gamma}) < kMaxFloat32Magnitude;
  error_factors_.resize(x.rows());
  for (std::size_t i = 0; i < squared_norms.size(); ++i)
    error_factors_[samples.rows[i]] =
        compute_error_factor(params, params.gamma * squared_norms[i], max_scaled_norm);
}

double TrainingKernel::estimate_error(std::size_t row, DType dtype) const {
  // 2^-53 and 2^-24 are the unit roundoffs of float64 and float32.
  if (type == Kernel::precomputed) return 0x1p-53 * std::abs(x(row, row));
  // The rounding error of a sum over the features grows with the square root of their number.
  const double summation_factor = 1 + std::sqrt(double(x.cols())) / 8;
  if (dtype == DType::float32) return 0x1p-24 * summation_factor * error_factors_[row];
  return 0x1p-53 * summation_factor *
         (params.type == simd::KernelParams::Type::polynomial ? error_factors_[row] : 1);
}

}  // namespace mlx::classic::svm
