#include "distance/gower.hpp"

#include <algorithm>
#include <cmath>

#include "base/checks.hpp"
#include "data/validation.hpp"
#include "stats/column_distribution.hpp"

namespace mlx::classic::distance {
namespace {

/// Whether differences are divided by the feature's range.
bool uses_range(GowerKind kind) {
  return kind == GowerKind::interval || kind == GowerKind::clipped;
}

bool uses_expected_differences(const MixedColumns& columns) {
  return columns.missing_policy == GowerMissingPolicy::expected;
}

bool needs_expected_differences(const MixedColumns& columns) {
  return uses_expected_differences(columns) && columns.expected_differences.empty();
}

void check_gower_param_size(const char* name, std::size_t size, std::size_t n_features) {
  base::check_argument(size == n_features, "with metric='gower', ", name, " must have the shape (",
                       n_features, ",), got (", size, ",)");
}

/// Returns the weighted values of `column` in the `rows` of `x` and in `extra_rows`. Skips missing
/// values, and values out of range, which check_gower_values reports with their row.
base::Buffer<stats::WeightedValue> collect_column_values(MatrixView x,
                                                         const std::vector<std::size_t>& rows,
                                                         const data::SampleWeights& sample_weights,
                                                         MatrixView extra_rows,
                                                         std::size_t column) {
  base::Buffer<stats::WeightedValue> values;
  values.reserve(rows.size() + extra_rows.rows());
  const auto append_value = [&](double value, double weight) {
    if (std::abs(value) <= data::kMaxAbsValue && weight > 0) values.push_back({value, weight});
  };
  for (const std::size_t row : rows) append_value(x(row, column), sample_weights.scaled(row));
  for (std::size_t row = 0; row < extra_rows.rows(); ++row)
    append_value(extra_rows(row, column), sample_weights.scale());
  return values;
}

/// Appends the range of the next feature, and marks the feature as clipped if it has outliers.
void append_range(const stats::ColumnDistribution& distribution, MixedColumns& columns) {
  GowerKind& kind = columns.kinds[columns.ranges.size()];
  const double range = uses_range(kind) && columns.outlier_policy == GowerOutlierPolicy::clip
                           ? distribution.compute_inlier_range()
                           : distribution.get_range();
  if (range < distribution.get_range()) kind = GowerKind::clipped;
  columns.ranges.push_back(range);
}

/// Appends the expected difference and the comparison probability of the next feature.
void append_expectations(const stats::ColumnDistribution& distribution, MixedColumns& columns) {
  const std::size_t column = columns.expected_differences.size();
  const GowerKind kind = columns.kinds[column];
  const double range = uses_range(kind) ? columns.ranges[column] : 0;
  const double max_difference = kind == GowerKind::clipped ? 1 : base::kInfinity;
  columns.expected_differences.push_back(
      range > 0 ? distribution.compute_expected_difference(range, max_difference)
                : distribution.compute_mismatch_probability());
  // An asymmetric feature is skipped if both values are 0. An unobserved one is always skipped.
  const double absence_probability =
      kind == GowerKind::asymmetric ? distribution.get_probability(0) : 0;
  columns.comparison_probabilities.push_back(
      distribution.empty() ? 0 : 1 - absence_probability * absence_probability);
}

/// The kernel's parameters for feature `column`, without the terms for missing values.
simd::GowerColumn make_gower_column(GowerKind kind, double weight, double range,
                                    std::size_t column) {
  base::check_finite_at_least("each feature's range", range, 0);
  if (kind == GowerKind::asymmetric)
    return {/*scale=*/weight, /*max_difference=*/base::kInfinity, weight, /*presence_threshold=*/0};
  // A constant feature has no scale, so it is nominal: any other value has the maximum difference.
  if (kind == GowerKind::nominal || range == 0)
    return {kNominalScale, /*max_difference=*/weight, weight,
            /*presence_threshold=*/-base::kInfinity};
  base::check_argument(range >= data::kMinSpread, "the range of feature ", column,
                       " must be 0 or at least ", data::kMinSpread, ", got ", range,
                       "; rescale the feature");
  const double max_difference = kind == GowerKind::clipped ? weight : base::kInfinity;
  return {weight / range, max_difference, weight, /*presence_threshold=*/-base::kInfinity};
}

}  // namespace

bool needs_column_statistics(const MixedColumns& columns) {
  return columns.ranges.empty() || needs_expected_differences(columns);
}

MixedColumns fit_gower_params(parallel::Executor& executor, MixedColumns columns, MatrixView x,
                              const data::SampleWeights& sample_weights, MatrixView extra_rows) {
  if (columns.kinds.empty()) columns.kinds.assign(x.cols(), GowerKind::interval);
  if (columns.weights.empty()) columns.weights.assign(x.cols(), 1);
  if (!needs_column_statistics(columns)) return columns;
  const bool estimates_ranges = columns.ranges.empty();
  const bool estimates_expectations = needs_expected_differences(columns);
  check_gower_param_size("kinds", columns.kinds.size(), x.cols());
  if (!estimates_ranges) check_gower_param_size("ranges", columns.ranges.size(), x.cols());

  // ColumnDistribution requires the values in ascending order of weight.
  std::vector<std::size_t> rows = sample_weights.find_positive_rows();
  if (sample_weights.has_values()) {
    std::sort(rows.begin(), rows.end(),
              [&](std::size_t a, std::size_t b) { return sample_weights[a] < sample_weights[b]; });
  }
  for (std::size_t j = 0; j < x.cols(); ++j) {
    const stats::ColumnDistribution distribution(
        executor, collect_column_values(x, rows, sample_weights, extra_rows, j));
    if (estimates_ranges) append_range(distribution, columns);
    if (estimates_expectations) append_expectations(distribution, columns);
    executor.check_cancellation();
  }
  return columns;
}

std::vector<simd::GowerColumn> make_gower_columns(const MixedColumns& columns,
                                                  std::size_t n_features) {
  columns.validate();
  check_gower_param_size("kinds", columns.kinds.size(), n_features);
  check_gower_param_size("weights", columns.weights.size(), n_features);
  check_gower_param_size("ranges", columns.ranges.size(), n_features);
  if (uses_expected_differences(columns)) {
    check_gower_param_size("expected_differences", columns.expected_differences.size(), n_features);
    check_gower_param_size("comparison_probabilities", columns.comparison_probabilities.size(),
                           n_features);
  }
  for (const double weight : columns.weights)
    base::check_finite_at_least("each feature's weight", weight, 0);
  const double max_weight = *std::max_element(columns.weights.begin(), columns.weights.end());
  base::check_argument(max_weight > 0, "the feature weights must not all be zero");

  std::vector<simd::GowerColumn> result;
  for (std::size_t j = 0; j < n_features; ++j) {
    const double weight = columns.weights[j] / max_weight;
    result.push_back(make_gower_column(columns.kinds[j], weight, columns.ranges[j], j));
    if (!uses_expected_differences(columns)) continue;
    const double difference = columns.expected_differences[j];
    const double probability = columns.comparison_probabilities[j];
    base::check_finite_at_least("each element of expected_differences", difference, 0);
    // With a probability above 1, GowerEmbedding would not give a lower bound.
    base::check_argument(probability >= 0 && probability <= 1, "comparison_probabilities[", j,
                         "] must be in [0, 1], got ", probability);
    result.back().missing_difference = weight * difference;
    // The negligible floor keeps the denominator positive, as for two zeros in simd::compute_gower.
    result.back().missing_weight = weight * std::max(probability, 0x1p-500);
  }
  return result;
}

void check_gower_values(parallel::Executor& executor, const std::vector<simd::GowerColumn>& columns,
                        MatrixView x, const char* name) {
  for (std::size_t row = 0; row < x.rows(); ++row) {
    bool has_weighted_value = false;
    for (std::size_t j = 0; j < x.cols(); ++j) {
      const double value = x(row, j);
      if (std::isnan(value)) continue;
      const bool is_asymmetric = columns[j].presence_threshold == 0;
      data::check_value(name, row, j, value,
                        {data::NanPolicy::missing, data::kMaxAbsValue,
                         is_asymmetric ? data::ValueDomain::binary : data::ValueDomain::real});
      has_weighted_value |= columns[j].weight > 0;
    }
    base::check_argument(has_weighted_value, "row ", row, " of ", name,
                         " is all missing; expected a value in a feature of positive weight");
    if (row % 1024 == 0) executor.check_cancellation();
  }
}

}  // namespace mlx::classic::distance
