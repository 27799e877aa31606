// A parallel, stable, least-significant-digit radix sort.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::parallel {

/// Sorts `values` stably by get_key(value), which is an integer in [0, max_key].
template <class T, class GetKey>
void radix_sort(Executor& executor, base::Buffer<T>& values, std::uint64_t max_key,
                const GetKey& get_key) {
  constexpr int kDigitBits = 11;
  constexpr std::size_t kRadix = 1 << kDigitBits;
  if (values.size() < kRadix) {
    return std::stable_sort(values.begin(), values.end(),
                            [&](const T& a, const T& b) { return get_key(a) < get_key(b); });
  }
  base::Buffer<T> sorted(values.size());
  const ChunkSchedule schedule(values.size(), /*iteration_ns=*/3, /*max_grain=*/1 << 15);
  // Shape (n_chunks, kRadix): first a histogram of each chunk's digits, then its output offsets.
  std::vector<std::size_t> counters(schedule.n_chunks() * kRadix);
  for (int shift = 0; shift < 64 && max_key >> shift != 0; shift += kDigitBits) {
    // Calls visit(value, the counter for its chunk and digit) for each value.
    const auto visit_counters = [&](const auto& visit) {
      executor.for_each_chunk(schedule, [&](const Chunk& chunk) {
        std::size_t* chunk_counters = &counters[chunk.index * kRadix];
        for (std::size_t i = chunk.begin; i < chunk.end; ++i)
          visit(values[i], chunk_counters[(get_key(values[i]) >> shift) % kRadix]);
      });
    };
    std::fill(counters.begin(), counters.end(), 0);
    visit_counters([](const T& /*value*/, std::size_t& count) { ++count; });
    // An exclusive prefix sum, ordered by digit and then by chunk.
    std::size_t prefix_sum = 0;
    for (std::size_t digit = 0; digit < kRadix; ++digit) {
      for (std::size_t i = digit; i < counters.size(); i += kRadix)
        prefix_sum += std::exchange(counters[i], prefix_sum);
    }
    visit_counters([&](const T& value, std::size_t& offset) { sorted[offset++] = value; });
    values.swap(sorted);
  }
}

/// Sorts `values` stably by get_key(value), which is a nonnegative double. Such doubles have the
/// same order as their bit patterns.
template <class T, class GetKey>
void radix_sort(Executor& executor, base::Buffer<T>& values, const GetKey& get_key) {
  // The 33 bits that follow the sign bit, which is dropped so that -0 equals 0.
  const auto get_prefix = [&](const T& value) {
    std::uint64_t bits = 0;
    const double key = get_key(value);
    std::memcpy(&bits, &key, sizeof bits);
    return bits << 1 >> 31;
  };
  radix_sort(executor, values, /*max_key=*/~std::uint64_t{0} >> 31, get_prefix);
  // The prefix needs half the passes of the full key. A run of equal prefixes is usually short or
  // has equal keys, so the unsorted runs are finished with a comparison sort.
  const auto is_less = [&](const T& a, const T& b) { return get_key(a) < get_key(b); };
  for (auto end = values.begin();
       (end = std::is_sorted_until(end, values.end(), is_less)) != values.end();) {
    const auto has_other_prefix = [&, prefix = get_prefix(*end)](const T& value) {
      return get_prefix(value) != prefix;
    };
    const auto begin =
        std::find_if(std::make_reverse_iterator(end), values.rend(), has_other_prefix).base();
    end = std::find_if(end, values.end(), has_other_prefix);
    std::stable_sort(begin, end, is_less);
    executor.check_cancellation();
  }
}

}  // namespace mlx::classic::parallel
