// Validated sample weights, and weighted random sampling. A weight of k is equivalent to k copies
// of the sample, and a weight of 0 to removing it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::data {

class SampleWeights {
 public:
  /// Borrows `values`. If it is empty, every weight is 1. Otherwise, throws InvalidArgument unless
  /// it has `n_samples` finite, nonnegative weights with a positive sum.
  SampleWeights(Span<double> values, std::size_t n_samples);

  double operator[](std::size_t row) const { return values_.empty() ? 1.0 : values_[row]; }
  /// The weight multiplied by scale(), so that its products with distances cannot overflow.
  double scaled(std::size_t row) const { return (*this)[row] * scale_; }
  /// The power of two that maps the maximum weight into [1, 2). Multiplying by it is exact.
  double scale() const { return scale_; }

  /// The caller's array, which is empty unless has_values().
  Span<double> values() const { return values_; }
  bool has_values() const { return !values_.empty(); }
  std::size_t size() const { return n_samples_; }
  /// The sum of the unscaled weights.
  double total() const { return total_; }
  /// The lowest index of the maximum weight.
  std::size_t max_weight_row() const { return max_weight_row_; }
  /// The minimum and the count of the positive weights.
  double min_positive() const { return min_positive_; }
  std::size_t n_positive() const { return n_positive_; }

  /// Returns the ascending indices of the positive weights.
  std::vector<std::size_t> find_positive_rows() const;
  /// Whether all weights are integers, with a sum small enough to replace them by repeated rows.
  bool are_small_integers() const;

  /// Returns the weighted mean of get_value(row) over all rows.
  template <class GetValue>
  double compute_mean(const GetValue& get_value) const {
    double sum = 0;
    for (std::size_t row = 0; row < n_samples_; ++row) sum += scaled(row) * get_value(row);
    return sum / (total_ * scale_);
  }

 private:
  Span<double> values_;
  std::size_t n_samples_;
  double total_;
  double scale_ = 1;
  double min_positive_ = 1;
  std::size_t max_weight_row_ = 0;
  std::size_t n_positive_;
};

/// Converts an inertia that was summed with SampleWeights::scaled to the unscaled weights. Throws
/// InvalidArgument if it overflows float64.
double unscale_inertia(double scaled_inertia, const SampleWeights& weights);

/// Counts the clusters that have no sample of positive weight. `labels` are in [0, n_clusters).
template <class Labels>
std::int64_t count_empty_clusters(std::size_t n_clusters, const Labels& labels,
                                  const SampleWeights& weights) {
  std::vector<char> has_sample(n_clusters);
  auto n_empty = static_cast<std::int64_t>(n_clusters);
  for (std::size_t row = 0; row < labels.size() && n_empty > 0; ++row) {
    if (weights[row] > 0 && has_sample[labels[row]] == 0) {
      has_sample[labels[row]] = 1;
      --n_empty;
    }
  }
  return n_empty;
}

/// Draws row indices with replacement, with probabilities proportional to the weights.
class WeightedSampler {
 public:
  explicit WeightedSampler(const SampleWeights& weights);
  std::vector<std::size_t> sample(std::size_t count, base::Random& random) const;

 private:
  std::size_t n_samples_;
  /// Empty if there are no weights.
  std::vector<double> cumulative_weights_;
};

/// Draws `count` row indices without replacement, with probabilities proportional to the weights
/// (Efraimidis and Spirakis 2006). If `count` exceeds n_positive(), the drawn indices repeat.
std::vector<std::size_t> sample_without_replacement(const SampleWeights& weights, std::size_t count,
                                                    base::Random& random);

}  // namespace mlx::classic::data
