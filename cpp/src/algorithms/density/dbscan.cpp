#include "mlx/classic/dbscan.hpp"

#include <algorithm>

#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "distance/metric_space.hpp"
#include "distance/precomputed_graph.hpp"
#include "graph/radius_connectivity.hpp"
#include "index/training_data.hpp"
#include "parallel/compact.hpp"

namespace mlx::classic {

DbscanModel fit_dbscan(const MatrixView& x, const DbscanOptions& options,
                       Span<double> sample_weight, const Execution& execution) {
  base::check_argument(options.eps > 0, "eps must be greater than 0, got ", options.eps);
  base::check_at_least("min_samples", options.min_samples, 1);
  const data::SampleWeights weights(sample_weight, x.rows());
  parallel::Executor executor(execution);
  const double radius = distance::extend_radius_for_rounding(options.eps, x.dtype());
  DbscanModel model{options.eps, {}, std::vector<std::int64_t>(x.rows(), data::kNoise), radius};
  const Matrix samples = distance::symmetrize_graph(executor, x, options.distance);

  // Find the core samples. The scope frees the index of all samples before the next is built.
  base::Buffer<std::size_t> border_candidates;
  {
    const TrainingData training = index::index_training_data(
        executor, samples, options.distance, sample_weight, data::InfinityPolicy::no_edge);
    const std::vector<graph::DensityClass> density_classes = graph::classify_core_points(
        executor, *training.index, radius, weights, double(options.min_samples));
    const auto is_core = [&](std::size_t row) {
      return density_classes[row] == graph::DensityClass::core && weights[row] > 0;
    };
    model.core_samples = index::copy_training_subset(
        executor, training, parallel::find_indices_if(executor, x.rows(), is_core));
    border_candidates = parallel::find_indices_if(executor, x.rows(), [&](std::size_t row) {
      return density_classes[row] != graph::DensityClass::isolated && !is_core(row);
    });
  }

  const std::vector<std::int64_t>& core_rows = model.core_samples.retained_indices;
  if (!core_rows.empty()) {
    // The clusters are the connected components of the core samples.
    const auto core_index = index::get_or_build_index(executor, model.core_samples);
    const std::vector<std::int64_t> core_labels =
        graph::find_connected_components(executor, *core_index, radius);
    executor.parallel_for(
        parallel::ChunkSchedule(core_labels.size(), /*iteration_ns=*/1, /*max_grain=*/1 << 13),
        [&](std::size_t i) { model.labels[core_rows[i]] = core_labels[i]; });

    // A border sample takes the label of its nearest core sample.
    const std::vector<std::int64_t> nearest_cores = graph::find_nearest_within_radius(
        executor, *core_index, {samples, core_index->space(), border_candidates}, radius);
    executor.parallel_for(parallel::ChunkSchedule(border_candidates.size(), /*iteration_ns=*/5),
                          [&](std::size_t i) {
                            if (nearest_cores[i] >= 0)
                              model.labels[border_candidates[i]] = core_labels[nearest_cores[i]];
                          });
  }
  index::release_precomputed_matrix(model.core_samples);
  return model;
}

std::vector<std::int64_t> DbscanModel::predict(const MatrixView& x,
                                               const Execution& execution) const {
  parallel::Executor executor(execution);
  if (core_samples.retained_indices.empty()) {
    // Every sample is noise. There is no index to validate `x`, so do that here.
    data::check_shape(x, core_samples.rows.cols());
    const distance::MetricSpace space(executor, core_samples.distance, x);
    space.check_domain(executor, x, "X", data::InfinityPolicy::no_edge);
    if (!space.needs_only_domain_check()) data::check_finite(executor, x);
    return std::vector<std::int64_t>(x.rows(), data::kNoise);
  }
  const auto core_index = index::get_index_for_queries(executor, core_samples, x);
  std::vector<std::int64_t> predictions = graph::find_nearest_within_radius(
      executor, *core_index, {x, core_index->space()}, search_radius);
  std::transform(predictions.begin(), predictions.end(), predictions.begin(),
                 [&](std::int64_t nearest_core) {
                   return nearest_core < 0 ? data::kNoise
                                           : labels.at(core_samples.retained_indices[nearest_core]);
                 });
  return predictions;
}

std::vector<PointType> DbscanModel::point_types() const {
  std::vector<PointType> types(labels.size());
  std::transform(labels.begin(), labels.end(), types.begin(), [](std::int64_t label) {
    return label == data::kNoise ? PointType::noise : PointType::border;
  });
  for (const std::int64_t row : core_samples.retained_indices) types.at(row) = PointType::core;
  return types;
}

void DbscanModel::validate() const {
  base::check_argument(eps > 0, "eps must be greater than 0, got ", eps);
  base::check_at_least("search_radius", search_radius, eps);
  core_samples.validate();
  index::check_one_per_sample(core_samples, "labels_", labels);
}

}  // namespace mlx::classic
