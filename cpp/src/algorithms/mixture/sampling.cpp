// Random samples from a mixture: x = mean + z * U^-1, for standard normal z and the precision
// Cholesky factor U of a random component.
#include <algorithm>
#include <utility>

#include "algorithms/mixture/covariance_layout.hpp"
#include "base/checks.hpp"
#include "base/random.hpp"
#include "base/system_limits.hpp"
#include "data/sample_weights.hpp"
#include "linalg/triangular.hpp"
#include "mlx/classic/mixture.hpp"
#include "parallel/executor.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic {
namespace {

/// Draws the number of samples of each component from a multinomial distribution.
std::vector<std::size_t> draw_component_counts(parallel::Executor& executor,
                                               const std::vector<double>& component_weights,
                                               std::int64_t n_samples, base::Random& random) {
  constexpr std::int64_t kBatchSize = 1 << 16;
  const data::SampleWeights weights(component_weights, component_weights.size());
  const data::WeightedSampler sampler(weights);
  std::vector<std::size_t> counts(weights.size());
  for (std::int64_t remaining = n_samples; remaining > 0; remaining -= kBatchSize) {
    for (const std::size_t c : sampler.sample(std::min(remaining, kBatchSize), random)) ++counts[c];
    executor.check_cancellation();
  }
  return counts;
}

}  // namespace

MixtureSamples MixtureModel::sample(std::int64_t n_samples, std::uint64_t seed,
                                    const Execution& execution) const {
  validate();
  base::check_at_least("n_samples", n_samples, 1);
  const std::size_t d = n_features, factor_size = mixture::get_covariance_size(covariance_type, d);
  // Allows 8 bytes per element of x, and 12 per label while `components` is reallocated.
  base::check_memory_limit(double(n_samples) * (8 * double(d) + 12), "the output of sample",
                           "lower n_samples");
  parallel::Executor executor(execution);
  base::Random random(seed);
  const std::vector<std::size_t> counts =
      draw_component_counts(executor, weights, n_samples, random);

  MatrixBuilder x(is_float32 ? DType::float32 : DType::float64, n_samples, d);
  std::vector<std::int32_t> components;
  const bool has_matrices = mixture::has_covariance_matrices(covariance_type);
  std::vector<double> inverse_factor(factor_size);
  std::vector<const double*> inverse_factor_rows;
  for (std::size_t j = 0; has_matrices && j < d; ++j)
    inverse_factor_rows.push_back(&inverse_factor[j * d]);
  for (std::size_t c = 0; c < n_components(); ++c) {
    const double* factor = mixture::get_precision_cholesky(*this, c);
    if (has_matrices) {
      linalg::invert_upper_triangular(factor, d, inverse_factor.data(),
                                      [&] { executor.check_cancellation(); });
    }
    const std::size_t first_row = components.size();
    components.resize(first_row + counts[c], static_cast<std::int32_t>(c));
    const parallel::ChunkSchedule schedule(
        counts[c], /*iteration_ns=*/30 * double(d) + 0.1 * double(factor_size));
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      std::vector<double> z(d), values(d);
      for (std::size_t row = first_row + chunk.begin; row < first_row + chunk.end; ++row) {
        base::Random row_random = random.make_substream(row);
        for (double& value : z) value = row_random.normal();
        std::copy_n(&means[c * d], d, values.begin());
        if (has_matrices) {
          simd::get_matrix_kernels<double>().add_weighted_rows(
              {inverse_factor_rows.data(), d, /*first_col=*/0, d}, z.data(), values.data());
        } else {
          // factor_size is d for a diagonal covariance, and 1 for a spherical one.
          for (std::size_t j = 0; j < d; ++j) values[j] += z[j] / factor[j % factor_size];
        }
        x.set_values(row, /*first_column=*/0, values.data(), d);
      }
    });
  }
  return {std::move(x), std::move(components)};
}

}  // namespace mlx::classic
