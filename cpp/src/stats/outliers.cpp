#include "stats/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/random.hpp"
#include "data/resample.hpp"
#include "data/row_reader.hpp"
#include "data/sparse_row.hpp"
#include "data/subsample.hpp"
#include "mlx/classic/outliers.hpp"
#include "simd/distance.hpp"
#include "simd/types.hpp"
#include "stats/outlier_rule.hpp"

namespace mlx::classic::stats {
namespace {

/// Estimates each feature's median from a weighted subsample. The result is NaN for a feature whose
/// sampled values are all missing.
std::vector<double> estimate_weighted_medians(const data::RowSource& rows,
                                              const data::SampleWeights& weights,
                                              std::size_t sample_count) {
  data::DenseMatrix sample = rows.to_dense(data::resample_rows(
      weights, std::min(data::kDefaultSampleSize, sample_count), base::Random(/*seed=*/0)));
  // Replacing NaN with infinities of alternating sign preserves the median of the other values.
  std::vector<double> fill_values(rows.n_dims(), std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < sample.rows(); ++i) {
    for (std::size_t j = 0; j < rows.n_dims(); ++j) {
      if (std::isnan(sample[i][j])) sample[i][j] = fill_values[j] = -fill_values[j];
    }
  }
  std::vector<double> medians = data::estimate_column_medians(sample.view());
  for (double& median : medians) median = std::isinf(median) ? std::nan("") : median;
  return medians;
}

double sum_squared_differences_skipping_nan(const double* values,
                                            const std::vector<double>& center) {
  double sum = 0;
  for (std::size_t j = 0; j < center.size(); ++j) {
    const double square = (values[j] - center[j]) * (values[j] - center[j]);
    sum += square > 0 ? square : 0;
  }
  return sum;
}

/// Returns the squared Euclidean distance of each row from `center`. For sparse rows, `center` is
/// empty and stands for the origin.
base::Buffer<double> compute_squared_distances(parallel::Executor& executor,
                                               const data::RowSource& rows,
                                               const std::vector<double>& center) {
  const simd::DistanceParams params{simd::Norm::squared_l2, /*p=*/2, rows.n_dims()};
  const std::vector<const double*> centers(data::RowReader::kMaxBlockRows, center.data());
  base::Buffer<double> squared_distances(rows.size());
  parallel::PerWorker<data::RowReader> readers(executor);
  executor.for_each_chunk(rows.make_schedule(/*work_ns=*/2), [&](const parallel::Chunk& chunk) {
    if (rows.is_sparse()) {
      data::SparseRow sparse_row;
      for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
        sparse_row.read(rows, row);
        squared_distances[row] = sparse_row.compute_squared_norm();
      }
      return;
    }
    readers[chunk].for_each_block(
        rows, chunk, [&](simd::RowPointers block, std::size_t offset, std::size_t block_size) {
          double* out = &squared_distances[chunk.begin + offset];
          simd::get_distance_kernels().compute_distances(params, block, centers.data(), block_size,
                                                         out);
          for (std::size_t i = 0; i < block_size; ++i) {
            if (std::isnan(out[i])) out[i] = sum_squared_differences_skipping_nan(block[i], center);
          }
        });
  });
  return squared_distances;
}

/// get_squared_ratio(row) returns the row's squared distance divided by the squared threshold.
template <class GetSquaredRatio>
Outliers collect_outliers(const data::SampleWeights& weights,
                          const GetSquaredRatio& get_squared_ratio) {
  Outliers outliers;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (const double ratio = get_squared_ratio(row); ratio > 1 && weights[row] > 0) {
      outliers.rows.push_back(row);
      outliers.distance_ratios.push_back(std::sqrt(ratio));
    }
  }
  return outliers;
}

}  // namespace

Outliers find_outliers(parallel::Executor& executor, const data::RowSource& rows,
                       const data::SampleWeights& weights) {
  const std::size_t sample_count = data::count_samples(weights);
  const base::Buffer<double> squared_distances = compute_squared_distances(
      executor, rows,
      rows.is_sparse() ? std::vector<double>()
                       : estimate_weighted_medians(rows, weights, sample_count));
  const double squared_threshold = compute_outlier_threshold(
      {squared_distances.data(), squared_distances.size()}, weights.values(), double(sample_count));
  if (std::isinf(squared_threshold)) return {};
  return collect_outliers(
      weights, [&](std::size_t row) { return squared_distances[row] / squared_threshold; });
}

Outliers find_isolated_outliers(parallel::Executor& executor, MatrixView x,
                                const data::SampleWeights& weights) {
  Outliers outliers = find_outliers(executor, x, weights);
  if (outliers.rows.size() < kMinClusterValueCount) return outliers;
  const data::RowSource rows(x);
  const std::vector<double> medians =
      estimate_weighted_medians(rows, weights, data::count_samples(weights));
  const data::DenseMatrix outlier_rows = rows.to_dense(outliers.rows);
  Outliers isolated;
  for (const std::int64_t index :
       select_isolated_outliers(outlier_rows.view(), medians, outliers.distance_ratios)) {
    isolated.rows.push_back(outliers.rows[index]);
    isolated.distance_ratios.push_back(outliers.distance_ratios[index]);
  }
  return isolated;
}

Outliers find_multi_feature_outliers(parallel::Executor& executor, MatrixView x,
                                     const data::SampleWeights& weights) {
  const std::size_t sample_count = data::count_samples(weights);
  const std::vector<double> medians = estimate_weighted_medians(x, weights, sample_count);
  const auto get_squared_deviation = [&](std::size_t row, std::size_t feature) {
    const double difference = x(row, feature) - medians[feature];
    return difference * difference;
  };
  std::vector<double> squared_thresholds(x.cols());
  parallel::ChunkSchedule schedule(x.cols(), double(x.rows()), /*max_grain=*/64);
  schedule.grain = base::round_up(schedule.grain, 16);  // A chunk reads whole cache lines.
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<DistanceTail> tails(chunk.size(), {weights.total(), double(sample_count)});
    for (std::size_t row = 0; row < x.rows(); ++row) {
      if (row % 4096 == 0) executor.check_cancellation(chunk);
      for (std::size_t j = 0; j < tails.size(); ++j)
        tails[j].add_distance(get_squared_deviation(row, chunk.begin + j), weights[row]);
    }
    for (std::size_t j = 0; j < tails.size(); ++j)
      squared_thresholds[chunk.begin + j] = tails[j].get_squared_threshold();
  });
  std::vector<std::size_t> affected_features;
  for (std::size_t j = 0; j < x.cols(); ++j) {
    if (std::isfinite(squared_thresholds[j])) affected_features.push_back(j);
  }
  return collect_outliers(weights, [&](std::size_t row) {
    double max_ratio = 0, second_max_ratio = 0;
    for (const std::size_t j : affected_features) {
      const double ratio = get_squared_deviation(row, j) / squared_thresholds[j];
      second_max_ratio = std::max(second_max_ratio, std::min(max_ratio, ratio));
      max_ratio = std::max(max_ratio, ratio);
    }
    return second_max_ratio > 1 ? max_ratio : 0;
  });
}

bool Outliers::contains(std::size_t row) const {
  return std::binary_search(rows.begin(), rows.end(), row);
}

std::vector<double> Outliers::compute_mallows_weights(std::size_t row_count, int power) const {
  std::vector<double> mallows_weights(empty() ? 0 : row_count, 1.0);
  for (std::size_t i = 0; i < rows.size(); ++i)
    mallows_weights[rows[i]] = std::pow(distance_ratios[i], -power);
  return mallows_weights;
}

InlierWeights::InlierWeights(const data::SampleWeights& weights, const Outliers& outliers)
    : weights_(weights) {
  if (outliers.empty()) return;
  values_.resize(weights.size());
  for (std::size_t row = 0; row < weights.size(); ++row) values_[row] = weights[row];
  for (const std::size_t row : outliers.rows) values_[row] = 0;
  weights_ = data::SampleWeights(values_, values_.size());
}

}  // namespace mlx::classic::stats
