// The threading runtime. A build contains either threads_openmp.cpp or threads_standard.cpp.
#pragma once

#include <cstddef>
#include <functional>

namespace mlx::classic::parallel {

using ThreadWork = std::function<void(std::size_t)>;

/// The number of cores that CPU affinity and the user's OpenMP settings allow.
int get_allowed_core_count();

/// Calls run_worker(index) for each index in [1, thread_count) on a new thread, and returns at
/// once. The runtime may start fewer threads. Index 0 stands for the calling thread: where the
/// runtime needs a thread in that position, it calls run_worker(0) too, which must only sleep.
void start_worker_threads(std::size_t thread_count, const ThreadWork& run_worker);

}  // namespace mlx::classic::parallel
