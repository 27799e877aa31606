#include "stats/outlier_rule.hpp"

#include <cstdint>

#include "base/checks.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/outliers.hpp"

namespace mlx::classic {
namespace {

/// Returns the distinct values of `feature` in ascending order, without NaN.
std::vector<double> collect_distinct_values(MatrixView x, std::size_t feature) {
  std::vector<double> values;
  for (std::size_t row = 0; row < x.rows(); ++row) {
    if (!std::isnan(x(row, feature))) values.push_back(x(row, feature));
  }
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace

double compute_outlier_threshold(Span<double> squared_distances, Span<double> sample_weight,
                                 double sample_count) {
  const data::SampleWeights weights(sample_weight, squared_distances.size());
  stats::DistanceTail tail(weights.total(), sample_count);
  for (std::size_t i = 0; i < weights.size(); ++i)
    tail.add_distance(squared_distances[i], weights[i]);
  return tail.get_squared_threshold();
}

std::vector<std::int64_t> select_isolated_outliers(const MatrixView& outliers, Span<double> medians,
                                                   Span<double> distance_ratios) {
  base::check_argument(!outliers.is_sparse() && medians.size() == outliers.cols() &&
                           distance_ratios.size() == outliers.rows(),
                       "outliers must be dense with shape (n_outliers, n_features) = (",
                       distance_ratios.size(), ", ", medians.size(), "), got ",
                       outliers.is_sparse() ? "sparse (" : "(", outliers.rows(), ", ",
                       outliers.cols(), ")");
  std::vector<std::vector<double>> values_by_feature(outliers.cols());
  std::vector<std::int64_t> isolated_indices;
  for (std::size_t row = 0; row < outliers.rows(); ++row) {
    // The feature in which the outlier deviates most from the median.
    std::size_t feature = 0;
    double deviation = 0;
    for (std::size_t j = 0; j < outliers.cols(); ++j) {
      if (const double difference = std::abs(outliers(row, j) - medians[j]);
          difference > deviation) {
        feature = j;
        deviation = difference;
      }
    }
    std::vector<double>& values = values_by_feature[feature];
    if (values.empty()) values = collect_distinct_values(outliers, feature);
    // `radius` is at most the threshold distance, and at most half the deviation.
    const double radius = deviation / std::max(2.0, distance_ratios[row]);
    const double value = outliers(row, feature);
    const auto begin = std::lower_bound(values.begin(), values.end(), value - radius),
               end = std::upper_bound(begin, values.end(), value + radius);
    if (std::size_t(end - begin) < stats::kMinClusterValueCount)
      isolated_indices.push_back(std::int64_t(row));
  }
  return isolated_indices;
}

}  // namespace mlx::classic
