// The Gaussian density: a mean and a variance for each class and feature.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "algorithms/naive_bayes/densities.hpp"
#include "algorithms/naive_bayes/lowest_values.hpp"
#include "base/checks.hpp"
#include "data/validation.hpp"
#include "simd/probability.hpp"
#include "simd/statistics.hpp"
#include "simd/types.hpp"
#include "stats/log_density.hpp"
#include "stats/moments.hpp"
#include "stats/resolution.hpp"

namespace mlx::classic::naive_bayes {
namespace {

using stats::Moments;

/// The Moments of each class and feature for parallel::parallel_reduce, in the layout of the kernel
/// add_class_moments: (n_classes, kFieldCount, padded_size).
class ClassMoments {
 public:
  ClassMoments(std::size_t n_classes, std::size_t padded_size)
      : padded_size_(padded_size), sums_(n_classes * kFieldCount * padded_size) {}

  std::size_t size() const { return sums_.size(); }

  void add_run(const data::RowTile& tile, const FeatureRun& run, const std::int32_t* labels,
               const double* weights) {
    simd::get_statistics_kernels().add_class_moments(
        tile.view_rows(run.first_column, run.size),
        {labels, weights, &sums_[run.padded_offset], kFieldCount * padded_size_});
  }

  Moments get_moments(std::size_t c, std::size_t padded_index) const {
    const double* fields = &sums_[c * kFieldCount * padded_size_ + padded_index];
    return {fields[0], fields[padded_size_], fields[2 * padded_size_], fields[3 * padded_size_]};
  }

  /// The range [begin, end) of [0, size()) stands for a proportional range of the Moments.
  void merge(const ClassMoments& other, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin / kFieldCount; i < end / kFieldCount; ++i) {
      const std::size_t c = i / padded_size_, padded_index = i % padded_size_;
      Moments merged = get_moments(c, padded_index);
      merged.merge(other.get_moments(c, padded_index));
      double* fields = &sums_[c * kFieldCount * padded_size_ + padded_index];
      fields[0] = merged.weight;
      fields[padded_size_] = merged.origin;
      fields[2 * padded_size_] = merged.sum_deviations;
      fields[3 * padded_size_] = merged.sum_squares;
    }
  }

 private:
  /// The members of Moments: weight, origin, sum_deviations and sum_squares.
  static constexpr std::size_t kFieldCount = 4;

  std::size_t padded_size_;
  parallel::SumAccumulator sums_;
};

Moments load_moments(const GaussianStatistics& statistics, std::size_t index) {
  return Moments::from_mean_and_variance(statistics.weights[index], statistics.means[index],
                                         statistics.variances[index]);
}

void store_moments(const Moments& moments, std::size_t index, GaussianStatistics& statistics) {
  statistics.weights[index] = moments.weight;
  statistics.means[index] = moments.compute_mean();
  statistics.variances[index] = moments.compute_variance();
}

/// The variance floor that the resolution of `feature` implies. The feature must not be constant.
double compute_resolution_floor(const GaussianStatistics& statistics, std::size_t feature) {
  const std::size_t n_features = statistics.epsilon.size();
  double min_weight = HUGE_VAL, max_weight = 0;
  for (std::size_t index = feature; index < statistics.weights.size(); index += n_features) {
    if (statistics.weights[index] > 0) min_weight = std::min(min_weight, statistics.weights[index]);
    max_weight = std::max(max_weight, statistics.weights[index]);
  }
  // At the quantization variance, a difference of one step gives a log-likelihood ratio of only 6.
  // If a class is too rare for that, the floor is lowered until one step gives it odds of 4 to 1.
  const double required_log_ratio =
      max_weight > 100 * min_weight ? std::log(4 * max_weight) - std::log(min_weight) : 0;
  const double step = find_smallest_step(statistics.lowest_values, feature);
  return stats::compute_quantization_variance(step) / std::max(1.0, required_log_ratio / 6);
}

/// `variance` is that of `feature` over all classes.
double compute_epsilon(const GaussianStatistics& statistics, std::size_t feature, double variance,
                       const NaiveBayesOptions& options) {
  if (variance == 0) return 0;
  // The multiples of `variance` keep the scores of a zero-variance class finite.
  // 1e-9 is scikit-learn's default var_smoothing.
  const double epsilon =
      statistics.is_epsilon_added
          ? std::max(options.var_smoothing.value_or(1e-9), 1e-20) * variance
          : std::max(compute_resolution_floor(statistics, feature), 1e-100 * variance);
  // The lower bound keeps 1 / epsilon finite.
  return std::max(epsilon, 1e-300);
}

/// Merges `batch_moments` into `statistics` for feature `i` of `run`, and recomputes its epsilon.
void update_feature(const ClassMoments& batch_moments, const FeatureRun& run, std::size_t i,
                    const NaiveBayesOptions& options, GaussianStatistics& statistics) {
  const std::size_t feature = run.offset + i, column = run.first_column + i;
  const std::size_t n_features = statistics.epsilon.size();
  const std::size_t n_classes = statistics.weights.size() / n_features;
  Moments pooled;
  double max_abs_mean = 0;
  for (std::size_t c = 0; c < n_classes; ++c) {
    Moments moments = load_moments(statistics, c * n_features + feature);
    moments.merge(batch_moments.get_moments(c, run.padded_offset + i));
    store_moments(moments, c * n_features + feature, statistics);
    pooled.merge(moments);
    max_abs_mean = std::max(max_abs_mean, std::abs(moments.compute_mean()));
  }
  base::check_argument(std::isfinite(pooled.sum_squares), "the weighted sum of squares of column ",
                       column, " overflows float64; rescale X or sample_weight");
  data::check_column_spread(pooled.compute_variance(), max_abs_mean, column);
  statistics.epsilon[feature] =
      compute_epsilon(statistics, feature, pooled.compute_variance(), options);
  for (std::size_t index = feature; index < statistics.weights.size(); index += n_features) {
    if (statistics.weights[index] > 0) continue;
    statistics.means[index] = pooled.compute_mean();
    statistics.variances[index] = pooled.compute_variance();
  }
}

void merge_lowest_values(parallel::PerWorker<std::optional<LowestValues>>& lowest_by_worker,
                         GaussianStatistics& statistics) {
  LowestValues* merged = nullptr;
  lowest_by_worker.for_each([&](std::optional<LowestValues>& lowest) {
    if (!lowest) return;
    if (merged == nullptr) {
      merged = &*lowest;
    } else {
      merged->merge(*lowest);
    }
  });
  if (merged == nullptr) return;
  if (!statistics.lowest_values.empty()) merged->merge(statistics.lowest_values);
  statistics.lowest_values = merged->get_values();
}

}  // namespace

void fit_gaussian(const TrainingBatch& batch, const NaiveBayesOptions& options,
                  NaiveBayesModel& model) {
  const FeatureGroup& group = batch.layout.gaussian;
  parallel::PerWorker<std::optional<LowestValues>> lowest_by_worker(batch.executor);
  const auto add_tile = [&](const data::RowTile& tile, const std::int32_t* labels,
                            const double* weights, ClassMoments& moments) {
    std::optional<LowestValues>& lowest = lowest_by_worker[*tile.chunk];
    if (!lowest) lowest.emplace(group.size);
    for (const FeatureRun& run : group.runs) {
      batch.layout.validate_tile(tile, run);
      moments.add_run(tile, run, labels, weights);
      lowest->add_rows(tile.view_rows(run.first_column, run.size), weights, run.offset);
    }
  };
  const ClassMoments batch_moments =
      batch.reduce_tiles(ClassMoments(batch.n_classes, group.padded_size), add_tile);

  GaussianStatistics& statistics = model.gaussian;
  // A fitted model without lowest values comes from a format-1 file, and cannot recover them.
  if (statistics.epsilon.empty() || !statistics.lowest_values.empty())
    merge_lowest_values(lowest_by_worker, statistics);
  statistics.is_epsilon_added = options.var_smoothing || statistics.lowest_values.empty();
  statistics.epsilon.resize(group.size);
  for (auto* values : {&statistics.weights, &statistics.means, &statistics.variances})
    values->resize(batch.n_classes * group.size);
  for (const FeatureRun& run : group.runs) {
    for (std::size_t i = 0; i < run.size; ++i)
      update_feature(batch_moments, run, i, options, statistics);
  }
}

void merge_gaussian(const NaiveBayesModel& other, NaiveBayesModel& model) {
  GaussianStatistics& statistics = model.gaussian;
  for (std::size_t index = 0; index < statistics.weights.size(); ++index) {
    Moments moments = load_moments(statistics, index);
    moments.merge(load_moments(other.gaussian, index));
    store_moments(moments, index, statistics);
  }
  if (other.gaussian.lowest_values.empty()) statistics.lowest_values.clear();
  if (statistics.lowest_values.empty()) return;
  LowestValues lowest(statistics.epsilon.size());
  lowest.merge(other.gaussian.lowest_values);
  lowest.merge(statistics.lowest_values);
  statistics.lowest_values = lowest.get_values();
}

LikelihoodTerm make_gaussian_term(const FeatureLayout& layout) {
  const GaussianStatistics& statistics = layout.model.gaussian;
  const std::size_t n_features = layout.gaussian.size, n_classes = layout.model.n_classes();
  // A value x contributes coefficient * (x - mean)^2 + constant. The sum of a class's constants is
  // added to every row, and the constant of each missing value is then subtracted.
  std::vector<double> coefficients(n_classes * n_features), constants(n_classes * n_features);
  std::vector<double> constant_sums(n_classes);
  for (std::size_t c = 0; c < n_classes; ++c) {
    for (std::size_t j = 0; j < n_features; ++j) {
      const std::size_t index = c * n_features + j;
      const double epsilon = statistics.epsilon[j];
      if (epsilon == 0) continue;
      const double variance = statistics.is_epsilon_added
                                  ? statistics.variances[index] + epsilon
                                  : std::max(statistics.variances[index], epsilon);
      coefficients[index] = -0.5 / variance;
      constants[index] = -0.5 * std::log(variance) - stats::kLogSqrtTwoPi;
      constant_sums[c] += constants[index];
    }
  }
  return [&layout, &statistics, n_features, coefficients = std::move(coefficients),
          constants = std::move(constants), constant_sums = std::move(constant_sums)](
             data::RowTile& tile, const simd::ScoreTile& scores) {
    for (std::size_t c = 0; c < scores.n_classes; ++c) {
      double* class_scores = scores.data + c * simd::kRowTileSize;
      for (std::size_t row = 0; row < simd::kRowTileSize; ++row)
        class_scores[row] += constant_sums[c];
    }
    const simd::ProbabilityKernels& kernels = simd::get_probability_kernels();
    for (const FeatureRun& run : layout.gaussian.runs) {
      const bool has_missing = layout.validate_tile(tile, run);
      const simd::TransposedTile transposed = tile.transpose_columns(run.first_column, run.size);
      kernels.add_diagonal_gaussian_scores(transposed, &statistics.means[run.offset],
                                           &coefficients[run.offset], n_features, has_missing,
                                           scores);
      if (has_missing) {
        kernels.add_count_scores(transposed,
                                 {simd::CountTransform::Type::missing, /*lower=*/0, /*upper=*/0},
                                 &constants[run.offset], n_features, scores);
      }
    }
  };
}

}  // namespace mlx::classic::naive_bayes
