// The properties and coefficients of each linkage, for all representations of the clusters.
#pragma once

#include "mlx/classic/agglomerative.hpp"

namespace mlx::classic::hierarchy {

/// Whether the linkage is defined by cluster centers in Euclidean space.
constexpr bool is_euclidean(Linkage linkage) {
  return linkage == Linkage::ward || linkage == Linkage::centroid || linkage == Linkage::median;
}

/// Whether merging two mutually nearest clusters never brings them nearer to a third.
constexpr bool is_reducible(Linkage linkage) {
  return linkage != Linkage::centroid && linkage != Linkage::median;
}

/// When a source cluster merges into a target cluster: the source's coefficient in the mean of
/// their centers or costs.
constexpr double compute_source_fraction(Linkage linkage, double source_weight,
                                         double target_weight) {
  return linkage == Linkage::weighted || linkage == Linkage::median
             ? 0.5
             : source_weight / (source_weight + target_weight);
}

/// Under a Euclidean linkage, cost(a, b) = ||center_a - center_b||^2 / (divisor_a + divisor_b).
/// Returns the divisor of a cluster. For Ward linkage and the cluster weights w_a and w_b,
/// 1 / (divisor_a + divisor_b) = 2 w_a w_b / (w_a + w_b).
constexpr double compute_cost_divisor(Linkage linkage, double weight) {
  return linkage == Linkage::ward ? 0.5 / weight : 0.5;
}

}  // namespace mlx::classic::hierarchy
