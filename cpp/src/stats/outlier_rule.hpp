// The threshold and constants of the rule that mlx/classic/outliers.hpp defines.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

namespace mlx::classic::stats {

/// An outlier is more than this many reference distances from the median.
constexpr double kOutlierDistanceRatio = 5;

/// The minimum number of distinct values in a small cluster. A set of sentinel codes, such as 9997,
/// 9998 and 9999, has fewer.
constexpr std::size_t kMinClusterValueCount = 5;

/// Computes the outlier threshold from a stream of squared distances. A min-heap retains only those
/// above the reference distance.
class DistanceTail {
 public:
  /// The reference distance is the lowest that at most 1 / (3 sqrt(sample_count)) of `total_weight`
  /// exceeds.
  DistanceTail(double total_weight, double sample_count)
      : max_tail_weight_(total_weight / (3 * std::sqrt(sample_count))) {}

  void add_distance(double squared_distance, double weight) {
    if (squared_distance > squared_reference_ && weight > 0)
      insert_distance(squared_distance, weight);
  }

  /// Returns infinity if no distance exceeds the threshold.
  double get_squared_threshold() const {
    const double threshold = kOutlierDistanceRatio * kOutlierDistanceRatio * squared_reference_;
    return threshold > 0 && threshold < max_squared_distance_
               ? threshold
               : std::numeric_limits<double>::infinity();
  }

 private:
  /// A squared distance and its weight.
  using Entry = std::pair<double, double>;

  void insert_distance(double squared_distance, double weight) {
    max_squared_distance_ = std::max(max_squared_distance_, squared_distance);
    tail_.emplace(squared_distance, weight);
    for (tail_weight_ += weight; tail_weight_ > max_tail_weight_ && !tail_.empty(); tail_.pop()) {
      squared_reference_ = tail_.top().first;
      tail_weight_ -= tail_.top().second;
    }
  }

  double squared_reference_ = 0, max_squared_distance_ = 0;
  double tail_weight_ = 0, max_tail_weight_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> tail_;
};

}  // namespace mlx::classic::stats
