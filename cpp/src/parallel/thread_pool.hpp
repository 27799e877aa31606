// Persistent worker threads. Each calling thread has a separate pool. A loop never waits for a
// worker that the operating system has not yet scheduled.
#pragma once

#include <cstddef>

#include "parallel/threads.hpp"

namespace mlx::classic::parallel {

/// Calls work(0) on this thread, and offers work(index) to the workers 1 to `worker_count - 1` of a
/// pool of `pool_size` threads. A worker that has not started when work(0) returns is skipped, so
/// work(0) must be able to complete the whole job. `work` must not throw.
void run_on_pool(std::size_t pool_size, std::size_t worker_count, const ThreadWork& work);

/// The total time that this thread has spent in run_on_pool, for bench/serial_fraction.py.
double get_parallel_seconds();

}  // namespace mlx::classic::parallel
