#include "algorithms/tree/association.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mlx::classic::tree {

double AssociationTest::estimate_gain_factor(const NodeSamples& node, const std::uint32_t* ranks,
                                             const std::vector<HistogramBin>& categories,
                                             const ObservationModel& model) {
  const double dispersion = model.separates_duplicates ? model.dispersion : 1;
  class_fractions_.resize(n_classes_);
  for (std::size_t c = 0; c < n_classes_; ++c)
    class_fractions_[c] = node.sum_total[c] / node.weight;
  sum_residuals(node.samples, ranks, categories, model);
  statistics_ = {};
  for (std::size_t i = 0; i < categories.size(); ++i)
    add_category(categories[i].class_weights, residual_sums_[i], dispersion);

  if (!has_repeated_category() || statistics_.cross_gain <= compute_critical_value(dispersion) ||
      statistics_.cross_weight <= 0)
    return 0;
  // The part of the gain T that is due to true differences between the categories.
  const double signal = statistics_.cross_gain / statistics_.cross_weight * node.weight;
  const double reliability = std::min(1.0, signal / statistics_.gain);
  // The Good-Turing estimate of the probability that a new sample has a known category. The gain is
  // linear in it. The power of 3 is empirical: the split leaves almost pure children, so it also
  // prevents the splits on other features that the remaining samples would need.
  const double coverage = std::min(1.0, statistics_.repeated_weight / node.weight);
  return reliability * coverage * coverage * coverage;
}

/// Sets residual_sums_, which has an element for each of `categories`.
void AssociationTest::sum_residuals(Span<Sample> samples, const std::uint32_t* ranks,
                                    const std::vector<HistogramBin>& categories,
                                    const ObservationModel& model) {
  const RankRange range{categories.front().rank, categories.back().rank};
  std::uint32_t* category_indices = base::ensure_capacity(category_indices_, range.size());
  for (std::uint32_t i = 0; i < categories.size(); ++i)
    category_indices[categories[i].rank - range.low] = i;
  residual_sums_.assign(categories.size(), {});
  // Both cases below expand |r|^2 = |w|^2 - 2 W dot(w, p) + W^2 |p|^2.
  const double* p = class_fractions_.data();
  const double p_squared_norm = std::inner_product(p, p + n_classes_, p, 0.0);
  const bool weights_are_counts = model.separates_duplicates && !model.unit_weights.empty();
  const std::size_t n_samples = samples.size();
  for (std::size_t i = 0; i < n_samples;) {
    ResidualSums& sums = residual_sums_[category_indices[ranks[i] - range.low]];
    const Sample& first = samples[i];
    if (model.separates_duplicates || i + 1 == n_samples || samples[i + 1].row != first.row) {
      const double weight = weights_are_counts ? model.unit_weights[first.label] : first.weight;
      const double repeat_count =
          weights_are_counts ? std::max(1.0, std::round(first.weight / weight)) : 1;
      sums.add_observations(repeat_count, weight,
                            weight * weight * (1 - 2 * p[first.label] + p_squared_norm));
      ++i;
      continue;
    }
    // Duplicates are adjacent, have the same Sample::row, and are sorted by label.
    double weight = 0, squared_weights = 0, dot_product = 0;
    while (i < n_samples && samples[i].row == first.row) {
      const std::int32_t label = samples[i].label;
      double class_weight = 0;
      for (; i < n_samples && samples[i].row == first.row && samples[i].label == label; ++i)
        class_weight += samples[i].weight;
      weight += class_weight;
      squared_weights += class_weight * class_weight;
      dot_product += class_weight * p[label];
    }
    sums.add_observations(/*repeat_count=*/1, weight,
                          squared_weights + weight * (weight * p_squared_norm - 2 * dot_product));
  }
}

void AssociationTest::add_category(const double* class_weights, const ResidualSums& sums,
                                   double dispersion) {
  const double weight = std::accumulate(class_weights, class_weights + n_classes_, 0.0);
  double squared_norm = 0;
  for (std::size_t c = 0; c < n_classes_; ++c) {
    const double residual = class_weights[c] - weight * class_fractions_[c];
    squared_norm += residual * residual;
  }
  statistics_.gain += squared_norm / weight;
  statistics_.cross_gain += (squared_norm - dispersion * sums.squared_norms) / weight;
  if (sums.n_observations < 2) return;
  statistics_.repeated_weight += weight;
  // U has the term 2 dot(r, s) / weight for each pair of residuals r and s, hence the factor 2^2.
  statistics_.variance += 4 * sums.pair_products / (weight * weight);
  statistics_.max_term = std::max(statistics_.max_term, sums.squared_norms / weight);
  statistics_.cross_weight += weight - sums.squared_weights / weight;
}

/// The value that U must exceed to be significant.
double AssociationTest::compute_critical_value(double dispersion) const {
  // tr(C^2) / tr(C)^2 of the residuals' covariance C = diag(p) - p p' is the mean squared cosine
  // of two residuals: 1 / (k - 1) for k equally frequent classes.
  double trace = 0, trace_of_square = 0, preceding_squares = 0;
  for (const double fraction : class_fractions_) {
    const double variance = fraction * (1 - fraction), square = fraction * fraction;
    trace += variance;
    trace_of_square += variance * variance + 2 * square * preceding_squares;
    preceding_squares += square;
  }
  const double standard_deviation = std::sqrt(statistics_.variance * trace_of_square) / trace;
  // Three standard deviations, plus the term of Bernstein's inequality for sums of few pairs.
  constexpr double kZScore = 3;
  return dispersion * (kZScore * standard_deviation + kZScore * kZScore / 6 * statistics_.max_term);
}

}  // namespace mlx::classic::tree
