// The description of a split during the fit, in ranks.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace mlx::classic::tree {

struct SplitRecord {
  /// See criterion.hpp. Higher is better.
  double proxy_improvement = -std::numeric_limits<double>::infinity();
  /// -1 until a valid split is known.
  std::int32_t feature = -1;
  /// Ranks up to `left_rank` go left. `right_rank` is the next rank in the node.
  std::uint32_t left_rank = 0, right_rank = 0;
  bool missing_go_to_left = false;
  /// Set for a random split. Other thresholds are the midpoint of the two ranks' values.
  std::optional<double> threshold;
  /// For a categorical feature, the ranks that go left, ascending. They replace the threshold.
  std::vector<std::uint32_t> left_categories;
};

}  // namespace mlx::classic::tree
