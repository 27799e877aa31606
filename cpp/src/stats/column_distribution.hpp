// The empirical distribution of one feature, and the statistics that Gower's distance needs.
// They do not depend on the order of the rows, even in rounding.
#pragma once

#include "base/buffer.hpp"
#include "parallel/executor.hpp"
#include "stats/weighted_median.hpp"

namespace mlx::classic::stats {

class ColumnDistribution {
 public:
  /// The values must be finite. The weights must be positive, and `samples` sorted by weight.
  ColumnDistribution(parallel::Executor& executor, base::Buffer<WeightedValue> samples);

  bool empty() const { return values_.empty(); }
  /// max - min, or 0 if there are no values.
  double get_range() const;
  /// The range without outliers. Those are up to 3 distinct values at each end that together hold
  /// at most 10% of the weight, and are each more than 5 such ranges away from the other values.
  double compute_inlier_range() const;
  /// The fraction of the total weight that samples equal to `value` have.
  double get_probability(double value) const;
  /// The probability that two independent draws differ.
  double compute_mismatch_probability() const;
  /// The mean of min(abs(a - b) / range, max_difference) over two independent draws. `range` > 0.
  double compute_expected_difference(double range, double max_difference) const;

 private:
  /// The distinct values, ascending, each with its probability as the weight.
  base::Buffer<WeightedValue> values_;
};

}  // namespace mlx::classic::stats
