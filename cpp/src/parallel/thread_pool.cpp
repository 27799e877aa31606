#include "parallel/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace mlx::classic::parallel {
namespace {

using Clock = std::chrono::steady_clock;

/// A fit's next loop usually starts sooner than a sleeping thread could wake up.
constexpr auto kSpinTimeout = std::chrono::microseconds(500);

/// The handshake between the calling thread and one worker.
class alignas(64) WorkerSlot {
 public:
  void offer_work(const ThreadWork& work) {
    work_ = &work;
    set_state(State::offered);
  }

  /// Withdraws the offer or, if the worker has accepted it, waits for the worker to finish.
  void finish_work() {
    State expected = State::offered;
    if (state_.compare_exchange_strong(expected, State::idle)) return;
    // Spins without yielding: on a busy core, a yield loses a time slice for a wait of
    // microseconds.
    wait_until([&] { return state_ == State::idle; }, /*pause=*/[] {});
  }

  void stop_worker() { set_state(State::stopped); }

  void run_worker(std::size_t index) {
    while (true) {
      wait_until([&] { return state_ != State::idle; }, std::this_thread::yield);
      State expected = State::offered;
      if (state_.compare_exchange_strong(expected, State::running)) {
        (*work_)(index);
        set_state(State::idle);
      } else if (expected == State::stopped) {
        return;
      }
    }
  }

 private:
  enum class State : std::uint8_t { idle, offered, running, stopped };

  void set_state(State state) {
    state_ = state;
    if (sleeping_thread_count_ == 0) return;
    // Taking the lock ensures that no sleeping thread is between its check and its wait.
    std::unique_lock(mutex_).unlock();
    state_changed_.notify_all();
  }

  template <class Predicate, class Pause>
  void wait_until(const Predicate& is_ready, const Pause& pause) {
    for (const auto deadline = Clock::now() + kSpinTimeout; Clock::now() < deadline; pause()) {
      if (is_ready()) return;
    }
    std::unique_lock lock(mutex_);
    ++sleeping_thread_count_;
    state_changed_.wait(lock, is_ready);
    --sleeping_thread_count_;
  }

  std::atomic<State> state_{State::idle};
  std::atomic<int> sleeping_thread_count_{0};
  const ThreadWork* work_ = nullptr;
  std::mutex mutex_;
  std::condition_variable state_changed_;
};

class ThreadPool {
 public:
  explicit ThreadPool(std::size_t thread_count)
      : slots_(std::make_shared<std::vector<WorkerSlot>>(thread_count)) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    for (WorkerSlot& slot : *slots_) slot.stop_worker();
  }

  /// Separate from the constructor, so that after a failure the destructor stops the started
  /// workers.
  void start_workers() {
    start_worker_threads(
        size(), [slots = slots_](std::size_t index) { (*slots)[index].run_worker(index); });
  }

  std::size_t size() const { return slots_->size(); }

  void run_work(std::size_t worker_count, const ThreadWork& work) {
    for (std::size_t index = 1; index < worker_count; ++index) (*slots_)[index].offer_work(work);
    work(0);
    for (std::size_t index = 1; index < worker_count; ++index) (*slots_)[index].finish_work();
  }

 private:
  std::shared_ptr<std::vector<WorkerSlot>> slots_;
};

thread_local std::unique_ptr<ThreadPool> idle_pool;
thread_local double parallel_seconds = 0;

#ifndef _WIN32
// A forked child has the pool but not its threads, one of which may have held a lock. So the child
// abandons the pool without running its destructor. The prepare and parent handlers are null.
[[maybe_unused]] const int fork_handler_status = pthread_atfork(
    nullptr, nullptr, [] { [[maybe_unused]] auto* abandoned = idle_pool.release(); });
#endif

}  // namespace

void run_on_pool(std::size_t pool_size, std::size_t worker_count, const ThreadWork& work) {
  // Moved out while in use, because a callback may start another fit on this thread.
  std::unique_ptr<ThreadPool> pool = std::move(idle_pool);
  if (!pool || pool->size() < pool_size) {
    pool = std::make_unique<ThreadPool>(pool_size);
    pool->start_workers();
  }
  const auto start_time = Clock::now();
  pool->run_work(worker_count, work);
  parallel_seconds += std::chrono::duration<double>(Clock::now() - start_time).count();
  idle_pool = std::move(pool);
}

double get_parallel_seconds() { return parallel_seconds; }

}  // namespace mlx::classic::parallel
