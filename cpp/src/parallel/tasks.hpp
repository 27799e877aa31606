// Runs independent tasks of unequal cost, such as the binary problems of a multiclass fit.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::parallel {

/// A task runs on thread `worker_index`, and at most `n_workers` tasks run concurrently.
struct WorkerInfo {
  std::size_t worker_index, n_workers;
};

/// Calls run_task(task index, Executor&, WorkerInfo) for each task, in descending order of its
/// estimated time in `task_ns`, and reports the progress as `stage`. A task that exceeds one
/// thread's part of the remaining time runs alone, with all threads. The others run concurrently,
/// with one thread each.
template <class RunTask>
void run_tasks(Executor& executor, std::string_view stage, const std::vector<double>& task_ns,
               const RunTask& run_task) {
  const std::size_t n_tasks = task_ns.size();
  std::vector<std::size_t> order(n_tasks);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return task_ns[a] > task_ns[b]; });

  double remaining_ns = std::accumulate(task_ns.begin(), task_ns.end(), 0.0);
  std::size_t n_completed = 0;
  for (; n_completed < n_tasks; ++n_completed) {
    const std::size_t task = order[n_completed];
    const bool needs_all_threads = task_ns[task] * double(executor.n_threads()) > remaining_ns;
    if (!needs_all_threads) break;
    executor.report_progress(stage, n_completed, n_tasks);
    run_task(task, executor, WorkerInfo{/*worker_index=*/0, /*n_workers=*/1});
    remaining_ns -= task_ns[task];
  }

  const std::size_t n_remaining = n_tasks - n_completed;
  // About the mean time of a task. Adding 1 avoids a division by zero here and in ChunkSchedule.
  const ChunkSchedule schedule(n_remaining, remaining_ns / double(n_remaining + 1) + 1,
                               /*max_grain=*/1);
  std::atomic<std::size_t> next_rank{n_completed};
  executor.for_each_chunk(schedule, [&](const Chunk& chunk) {
    // Not chunk.index, because chunks do not start in order.
    const std::size_t rank = next_rank++;
    if (chunk.worker_index == 0) executor.report_progress(stage, rank, n_tasks);
    const Execution nested_execution = executor.make_nested_execution(chunk);
    Executor nested_executor(nested_execution);
    run_task(order[rank], nested_executor, WorkerInfo{chunk.worker_index, executor.n_threads()});
  });
  executor.report_progress(stage, n_tasks, n_tasks);
}

}  // namespace mlx::classic::parallel
