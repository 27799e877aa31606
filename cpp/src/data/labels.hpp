// Class labels and cluster labels, which are integers from 0.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::data {

/// The label of a sample that is in no cluster.
constexpr std::int64_t kNoise = -1;

/// Returns max(y) + 1, or `min_classes` if that is greater. Throws InvalidArgument unless `y` has
/// `n_samples` nonnegative labels.
inline std::size_t count_classes(Span<std::int32_t> y, std::size_t n_samples,
                                 std::size_t min_classes = 0) {
  check_sample_count("y", y.size(), n_samples);
  std::uint32_t max_label = 0;  // unsigned, so that a negative label becomes the maximum
  for (const std::int32_t label : y) max_label = std::max(max_label, std::uint32_t(label));
  base::check_at_least("the labels in y", std::int32_t(max_label), 0);
  return std::max(min_classes, std::size_t(max_label) + 1);
}

/// Renumbers the clusters from 0 in order of first occurrence, and returns their count. Each label
/// must be in [0, label_bound) or be kNoise, which is unchanged.
inline std::size_t relabel_by_first_occurrence(std::vector<std::int64_t>& labels,
                                               std::size_t label_bound) {
  std::vector<std::int64_t> new_labels(label_bound, kNoise);
  std::int64_t n_clusters = 0;
  for (std::int64_t& label : labels) {
    if (label == kNoise) continue;
    if (new_labels[label] == kNoise) new_labels[label] = n_clusters++;
    label = new_labels[label];
  }
  return n_clusters;
}

/// Returns the ascending row indices of each cluster, without noise. `labels` must not be empty.
inline std::vector<std::vector<std::size_t>> group_rows_by_label(
    const std::vector<std::int64_t>& labels) {
  const std::int64_t max_label = *std::max_element(labels.begin(), labels.end());
  std::vector<std::vector<std::size_t>> cluster_rows(max_label + 1);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] != kNoise) cluster_rows[labels[row]].push_back(row);
  }
  return cluster_rows;
}

}  // namespace mlx::classic::data
