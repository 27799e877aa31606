// A parallel reduction into arrays of sums, with the same bits at any thread count.
//
// An accumulator is copyable, and has two methods:
//   size()                    the number of its elements, each of about one double
//   merge(other, begin, end)  adds the elements [begin, end) of `other` to its own
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "base/buffer.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::parallel {

/// Returns a schedule with at least `min_grain` rows per chunk, so that merging an accumulator
/// costs little relative to filling it. Its chunks may run long, so they must check for
/// cancellation.
inline ChunkSchedule make_reduction_schedule(std::size_t row_count, double row_ns,
                                             std::size_t min_grain) {
  ChunkSchedule schedule(row_count, row_ns);
  // About 128 chunks at most, each of a multiple of 64 rows.
  schedule.grain = base::round_up(std::max(min_grain, row_count / 128), 64);
  return schedule;
}

/// An accumulator of `count` independent sums, which are initially zero.
struct SumAccumulator : base::Buffer<double> {
  explicit SumAccumulator(std::size_t count = 0) : base::Buffer<double>(count, 0.0) {}

  void merge(const SumAccumulator& other, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) (*this)[i] += other[i];
  }
};

/// Calls accumulate(const Chunk&, Accumulator&) on a copy of `identity` for each chunk, and merges
/// the copies in chunk order. The chunks run in batches, which bounds the memory of the copies.
template <class Accumulator, class Accumulate>
Accumulator parallel_reduce(Executor& executor, const ChunkSchedule& schedule,
                            const Accumulator& identity, const Accumulate& accumulate) {
  // The memory budget of `partials`. It is exceeded if necessary to give each thread one element.
  constexpr std::size_t kMaxBatchBytes = 4 << 20;
  const std::size_t n_chunks = schedule.n_chunks();
  const std::size_t accumulator_bytes = identity.size() * sizeof(double);
  Accumulator total = identity;
  // The elements start empty, so that each is allocated by the thread that fills it. Adding 1
  // avoids a division by zero for an empty accumulator.
  std::vector<std::optional<Accumulator>> partials(
      std::min(n_chunks, std::max(executor.n_threads(), kMaxBatchBytes / (accumulator_bytes + 1))));
  for (std::size_t first_chunk = 0; first_chunk < n_chunks; first_chunk += partials.size()) {
    const std::size_t batch_size = std::min(partials.size(), n_chunks - first_chunk);
    const ChunkSchedule batch_schedule(batch_size, schedule.total_ns / double(n_chunks),
                                       /*max_grain=*/1);
    executor.for_each_chunk(batch_schedule, [&](const Chunk& task) {
      partials[task.index] = identity;
      accumulate(schedule.make_chunk(first_chunk + task.index, task.worker_index),
                 *partials[task.index]);
    });
    const ChunkSchedule merge_schedule(total.size(), double(batch_size), /*max_grain=*/512);
    executor.for_each_chunk(merge_schedule, [&](const Chunk& elements) {
      for (std::size_t i = 0; i < batch_size; ++i)
        total.merge(*partials[i], elements.begin, elements.end);
    });
  }
  return total;
}

}  // namespace mlx::classic::parallel
