#include "parallel/executor.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <thread>

#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "parallel/thread_pool.hpp"
#include "parallel/threads.hpp"

namespace mlx::classic::parallel {
namespace {

/// The bounds on a chunk's estimated time. They amortize scheduling, and keep cancellation prompt.
constexpr double kMinChunkNs = 5e4, kMaxChunkNs = 2e6;
/// Enough chunks to distribute a short loop over many cores.
constexpr double kTargetChunkCount = 32;
/// The minimum work for which a loop uses another thread.
constexpr double kMinWorkPerThreadNs = 1e4;
/// libgomp exits the process if it cannot start a thread.
constexpr int kMaxThreads = 1024;

constexpr auto kCancellationInterval = std::chrono::milliseconds(100);
/// The minimum work between two reads of the clock, which would otherwise dominate a tiny loop.
constexpr double kMinWorkPerClockReadNs = 1e4;
/// Added to the estimated work of each chunk, so that chunks of negligible work also lead to a
/// cancellation check.
constexpr double kChunkOverheadNs = 500;
/// How long the calling thread sleeps between checks while it waits for the workers.
constexpr auto kWaitInterval = std::chrono::microseconds(20);

/// The cores that affinity, the OpenMP settings and the cgroup quota all allow.
int count_usable_cores() {
  return static_cast<int>(
      std::min<double>(get_allowed_core_count(), std::ceil(base::get_system_limits().cpu_cores)));
}

/// The chunk indices [next, end) that remain for one worker. A worker finishes its range before it
/// steals from the others, so repeated loops find their data in the cache of the same core.
struct alignas(64) WorkRange {
  std::atomic<std::size_t> next;
  std::size_t end;
};

/// Unwinds a chunk after another chunk has failed.
struct ChunkCanceled : std::exception {};

}  // namespace

ChunkSchedule::ChunkSchedule(std::size_t iteration_count, double iteration_ns,
                             std::size_t max_grain)
    : n_iterations(iteration_count), total_ns(double(iteration_count) * iteration_ns) {
  const double chunk_ns = std::clamp(total_ns / kTargetChunkCount, kMinChunkNs, kMaxChunkNs);
  grain = static_cast<std::size_t>(std::clamp(chunk_ns / iteration_ns, 1.0, double(max_grain)));
}

Executor::Executor(const Execution& execution) : execution_(execution) {
  base::check_argument(execution.n_jobs != 0,
                       "n_jobs must not be 0; use 1 for one thread or -1 for all cores");
}

std::size_t Executor::n_threads() {
  if (n_threads_ == 0) {
    const int n_jobs = execution_.n_jobs.value_or(-1);
    // As in joblib, -1 means all cores, -2 all but one, and so on.
    n_threads_ =
        std::clamp(n_jobs > 0 ? n_jobs : count_usable_cores() + 1 + n_jobs, 1, kMaxThreads);
  }
  return n_threads_;
}

void Executor::check_cancellation() {
  if (!execution_.check_cancellation || Clock::now() - last_check_time_ < kCancellationInterval)
    return;
  execution_.check_cancellation();
  last_check_time_ = Clock::now();
}

void Executor::check_cancellation(const Chunk& chunk) {
  if (has_failed_) throw ChunkCanceled();
  if (chunk.worker_index == 0) check_cancellation();
}

void Executor::report_progress(std::string_view stage, std::size_t completed,
                               std::size_t total) const {
  if (execution_.progress) execution_.progress(stage, completed, total);
}

void Executor::record_work(double work_ns) {
  unchecked_work_ns_ += kChunkOverheadNs + work_ns;
  if (unchecked_work_ns_ < kMinWorkPerClockReadNs) return;
  unchecked_work_ns_ = 0;
  check_cancellation();
}

void Executor::run_chunks(const ChunkSchedule& schedule, const ChunkBody& body) {
  const std::size_t n_chunks = schedule.n_chunks();
  const std::size_t max_workers =
      std::min(n_chunks, static_cast<std::size_t>(schedule.total_ns / kMinWorkPerThreadNs));
  if (max_workers >= 2 && n_threads() >= 2)
    return run_chunks_on_pool(schedule, body, std::min(max_workers, n_threads()));
  for (std::size_t index = 0; index < n_chunks; ++index) {
    body(schedule.make_chunk(index, /*worker_index=*/0));
    record_work(schedule.total_ns / double(n_chunks));
  }
}

void Executor::run_chunks_on_pool(const ChunkSchedule& schedule, const ChunkBody& body,
                                  std::size_t worker_count) {
  const std::size_t n_chunks = schedule.n_chunks();
  std::vector<WorkRange> ranges(worker_count);
  for (std::size_t i = 0; i < worker_count; ++i) {
    ranges[i].next = n_chunks * i / worker_count;
    ranges[i].end = n_chunks * (i + 1) / worker_count;
  }
  std::exception_ptr first_error;
  const auto capture_error = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      if (!has_failed_.exchange(true)) first_error = std::current_exception();
    }
  };
  std::atomic<std::size_t> n_completed{0};
  has_nested_execution_ = false;
  const auto run_worker = [&](std::size_t worker_index) {
    std::size_t n_completed_by_worker = 0;
    for (std::size_t offset = 0; offset < worker_count; ++offset) {
      WorkRange& range = ranges[(worker_index + offset) % worker_count];
      for (std::size_t index = range.next++; index < range.end && !has_failed_;
           index = range.next++) {
        capture_error([&] {
          body(schedule.make_chunk(index, worker_index));
          if (worker_index == 0) record_work(schedule.total_ns / double(n_chunks));
        });
        ++n_completed_by_worker;
      }
    }
    n_completed += n_completed_by_worker;
    // A nested execution may be an entire fit, and only the calling thread can check for
    // cancellation. So that thread keeps checking until the other threads have finished.
    while (worker_index == 0 && has_nested_execution_ && n_completed < n_chunks && !has_failed_) {
      std::this_thread::sleep_for(kWaitInterval);
      capture_error([&] { check_cancellation(); });
    }
  };
  run_on_pool(n_threads_, worker_count, std::cref(run_worker));
  if (has_failed_.exchange(false)) std::rethrow_exception(first_error);
}

}  // namespace mlx::classic::parallel
