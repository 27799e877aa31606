#include "algorithms/maps/unit_sums.hpp"

#include <algorithm>
#include <cmath>

#include "assignment/codebook.hpp"
#include "assignment/nearest_center.hpp"
#include "data/data_statistics.hpp"

namespace mlx::classic::maps {
namespace {

/// The norm of `prototype` over the features that `sample` has.
double compute_masked_norm(const assignment::MaskedSample& sample, const double* prototype) {
  double sum_of_squares = 0;
  for (std::size_t j = 0; j < sample.mask.size(); ++j)
    sum_of_squares += sample.mask[j] * prototype[j] * prototype[j];
  return std::sqrt(sum_of_squares);
}

}  // namespace

UnitSums::CompleteRows::CompleteRows(parallel::Executor& executor,
                                     const distance::MetricRows& source, Span<double> sample_weight,
                                     const data::DenseMatrix& initial_centers, double range_factor)
    : rows(source),
      weights(sample_weight, rows.size()),
      statistics(data::compute_data_statistics(executor, rows, weights)),
      quantizer(rows, range_factor *
                          std::max(statistics.max_abs, distance::compute_max_abs(initial_centers))),
      quantized(executor, rows, quantizer),
      assigner(executor, quantized, initial_centers),
      sums(executor, rows, weights, statistics, initial_centers.rows()) {}

UnitSums::UnitSums(parallel::Executor& executor, const TrainingSet& training_set,
                   const data::DenseMatrix& initial_prototypes, double range_factor)
    : executor_(executor), training_set_(training_set) {
  const MapInput& input = training_set.input();
  const data::SampleWeights& weights = training_set.weights();
  const data::DenseMatrix centers =
      distance::MetricRows(initial_prototypes.view(), input.space()).to_dense();
  if (!input.has_missing()) {
    complete_.emplace(executor, distance::MetricRows(input.matrix(), input.space()),
                      weights.values(), centers, range_factor);
    return;
  }
  const data::IndexView complete_rows = input.complete_rows();
  for (std::size_t i = 0; i < complete_rows.size(); ++i) {
    if (weights[complete_rows[i]] == 0) continue;
    subset_indices_.push_back(complete_rows[i]);
    subset_weights_.push_back(weights.scaled(complete_rows[i]));
  }
  if (subset_indices_.empty()) return;
  complete_.emplace(executor, distance::MetricRows(input.matrix(), input.space(), subset_indices_),
                    subset_weights_, centers, range_factor);
}

data::DenseMatrix UnitSums::accumulate(const data::DenseMatrix& prototypes, const double* origin) {
  const std::size_t n_features = prototypes.cols();
  const bool has_partial_rows = !training_set_.input().partial_rows().empty();
  data::DenseMatrix sums(prototypes.rows(), n_features + (has_partial_rows ? n_features : 1));
  if (complete_) add_complete_rows(*complete_, prototypes, origin, sums);
  if (has_partial_rows) add_partial_rows(prototypes, origin, sums);
  return sums;
}

void UnitSums::add_complete_rows(CompleteRows& complete, const data::DenseMatrix& prototypes,
                                 const double* origin, data::DenseMatrix& sums) {
  complete.assigner.assign_rows(
      distance::MetricRows(prototypes.view(), complete.rows.space()).to_dense(executor_),
      [&](const parallel::Chunk& chunk, Span<assignment::Reassignment> reassignments) {
        complete.sums.apply_reassignments(chunk, reassignments);
      });
  const std::size_t n_features = prototypes.cols();
  // subset_weights_ are already scaled.
  const double weight_scale = subset_indices_.empty() ? training_set_.weights().scale() : 1;
  const parallel::ChunkSchedule schedule(sums.rows(), complete.sums.estimate_mean_ns(),
                                         /*max_grain=*/16);
  executor_.parallel_for(schedule, [&](std::size_t unit) {
    const double weight = complete.sums.compute_weight(std::int32_t(unit)) * weight_scale;
    if (weight == 0) return;
    complete.sums.compute_mean(std::int32_t(unit), sums[unit]);
    for (std::size_t j = 0; j < n_features; ++j)
      sums[unit][j] = weight * (sums[unit][j] - origin[j]);
    std::fill(sums[unit] + n_features, sums[unit] + sums.cols(), weight);
  });
}

void UnitSums::add_partial_rows(const data::DenseMatrix& prototypes, const double* origin,
                                data::DenseMatrix& sums) {
  const MapInput& input = training_set_.input();
  const MatrixView x = input.matrix();
  const std::size_t n_units = prototypes.rows(), n_features = x.cols();
  base::Buffer<std::size_t> labels(x.rows());
  const auto store_label = [&](std::size_t row, const double* distances) {
    labels[row] = assignment::find_best_unit(distances, n_units);
  };
  assignment::scan_partial_rows(executor_, input, input.space(), prototypes.view(), store_label);
  std::vector<std::vector<std::size_t>> rows_by_unit(n_units);
  for (const std::size_t row : input.partial_rows()) rows_by_unit[labels[row]].push_back(row);

  const bool is_cosine = input.space().normalizes_rows();
  // A codebook whose only prototype is `origin` reads samples relative to it.
  const assignment::Codebook reader({origin, 1, n_features}, input.space().metric());
  const data::SampleWeights& weights = training_set_.weights();
  const double unit_ns =
      2 * double(n_features) * double(input.partial_rows().size()) / double(n_units);
  executor_.parallel_for(
      parallel::ChunkSchedule(n_units, /*iteration_ns=*/1 + unit_ns, /*max_grain=*/1),
      [&](std::size_t unit) {
        assignment::MaskedSample sample;
        for (const std::size_t row : rows_by_unit[unit]) {
          reader.read_sample(x, row, sample);
          const double weight = weights.scaled(row);
          // For the cosine metric, the sample gets the norm that the prototype has in the same
          // features.
          const double scale = is_cosine ? compute_masked_norm(sample, prototypes[unit]) : 1;
          for (std::size_t j = 0; j < n_features; ++j) {
            sums[unit][j] += weight * scale * sample.values[j];
            sums[unit][n_features + j] += weight * sample.mask[j];
          }
        }
      });
}

std::vector<std::int32_t> UnitSums::compute_final_labels(MatrixView prototypes) {
  const MapInput& input = training_set_.input();
  if (!complete_ || input.has_missing())
    return assignment::find_nearest_centers(executor_, input, input.space(), prototypes);
  return complete_->assigner.compute_final_labels(
      distance::MetricRows(prototypes, input.space()).to_dense());
}

}  // namespace mlx::classic::maps
