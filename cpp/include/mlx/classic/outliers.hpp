// The outlier rule, which excludes a sentinel such as 99999 from the scales that a fit estimates.
//
// Among n samples, the *reference distance* is the largest distance from the median after the
// farthest sqrt(n) / 3 samples are excluded. An outlier is a sample at more than 5 times that
// distance. There are no outliers among fewer than 9 samples, or if the reference distance is 0.
#pragma once

#include <cstdint>
#include <vector>

#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// Computes the squared distance above which a sample is an outlier. For distributed data, it is
/// enough to pass the farthest samples, and one entry of distance 0 with the weight of all others.
/// @param squared_distances Squared distances from the median, of shape (n_entries,).
/// @param sample_weight Of shape (n_entries,), or empty for equal weights.
/// @param sample_count The number n of samples that the entries represent.
/// @return The squared threshold, or infinity if there are no outliers.
/// @throws InvalidArgument if `sample_weight` is invalid.
double compute_outlier_threshold(Span<double> squared_distances, Span<double> sample_weight,
                                 double sample_count);

/// Selects the outliers that belong to no small distant cluster. In the feature in which it
/// deviates most from `medians`, a cluster has several distinct nearby values, whereas a sentinel
/// repeats one.
/// @param outliers All outliers, of shape (n_outliers, n_features).
/// @param medians The medians of the features, of shape (n_features,).
/// @param distance_ratios Each outlier's distance divided by the threshold distance, of shape
///     (n_outliers,).
/// @return Row indices into `outliers`, in ascending order.
/// @throws InvalidArgument if `outliers` is sparse or the shapes differ.
std::vector<std::int64_t> select_isolated_outliers(const MatrixView& outliers, Span<double> medians,
                                                   Span<double> distance_ratios);

}  // namespace mlx::classic
