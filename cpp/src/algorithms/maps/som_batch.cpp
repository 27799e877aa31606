#include "algorithms/maps/som_batch.hpp"

#include <utility>
#include <vector>

#include "algorithms/maps/som_schedule.hpp"
#include "algorithms/maps/unit_sums.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic::maps {
namespace {

/// Batch epochs converge slowly, so all but the first and the last are over-relaxed by this factor.
constexpr double kOverRelaxation = 1.75;

/// Moves each prototype by `relaxation` times the difference to the mean in its row of `sums`.
void move_toward_means(parallel::Executor& executor, const data::DenseMatrix& sums,
                       const double* origin, double relaxation, Metric metric,
                       data::DenseMatrix& prototypes) {
  const bool is_cosine = metric == Metric::cosine;
  const std::size_t n_features = prototypes.cols();
  // `sums` ends with one weight column per feature, or with a single one for all features.
  const std::size_t weight_stride = sums.cols() > n_features + 1 ? 1 : 0;
  const parallel::ChunkSchedule schedule(prototypes.rows(), /*iteration_ns=*/3 * double(n_features),
                                         /*max_grain=*/16);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<double> mean(n_features);
    for (std::size_t unit = chunk.begin; unit < chunk.end; ++unit) {
      double* prototype = prototypes[unit];
      for (std::size_t j = 0; j < n_features; ++j) {
        const double weight = sums[unit][n_features + weight_stride * j];
        mean[j] = weight > 0 ? origin[j] + sums[unit][j] / weight : prototype[j];
      }
      if (is_cosine &&
          !simd::get_row_kernels().normalize_row(mean.data(), n_features, /*center=*/false))
        continue;
      for (std::size_t j = 0; j < n_features; ++j)
        prototype[j] = mean[j] + (relaxation - 1) * (mean[j] - prototype[j]);
      if (is_cosine) simd::get_row_kernels().normalize_row(prototype, n_features, /*center=*/false);
    }
  });
}

}  // namespace

void update_som_prototypes(parallel::Executor& executor, const SomOptions& options,
                           std::size_t epoch, std::size_t n_epochs, const data::DenseMatrix& sums,
                           const double* origin, data::DenseMatrix& prototypes) {
  const bool is_last = epoch + 1 == n_epochs;
  const NeighborhoodKernel kernel =
      SomSchedule(options).make_kernel(is_last ? 1 : double(epoch) / double(n_epochs - 1));
  // With a compact neighborhood, an over-relaxed unit might get no later update to correct it.
  const bool over_relaxes = epoch > 0 && !is_last && options.neighborhood == Neighborhood::gaussian;
  move_toward_means(executor, kernel.convolve(executor, sums), origin,
                    over_relaxes ? kOverRelaxation : 1, options.metric, prototypes);
}

void train_som_batch(parallel::Executor& executor, const TrainingSet& training_set,
                     const SomOptions& options, data::DenseMatrix prototypes, SomModel& model) {
  const std::size_t n_epochs =
      training_set.resolve_n_epochs(options.n_epochs, /*min_steps=*/0, kDefaultSomEpochs);
  const std::vector<double> origin = training_set.estimate_origin();
  // Over-relaxation by r keeps the prototypes within r / (2 - r) times the range of the data.
  UnitSums unit_sums(executor, training_set, prototypes, kOverRelaxation / (2 - kOverRelaxation));
  for (std::size_t epoch = 0; epoch < n_epochs; ++epoch) {
    const data::DenseMatrix sums = unit_sums.accumulate(prototypes, origin.data());
    update_som_prototypes(executor, options, epoch, n_epochs, sums, origin.data(), prototypes);
    model.n_steps += std::int64_t(training_set.epoch_size());
    executor.report_progress("epochs", epoch + 1, n_epochs);
  }
  training_set.store_prototypes(std::move(prototypes), training_set.input().matrix().dtype(),
                                model);
  training_set.store_labels(unit_sums.compute_final_labels(model.prototypes), model);
}

}  // namespace mlx::classic::maps
