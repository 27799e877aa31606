// Tests whether a node's classes depend on a categorical feature more than they would by chance.
//
// With class fractions p, an observation with class weights w and total W has the residual
// r = w - W p. A split into all categories would reduce the weighted Gini impurity by
//
//     T = sum over categories of |sum of r|^2 / (sum of W).
//
// The terms |r|^2 of T do not depend on the categories' meaning: they are the entire gain of an ID.
// The remainder U, the products of different observations of one category, has a mean of about 0
// for an unrelated feature, at any number of categories and for any weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/tree/rank_histogram.hpp"
#include "algorithms/tree/samples.hpp"
#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::tree {

/// How the test turns samples into observations.
struct ObservationModel {
  /// Whether equal rows are separate observations. Otherwise they form one.
  bool separates_duplicates = false;
  /// With `separates_duplicates`, the result of estimate_dispersion: the ratio of the variance of a
  /// sum to that of independent observations.
  double dispersion = 1;
  /// If weights are repeat counts, the Sample::weight of one repeat, by class. Otherwise empty.
  Span<double> unit_weights;
};

class AssociationTest {
 public:
  explicit AssociationTest(std::size_t n_classes) : n_classes_(n_classes) {}

  /// The fraction of a split's gain that is expected on new samples, or 0 unless U is significant.
  /// ranks[i] is the category of node.samples[i], and `categories` is their histogram.
  double estimate_gain_factor(const NodeSamples& node, const std::uint32_t* ranks,
                              const std::vector<HistogramBin>& categories,
                              const ObservationModel& model);

  /// Whether a category had at least two observations in the last test.
  bool has_repeated_category() const { return statistics_.repeated_weight > 0; }

 private:
  /// Sums over the observations of one category.
  struct ResidualSums {
    /// Adds `repeat_count` observations, each of that weight and squared residual norm.
    void add_observations(double repeat_count, double weight, double squared_norm) {
      const double added_norms = repeat_count * squared_norm;
      // The pairs of a new and an earlier observation, plus the pairs of two new ones.
      pair_products += added_norms * (squared_norms + (added_norms - squared_norm) / 2);
      squared_norms += added_norms;
      squared_weights += repeat_count * weight * weight;
      n_observations += repeat_count;
    }

    double n_observations = 0, squared_weights = 0, squared_norms = 0;
    /// The sum of |r|^2 |s|^2 over all pairs of residuals r and s.
    double pair_products = 0;
  };

  /// Sums over the categories.
  struct Statistics {
    /// T and U, as defined at the top of this file.
    double gain = 0, cross_gain = 0;
    /// The variance of U for two classes, and the scale of its largest term.
    double variance = 0, max_term = 0;
    /// The mean of U is this times the variance between the categories' true class fractions.
    double cross_weight = 0;
    /// The weight of the categories with at least two observations.
    double repeated_weight = 0;
  };

  void sum_residuals(Span<Sample> samples, const std::uint32_t* ranks,
                     const std::vector<HistogramBin>& categories, const ObservationModel& model);
  void add_category(const double* class_weights, const ResidualSums& sums, double dispersion);
  double compute_critical_value(double dispersion) const;

  const std::size_t n_classes_;
  /// The class fractions p of the node.
  std::vector<double> class_fractions_;
  /// The index in `categories` of each rank, relative to the lowest rank.
  base::Buffer<std::uint32_t> category_indices_;
  std::vector<ResidualSums> residual_sums_;
  Statistics statistics_;
};

}  // namespace mlx::classic::tree
