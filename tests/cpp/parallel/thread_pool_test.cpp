#include "parallel/thread_pool.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace mlx::classic {
namespace {

TEST(ThreadPool, WakesSleepingWorkersAndWaitsForThem) {
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> started_count{0}, finished_count{0};
    parallel::run_on_pool(/*pool_size=*/4, /*worker_count=*/3, [&](std::size_t worker_index) {
      EXPECT_LT(worker_index, 3U);
      // A barrier: waits until all three workers have started.
      for (++started_count; started_count < 3;) std::this_thread::yield();
      if (worker_index != 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      ++finished_count;
    });
    EXPECT_EQ(finished_count, 3);
    // Lets the idle workers go to sleep before the next round.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TEST(ThreadPool, SkipsWorkersThatHaveNotStarted) {
  constexpr int kJobCount = 2000, kPoolSize = 16;
  std::atomic<int> call_count{0};
  for (int job = 0; job < kJobCount; ++job)
    parallel::run_on_pool(kPoolSize, kPoolSize, [&](std::size_t) { ++call_count; });
  const int final_count = call_count;
  EXPECT_GE(final_count, kJobCount);
  EXPECT_LT(final_count, kJobCount * kPoolSize);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  EXPECT_EQ(call_count, final_count);
}

TEST(ThreadPool, ParallelSecondsIncludeWorkTime) {
  const double initial_seconds = parallel::get_parallel_seconds();
  parallel::run_on_pool(
      /*pool_size=*/2, /*worker_count=*/2,
      [](std::size_t) { std::this_thread::sleep_for(std::chrono::milliseconds(3)); });
  EXPECT_GE(parallel::get_parallel_seconds() - initial_seconds, 0.003);
}

}  // namespace
}  // namespace mlx::classic
