// The threading runtime for builds with OpenMP.
#include <omp.h>

#include <algorithm>
#include <thread>

#include "parallel/threads.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace mlx::classic::parallel {

// KMP_VERSION_MAJOR identifies the OpenMP runtime of LLVM and Intel.
#if !defined(_WIN32) && !defined(KMP_VERSION_MAJOR)
// A forked child inherits the idle OpenMP team that any library started on the forking thread, but
// not its threads, and libgomp would wait for them forever. So that team is released before each
// fork. The parent and child handlers are null.
[[maybe_unused]] const int openmp_fork_handler_status =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

int get_allowed_core_count() {
  // A call from the application's parallel region is serial, unless the application enabled
  // nesting.
  if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  return std::min({omp_get_max_threads(), omp_get_num_procs(), omp_get_thread_limit()});
}

// The workers stay in one parallel region, because a region per loop ends in a barrier that spins
// until every thread has been scheduled. A new thread opens the region, which outlives this call.
void start_worker_threads(std::size_t thread_count, const ThreadWork& run_worker) {
  // OMP_PROC_BIND binds the first OpenMP thread to the cores of the calling thread.
  const std::size_t first_index = omp_get_proc_bind() == omp_proc_bind_false ? 1 : 0;
  std::thread([=] {
#pragma omp parallel num_threads(static_cast<int>(thread_count - first_index))
    run_worker(first_index + static_cast<std::size_t>(omp_get_thread_num()));
  }).detach();
}

}  // namespace mlx::classic::parallel
