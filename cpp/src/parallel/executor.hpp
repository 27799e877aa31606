// Parallel loops with cancellation and progress reports. Algorithms use threads only through these.
//
// A loop is divided into chunks whose bounds do not depend on the number of threads. A result that
// is combined in chunk order therefore has the same bits at any thread count.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "mlx/classic/execution.hpp"

namespace mlx::classic::parallel {

/// The iterations [begin, end) of a loop. `index` is the position among the loop's chunks.
struct Chunk {
  std::size_t index, begin, end;
  /// The thread that runs the chunk, in [0, Executor::n_threads()). 0 is the calling thread. It
  /// varies between runs, so use it only to select scratch memory.
  std::size_t worker_index;

  std::size_t size() const { return end - begin; }
};

/// The division of a loop into chunks.
struct ChunkSchedule {
  /// `iteration_ns` is the estimated time of one iteration. It keeps short loops serial, and chunks
  /// short enough for load balancing and cancellation. A chunk has at most `max_grain` iterations.
  ChunkSchedule(std::size_t iteration_count, double iteration_ns, std::size_t max_grain = 1024);

  std::size_t n_chunks() const { return base::ceil_div(n_iterations, grain); }
  /// Returns chunk `index`, assigned to the thread `worker_index`.
  Chunk make_chunk(std::size_t index, std::size_t worker_index) const {
    return {index, index * grain, std::min(n_iterations, (index + 1) * grain), worker_index};
  }

  std::size_t n_iterations;
  /// The number of iterations in each chunk but the last.
  std::size_t grain;
  /// The estimated serial time of the loop.
  double total_ns;
};

/// Runs the loops of one public call, with the threads and callbacks of its Execution.
class Executor {
 public:
  /// Borrows `execution`. Throws InvalidArgument if its n_jobs is 0.
  explicit Executor(const Execution& execution);
  explicit Executor(Execution&&) = delete;

  /// The maximum number of threads in a loop. It is computed on first use.
  std::size_t n_threads();

  /// Calls body(const Chunk&) for each chunk, in parallel. If a call throws, the remaining chunks
  /// are skipped and the exception is rethrown here.
  template <class Body>
  void for_each_chunk(const ChunkSchedule& schedule, const Body& body) {
    run_chunks(schedule, std::cref(body));
  }

  /// Calls body(i) for each iteration i, in parallel.
  template <class Body>
  void parallel_for(const ChunkSchedule& schedule, const Body& body) {
    for_each_chunk(schedule, [&](const Chunk& chunk) {
      for (std::size_t i = chunk.begin, end = chunk.end; i < end; ++i) body(i);
    });
  }

  /// Returns the sum of body(const Chunk&) over all chunks, added in chunk order.
  template <class Body>
  double parallel_sum(const ChunkSchedule& schedule, const Body& body) {
    std::vector<double> chunk_sums(schedule.n_chunks());
    for_each_chunk(schedule, [&](const Chunk& chunk) { chunk_sums[chunk.index] = body(chunk); });
    return std::accumulate(chunk_sums.begin(), chunk_sums.end(), 0.0);
  }

  /// Calls Execution::check_cancellation, which may throw, at most every 100 ms. Loops do this
  /// between chunks. Serial code that may run for longer must call it, on the calling thread.
  void check_cancellation();
  /// The overload for the body of a long-running `chunk`, on any thread. It also throws if another
  /// chunk has failed.
  void check_cancellation(const Chunk& chunk);

  /// Returns the options for a single-threaded Executor that runs inside `chunk`, and that is
  /// canceled together with this one.
  Execution make_nested_execution(const Chunk& chunk) {
    has_nested_execution_ = true;
    return {/*n_jobs=*/1, [this, chunk] { check_cancellation(chunk); }, /*progress=*/{}};
  }

  /// Calls Execution::progress, if it is set. Only the calling thread may do so.
  void report_progress(std::string_view stage, std::size_t completed, std::size_t total) const;

 private:
  using Clock = std::chrono::steady_clock;
  using ChunkBody = std::function<void(const Chunk&)>;

  void run_chunks(const ChunkSchedule& schedule, const ChunkBody& body);
  void run_chunks_on_pool(const ChunkSchedule& schedule, const ChunkBody& body,
                          std::size_t worker_count);
  /// Records `work_ns` of estimated work on the calling thread, and checks for cancellation once
  /// enough has accumulated.
  void record_work(double work_ns);

  const Execution& execution_;
  /// 0 until n_threads() is first called.
  std::size_t n_threads_ = 0;
  /// Whether a chunk of the current loop has thrown, and whether one called make_nested_execution.
  std::atomic<bool> has_failed_{false}, has_nested_execution_{false};
  /// The estimated work since record_work last checked for cancellation.
  double unchecked_work_ns_ = 0;
  Clock::time_point last_check_time_ = Clock::now();
};

/// One T for each thread of an Executor. Each is copied from `prototype` on first use.
template <class T>
class PerWorker {
 public:
  explicit PerWorker(Executor& executor, T prototype = T())
      : prototype_(std::move(prototype)), slots_(executor.n_threads()) {}

  /// The value of the thread that runs `chunk`.
  T& operator[](const Chunk& chunk) {
    auto& slot = slots_[chunk.worker_index];
    if (!slot) slot = std::make_unique<CacheAligned>(CacheAligned{prototype_});
    return slot->value;
  }

  /// Calls visit(T&) for each value that has been used.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (auto& slot : slots_) {
      if (slot) visit(slot->value);
    }
  }

 private:
  /// Prevents false sharing.
  struct alignas(64) CacheAligned {
    T value;
  };

  T prototype_;
  std::vector<std::unique_ptr<CacheAligned>> slots_;
};

}  // namespace mlx::classic::parallel
