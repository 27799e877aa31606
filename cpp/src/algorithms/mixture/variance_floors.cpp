#include "algorithms/mixture/variance_floors.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/mixture/covariance_layout.hpp"
#include "data/resample.hpp"
#include "data/validation.hpp"
#include "stats/resolution.hpp"
#include "stats/weighted_median.hpp"

namespace mlx::classic::mixture {
namespace {

/// The number of samples from which the floors are estimated.
constexpr std::size_t kFloorSampleSize = 512;

/// The number of consecutive differences over which a local step is averaged.
constexpr std::size_t kStepWindow = 8;

/// The step is at most this times the range of any three distinct values. A lower ratio would let
/// chance triples lower the floor, so that BIC would favor components of one sample.
constexpr double kMaxStepToTripleRange = 4;

/// scikit-learn's default reg_covar. Here it is relative to a feature's squared scale.
constexpr double kRidge = 1e-6;

/// Keeps a covariance invertible with reg_covar = 0. Relative to the feature's variance.
constexpr double kMinRelativePivot = 1e-20;

constexpr double kMinVariance = data::kMinSpread * data::kMinSpread;

/// A constant feature has no unit. Its floor is equal in all components, so any value works.
constexpr VarianceFloor kConstantFeatureFloor{kRidge, kMinRelativePivot, kRidge};

/// Sorts `values`, and merges equal ones by adding their weights.
void merge_equal_values(std::vector<stats::WeightedValue>& values) {
  std::sort(values.begin(), values.end(),
            [](const stats::WeightedValue& a, const stats::WeightedValue& b) {
              return a.value < b.value;
            });
  std::size_t last = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (stats::exceeds_rounding_error(values[last].value, values[i].value)) {
      values[++last] = values[i];
    } else {
      values[last].weight += values[i].weight;
    }
  }
  values.resize(last + 1);
}

/// The typical difference between adjacent values. Neither outliers nor the distance between
/// clusters affect it. `values` are distinct and sorted. Infinite for a single value.
double estimate_step(const std::vector<stats::WeightedValue>& values,
                     std::vector<stats::WeightedValue>& scratch) {
  const std::size_t count = values.size();
  if (count == 1) return HUGE_VAL;
  scratch.resize(2 * count);
  double total_weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double difference_below = i > 0 ? values[i].value - values[i - 1].value : HUGE_VAL;
    const double difference_above =
        i + 1 < count ? values[i + 1].value - values[i].value : HUGE_VAL;
    scratch[i] = {std::min(difference_below, difference_above), values[i].weight};
    total_weight += values[i].weight;
  }
  double step =
      stats::compute_weighted_median(scratch.data(), &scratch[count], count, total_weight);
  // The median ignores a tight cluster that holds a minority of the samples, but the densest window
  // does not.
  for (std::size_t i = kStepWindow; i < count; ++i)
    step = std::min(step, (values[i].value - values[i - kStepWindow].value) / kStepWindow);
  // A tiny cluster, or each of very many, has too few sampled values to fill a window.
  for (std::size_t i = 2; i < count; ++i)
    step = std::min(step, kMaxStepToTripleRange * (values[i].value - values[i - 2].value));
  return step;
}

/// The floor if reg_covar is unset, for a feature that is not constant.
VarianceFloor compute_automatic_floor(double step, std::size_t distinct_count, double variance) {
  // Without the cap, the floor would merge a rare level of a discrete feature into its neighbor.
  const double min_variance =
      std::max(std::min(stats::compute_quantization_variance(step), variance), kMinVariance);
  // The squared length of the intervals that the values occupy: (distinct_count * step)^2.
  // The quantization variance is step^2 / 12, so 12 * min_variance stands for step^2.
  const double squared_scale = 12 * min_variance * double(distinct_count * distinct_count);
  const double ridge = std::min(kRidge * squared_scale, min_variance);
  return {min_variance, ridge / 2, ridge};
}

/// The floor if reg_covar is set.
VarianceFloor compute_explicit_floor(double reg_covar, double variance) {
  const double min_pivot =
      kMinRelativePivot * (variance > 0 ? std::max(variance, kMinVariance) : 1);
  // In exact arithmetic every pivot is at least reg_covar, so that must not count as singular.
  return {/*min_variance=*/0,
          reg_covar >= kMinVariance ? std::min(min_pivot, reg_covar / 2) : min_pivot, reg_covar};
}

}  // namespace

std::vector<std::size_t> draw_floor_sample(const data::SampleWeights& weights,
                                           double preceding_weight, double total_weight) {
  return data::resample_chunk_rows(weights, kFloorSampleSize, base::Random(0), preceding_weight,
                                   total_weight);
}

VarianceFloors::VarianceFloors(parallel::Executor& executor, MatrixView x,
                               const std::vector<std::size_t>& sample_rows, Span<double> variances,
                               const MixtureOptions& options)
    : x_(x),
      variances_(variances.begin(), variances.end()),
      floors_(x.cols()),
      pending_bounds_(x.cols()),
      is_spherical_(options.covariance_type == CovarianceType::spherical) {
  for (const std::size_t row : sample_rows) {
    if (rows_.empty() || rows_.back() != row) {
      rows_.push_back(row);
      multiplicities_.push_back(0);
    }
    ++multiplicities_.back();
  }
  // Factorizing a matrix needs min_pivot, and initializing from single samples needs
  // initial_variance.
  const bool is_lazy = !has_covariance_matrices(options.covariance_type) &&
                       (options.init == MixtureInit::kmeans || options.init == MixtureInit::random);
  std::vector<std::size_t> required_features;
  for (std::size_t j = 0; j < x.cols(); ++j) {
    if (options.reg_covar) {
      floors_[j] = compute_explicit_floor(*options.reg_covar, variances[j]);
    } else if (variances[j] <= 0) {
      floors_[j] = kConstantFeatureFloor;
    } else if (is_lazy) {
      pending_bounds_[j] = HUGE_VAL;
    } else {
      required_features.push_back(j);
    }
  }
  estimate_floors(executor, required_features);
}

void VarianceFloors::clamp_variances(parallel::Executor& executor, MixtureParams& params) {
  const std::size_t n_features = floors_.size();
  const std::size_t size = get_covariance_size(params.covariance_type, n_features);
  const std::size_t stride = get_variance_stride(params.covariance_type, n_features);
  std::vector<std::size_t> required_features;
  for (std::size_t j = 0; j < n_features; ++j) {
    for (std::size_t c = 0; c < params.n_components() && pending_bounds_[j] > 0; ++c) {
      const double variance = params.covariances[c * size + (is_spherical_ ? 0 : j)];
      if (variance >= pending_bounds_[j] ||
          prove_floor_inactive(j, params.means[c * n_features + j], variance))
        continue;
      required_features.push_back(j);
      break;
    }
  }
  estimate_floors(executor, required_features);
  for (std::size_t offset = 0; offset < params.covariances.size(); offset += size) {
    for (std::size_t j = 0; j * stride < size; ++j) {
      double& variance = params.covariances[offset + j * stride];
      variance = std::max(variance, (*this)[j].min_variance);
    }
  }
}

/// Any window of distinct values bounds estimate_step from above. This looks for one near `mean`
/// whose bound on the floor is at most `variance`, and records that bound.
bool VarianceFloors::prove_floor_inactive(std::size_t feature, double mean, double variance) {
  if (variance < kMinVariance) return false;
  // A window within `radius` of the mean has a step of at most 2 * radius / kStepWindow, whose
  // quantization variance equals `variance`.
  const double radius =
      std::sqrt(variance / stats::compute_quantization_variance(2.0 / kStepWindow));
  double window[kStepWindow + 1];
  std::size_t count = 0;
  for (const std::size_t row : rows_) {
    const double value = x_(row, feature);
    const auto is_distinct = [value](double other) {
      return stats::exceeds_rounding_error(std::min(value, other), std::max(value, other));
    };
    if (std::abs(value - mean) > radius || !std::all_of(window, window + count, is_distinct))
      continue;
    window[count++] = value;
    if (count <= kStepWindow) continue;
    const auto [lowest, highest] = std::minmax_element(window, window + count);
    pending_bounds_[feature] = std::max(
        stats::compute_quantization_variance((*highest - *lowest) / kStepWindow), kMinVariance);
    return true;
  }
  return false;
}

void VarianceFloors::estimate_floors(parallel::Executor& executor,
                                     const std::vector<std::size_t>& features) {
  const parallel::ChunkSchedule schedule(features.size(),
                                         /*iteration_ns=*/50 * double(rows_.size()));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<stats::WeightedValue> values, scratch;
    for (std::size_t index = chunk.begin; index < chunk.end; ++index) {
      const std::size_t j = features[index];
      values.resize(rows_.size());
      for (std::size_t i = 0; i < rows_.size(); ++i)
        values[i] = {x_(rows_[i], j), multiplicities_[i]};
      merge_equal_values(values);
      floors_[j] =
          compute_automatic_floor(estimate_step(values, scratch), values.size(), variances_[j]);
      pending_bounds_[j] = 0;
    }
  });
  if (is_spherical_) update_spherical_floor();
}

/// A spherical variance is the mean over all features, so it takes the lowest floor among those
/// that vary, scaled by their fraction.
void VarianceFloors::update_spherical_floor() {
  VarianceFloor& lowest = spherical_floor_ = floors_[0];
  std::size_t varying_count = 0;
  for (std::size_t j = 0; j < floors_.size(); ++j) {
    if (variances_[j] <= 0) continue;
    if (varying_count++ == 0 || std::pair(floors_[j].min_variance, floors_[j].min_pivot) <
                                    std::pair(lowest.min_variance, lowest.min_pivot))
      lowest = floors_[j];
  }
  if (varying_count == 0) return;
  lowest.min_variance *= double(varying_count) / double(floors_.size());
  lowest.min_pivot *= double(varying_count) / double(floors_.size());
}

}  // namespace mlx::classic::mixture
