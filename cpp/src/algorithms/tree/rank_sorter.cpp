#include "algorithms/tree/rank_sorter.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "simd/types.hpp"

namespace mlx::classic::tree {
namespace {

/// The number of bits needed to represent `value`, and 1 for 0.
int get_bit_width(std::size_t value) { return 64 - __builtin_clzll(value | 1); }

}  // namespace

const IndexedRank* RankSorter::sort_ranks(const std::uint32_t* ranks, std::size_t count,
                                          RankRange range) {
  // The SIMD kernel takes up to 8 vectors of 24-bit ranks.
  if (count > 8 * n_float_lanes_ || range.high >= 1 << 24) return radix_sort(ranks, count, range);
  std::int32_t positions[8 * simd::kMaxLanes];
  kernels_.compute_sorted_positions(ranks, count, positions);
  IndexedRank* sorted = base::ensure_capacity(buffer_, count);
  for (std::uint32_t i = 0; i < count; ++i) sorted[positions[i]] = {ranks[i], i};
  return sorted;
}

/// Least significant digit first. Digits are smaller for a small `count`, so that the cost of the
/// histograms does not dominate.
const IndexedRank* RankSorter::radix_sort(const std::uint32_t* ranks, std::size_t count,
                                          RankRange range) {
  constexpr int kMaxDigitBits = 11;
  const int key_bits = get_bit_width(range.high - range.low);
  const int n_passes = static_cast<int>(
      base::ceil_div(key_bits, std::clamp(get_bit_width(count) + 1, 8, kMaxDigitBits)));
  const int digit_bits = static_cast<int>(base::ceil_div(key_bits, n_passes));
  const std::uint32_t mask = (1U << digit_bits) - 1, low = range.low;
  // Each pass also builds the histogram of the next pass's digit.
  std::uint32_t histograms[2][1 << kMaxDigitBits];
  std::uint32_t *offsets = histograms[0], *next_counts = histograms[1];
  std::fill_n(offsets, mask + 1, 0);
  for (std::size_t i = 0; i < count; ++i) ++offsets[(ranks[i] - low) & mask];
  IndexedRank *target = base::ensure_capacity(buffer_, 2 * count), *source = target + count;
  for (int pass = 0; pass < n_passes; ++pass) {
    for (std::uint32_t digit = 0, sum = 0; digit <= mask; ++digit)
      sum += std::exchange(offsets[digit], sum);
    const auto scatter_entries = [&, shift = pass * digit_bits](auto get_entry,
                                                                auto has_next_pass) {
      if (has_next_pass) std::fill_n(next_counts, mask + 1, 0);
      for (std::uint32_t i = 0; i < count; ++i) {
        const IndexedRank entry = get_entry(i);
        const std::uint32_t digits = (entry.rank - low) >> shift;
        target[offsets[digits & mask]++] = entry;
        if (has_next_pass) ++next_counts[digits >> digit_bits & mask];
      }
    };
    const auto run_pass = [&](auto get_entry) {
      pass + 1 < n_passes ? scatter_entries(get_entry, std::true_type{})
                          : scatter_entries(get_entry, std::false_type{});
    };
    if (pass == 0) {
      run_pass([&](std::uint32_t i) { return IndexedRank{ranks[i], i}; });
    } else {
      run_pass([&](std::uint32_t i) { return source[i]; });
    }
    std::swap(source, target);
    std::swap(offsets, next_counts);
  }
  return source;
}

}  // namespace mlx::classic::tree
