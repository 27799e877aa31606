#include "stats/column_distribution.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "parallel/radix_sort.hpp"

namespace mlx::classic::stats {
namespace {

/// Merges equal values in a hash table with linear probing, to reduce the cost of the sort. Leaves
/// `samples` unchanged if there are more than kMaxDistinctCount distinct values.
void merge_repeated_values(base::Buffer<WeightedValue>& samples) {
  constexpr int kSlotBits = 12;
  constexpr std::size_t kSlotCount = 1 << kSlotBits, kMaxDistinctCount = kSlotCount / 4;
  if (samples.size() <= kSlotCount) return;
  // A weight of 0 marks a free slot.
  base::Buffer<WeightedValue> slots(kSlotCount, WeightedValue{0, 0});
  std::size_t distinct_count = 0;
  for (const WeightedValue& sample : samples) {
    const double value = sample.value + 0.0;  // Converts -0 to 0.
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    // Fibonacci hashing: the factor is 2^64 divided by the golden ratio.
    std::size_t index = ((bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15) >> (64 - kSlotBits);
    while (slots[index].weight > 0 && slots[index].value != value) index = (index + 1) % kSlotCount;
    if (slots[index].weight == 0 && ++distinct_count > kMaxDistinctCount) return;
    slots[index] = {value, slots[index].weight + sample.weight};
  }
  const auto is_free = [](const WeightedValue& slot) { return slot.weight == 0; };
  slots.erase(std::remove_if(slots.begin(), slots.end(), is_free), slots.end());
  samples = std::move(slots);
}

}  // namespace

ColumnDistribution::ColumnDistribution(parallel::Executor& executor,
                                       base::Buffer<WeightedValue> samples) {
  merge_repeated_values(samples);
  // The sort is stable, so the weights of equal values are added in sorted order.
  parallel::radix_sort(executor, samples,
                       [](const WeightedValue& sample) { return std::abs(sample.value); });
  const auto is_negative = [](const WeightedValue& sample) { return sample.value < 0; };
  // Orders by signed value: negative values fill values_ downward from `low`, and the others upward
  // from `high`.
  values_.resize(samples.size());
  std::size_t low = std::count_if(samples.begin(), samples.end(), is_negative), high = low;
  for (const WeightedValue& sample : samples) {
    const std::size_t sign_bit = is_negative(sample) ? 1 : 0;  // A branch would be unpredictable.
    low -= sign_bit;
    values_[high - sign_bit * (high - low)] = sample;
    high += 1 - sign_bit;
  }

  std::size_t distinct_count = 0;
  double total_weight = 0;
  for (const WeightedValue sample : values_) {
    if (distinct_count > 0 && values_[distinct_count - 1].value == sample.value) {
      values_[distinct_count - 1].weight += sample.weight;
    } else {
      values_[distinct_count++] = sample;
    }
    total_weight += sample.weight;
  }
  values_.resize(distinct_count);
  for (WeightedValue& distinct : values_) distinct.weight /= total_weight;
}

double ColumnDistribution::get_range() const {
  return empty() ? 0 : values_.back().value - values_.front().value;
}

double ColumnDistribution::compute_inlier_range() const {
  constexpr std::size_t kMaxOutliersPerEnd = 3;
  // The 1e-9 admits exactly 10% despite rounding.
  constexpr double kMaxOutlierProbability = 0.1 + 1e-9, kMinSeparation = 5;
  const std::size_t count = values_.size();
  // Tries each interval [low, high] of inliers. `probability` is the weight outside it.
  double inlier_range = get_range(), low_probability = 0;
  for (std::size_t low = 0; low <= kMaxOutliersPerEnd && low + 1 < count; ++low) {
    double probability = low_probability;
    for (std::size_t high = count - 1; high > low && count - 1 - high <= kMaxOutliersPerEnd &&
                                       probability <= kMaxOutlierProbability;
         --high) {
      const double range = values_[high].value - values_[low].value;
      const auto is_separated = [&](std::size_t i) {
        return values_[i + 1].value - values_[i].value > kMinSeparation * range;
      };
      if ((low == 0 || is_separated(low - 1)) && (high == count - 1 || is_separated(high)))
        inlier_range = std::min(inlier_range, range);
      probability += values_[high].weight;
    }
    low_probability += values_[low].weight;
  }
  return inlier_range;
}

double ColumnDistribution::get_probability(double value) const {
  const auto match = std::find_if(values_.begin(), values_.end(),
                                  [&](const WeightedValue& entry) { return entry.value == value; });
  return match == values_.end() ? 0 : match->weight;
}

double ColumnDistribution::compute_mismatch_probability() const {
  // Sorted by probability, so that rounding does not depend on the categories' codes.
  std::vector<double> probabilities(values_.size());
  for (std::size_t i = 0; i < values_.size(); ++i) probabilities[i] = values_[i].weight;
  std::sort(probabilities.begin(), probabilities.end());
  // Sums over the unordered pairs of distinct values, each of which has two orders.
  double total = 0, cumulative = 0;
  for (const double probability : probabilities) {
    total += probability * cumulative;
    cumulative += probability;
  }
  return 2 * total;
}

double ColumnDistribution::compute_expected_difference(double range, double max_difference) const {
  // The window holds the lower values whose differences from the current one are not clipped.
  // `window_sum` is the weighted sum of those differences. `total` counts each pair in one order
  // only.
  const double window_width = range * max_difference;
  double total = 0, window_sum = 0, window_weight = 0, clipped_weight = 0;
  for (std::size_t i = 1, window_begin = 0; i < values_.size(); ++i) {
    const double value = values_[i].value, previous = values_[i - 1].value;
    window_weight += values_[i - 1].weight;
    for (; window_begin < i && value - values_[window_begin].value > window_width; ++window_begin) {
      window_sum -= values_[window_begin].weight * (previous - values_[window_begin].value);
      window_weight -= values_[window_begin].weight;
      clipped_weight += values_[window_begin].weight;
    }
    if (window_begin == i) {
      window_sum = window_weight = 0;  // Discards the rounding errors of the subtractions.
    } else {
      window_sum += window_weight * (value - previous);
      total += values_[i].weight * window_sum / range;
    }
    if (window_begin > 0) total += values_[i].weight * clipped_weight * max_difference;
  }
  return 2 * total;
}

}  // namespace mlx::classic::stats
