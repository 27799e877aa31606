// Parallel stream compaction: selects the elements that satisfy a predicate, preserving their
// order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "base/buffer.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::parallel {

/// Returns get_value(i) for each i in [0, count) that satisfies is_selected(i). Both functions are
/// called for every i, because a branch on is_selected(i) would often be mispredicted.
template <class GetValue, class Predicate>
auto parallel_compact(Executor& executor, std::size_t count, const GetValue& get_value,
                      const Predicate& is_selected) {
  using Value = decltype(get_value(count));
  const ChunkSchedule schedule(count, /*iteration_ns=*/2, /*max_grain=*/1 << 13);
  // Each chunk compacts into its own range of `scratch`. The ranges are then concatenated.
  base::Buffer<Value> scratch(count);
  std::vector<std::size_t> offsets(schedule.n_chunks() + 1);
  executor.for_each_chunk(schedule, [&](const Chunk& chunk) {
    Value *const first = &scratch[chunk.begin], *out = first;
    for (std::size_t i = chunk.begin, end = chunk.end; i < end; ++i) {
      const auto increment = static_cast<std::size_t>(is_selected(i));
      *out = get_value(i);
      out += increment;
    }
    offsets[chunk.index + 1] = out - first;
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  base::Buffer<Value> result(offsets.back());
  executor.for_each_chunk(schedule, [&](const Chunk& chunk) {
    const std::size_t offset = offsets[chunk.index];
    std::copy_n(&scratch[chunk.begin], offsets[chunk.index + 1] - offset, result.data() + offset);
  });
  return result;
}

/// Returns each i in [0, count) that satisfies is_selected(i), in ascending order.
template <class Predicate>
base::Buffer<std::size_t> find_indices_if(Executor& executor, std::size_t count,
                                          const Predicate& is_selected) {
  return parallel_compact(executor, count, [](std::size_t i) { return i; }, is_selected);
}

/// Returns the elements of `values` that satisfy is_selected(element).
template <class T, class Predicate>
base::Buffer<T> parallel_filter(Executor& executor, const base::Buffer<T>& values,
                                const Predicate& is_selected) {
  const T* data = values.data();
  return parallel_compact(
      executor, values.size(), [=](std::size_t i) { return data[i]; },
      [&, data](std::size_t i) { return is_selected(data[i]); });
}

}  // namespace mlx::classic::parallel
