#include "parallel/reduce.hpp"

#include <gtest/gtest.h>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

TEST(ParallelReduce, MergesInChunkOrderAtAnyThreadCount) {
  const parallel::ChunkSchedule schedule(23, /*iteration_ns=*/1e6, /*max_grain=*/1);
  const auto get_term = [](std::size_t chunk_index, std::size_t i) {
    return 1 / double(3 + 7 * chunk_index + i);
  };
  // The largest size needs several batches of chunks.
  for (const std::size_t size : {0, 1, 513, 100'001}) {
    parallel::SumAccumulator expected(size);
    for (std::size_t chunk_index = 0; chunk_index < schedule.n_chunks(); ++chunk_index) {
      for (std::size_t i = 0; i < size; ++i) expected[i] += get_term(chunk_index, i);
    }
    for (const int n_jobs : {1, 2, 8}) {
      TestExecution threads(n_jobs);
      const parallel::SumAccumulator actual = parallel::parallel_reduce(
          threads.executor, schedule, parallel::SumAccumulator(size),
          [&](const parallel::Chunk& chunk, parallel::SumAccumulator& sums) {
            for (std::size_t i = 0; i < size; ++i) sums[i] += get_term(chunk.index, i);
          });
      EXPECT_TRUE(actual == expected) << "size = " << size << ", n_jobs = " << n_jobs;
    }
  }
}

}  // namespace
}  // namespace mlx::classic
