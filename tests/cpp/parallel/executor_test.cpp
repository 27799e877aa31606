#include "parallel/executor.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

#include "datasets.hpp"
#include "mlx/classic/errors.hpp"

namespace mlx::classic {
namespace {

TEST(Executor, SumIsIndependentOfThreadCount) {
  const data::DenseMatrix values = make_dataset(DatasetKind::heavy_tails, 100001, 1);
  const parallel::ChunkSchedule schedule(values.rows(), /*iteration_ns=*/100);
  const auto compute_sum = [&](int n_jobs) {
    return TestExecution(n_jobs).executor.parallel_sum(schedule, [&](const parallel::Chunk& chunk) {
      return std::accumulate(values[chunk.begin], values[chunk.end], 0.0);
    });
  };
  for (const int n_jobs : {2, 3, 8}) EXPECT_EQ(compute_sum(n_jobs), compute_sum(1));
}

TEST(Executor, RunsEachIterationOnce) {
  std::vector<int> visit_counts(9999);
  const parallel::ChunkSchedule schedule(visit_counts.size(), /*iteration_ns=*/1e4,
                                         /*max_grain=*/7);
  TestExecution(8).executor.parallel_for(schedule, [&](std::size_t i) { ++visit_counts[i]; });
  EXPECT_EQ(visit_counts, std::vector(visit_counts.size(), 1));
}

TEST(ChunkSchedule, SplitsMillisecondLoopButNotMicrosecondLoop) {
  EXPECT_GE(parallel::ChunkSchedule(1000, /*iteration_ns=*/2e3).n_chunks(), 32U);
  EXPECT_EQ(parallel::ChunkSchedule(1000, /*iteration_ns=*/10).n_chunks(), 1U);
}

TEST(Executor, RethrowsExceptionFromChunk) {
  const auto throw_in_one_chunk = [](const parallel::Chunk& chunk) {
    if (chunk.index == 77) throw InvalidArgument("chunk 77 failed");
  };
  const parallel::ChunkSchedule schedule(100, /*iteration_ns=*/1e6, /*max_grain=*/1);
  EXPECT_THROW(TestExecution(3).executor.for_each_chunk(schedule, throw_in_one_chunk),
               InvalidArgument);
}

TEST(Executor, CancellationCallbackRunsOnCallingThreadAndStopsLoop) {
  constexpr int kChunkCount = 10000;
  const auto calling_thread_id = std::this_thread::get_id();
  TestExecution threads;
  threads.execution.check_cancellation = [&] {
    EXPECT_EQ(std::this_thread::get_id(), calling_thread_id);
    throw std::runtime_error("canceled");
  };
  std::atomic<int> completed_count{0};
  const auto run_slow_chunk = [&](const parallel::Chunk&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    ++completed_count;
  };
  const parallel::ChunkSchedule schedule(kChunkCount, /*iteration_ns=*/1e6, /*max_grain=*/1);
  EXPECT_THROW(threads.executor.for_each_chunk(schedule, run_slow_chunk), std::runtime_error);
  EXPECT_LT(completed_count, kChunkCount);
}

TEST(Executor, ConcurrentAndNestedLoopsAreIndependent) {
  const auto sum_40_terms = [](int n_jobs, const auto& get_term) {
    return TestExecution(n_jobs).executor.parallel_sum(
        parallel::ChunkSchedule(40, /*iteration_ns=*/1e6, /*max_grain=*/1),
        [&](const parallel::Chunk&) { return get_term(); });
  };
  const auto check_nested_sum = [&](int n_jobs) {
    EXPECT_EQ(sum_40_terms(n_jobs, [&] { return sum_40_terms(2, [] { return 1.0; }); }), 40 * 40);
  };
  std::thread concurrent_caller(check_nested_sum, 3);
  check_nested_sum(2);
  concurrent_caller.join();
}

TEST(Executor, CancelsNestedExecutionOnWorkerThread) {
  const Execution execution{/*n_jobs=*/2, [] { throw std::runtime_error("canceled"); }, {}};
  parallel::Executor executor(execution);
  std::atomic<bool> has_worker_started{false};
  // The calling thread finishes its chunk, while the worker's chunk ends only by cancellation.
  const auto run_chunk = [&](const parallel::Chunk& chunk) {
    const Execution nested_execution = executor.make_nested_execution(chunk);
    while (chunk.worker_index == 0 && !has_worker_started) std::this_thread::yield();
    while (chunk.worker_index != 0) {
      has_worker_started = true;
      nested_execution.check_cancellation();
    }
  };
  EXPECT_THROW(executor.for_each_chunk(
                   parallel::ChunkSchedule(2, /*iteration_ns=*/1e9, /*max_grain=*/1), run_chunk),
               std::runtime_error);
}

}  // namespace
}  // namespace mlx::classic
