// The threading runtime for builds without OpenMP.
#include <algorithm>
#include <cstdlib>
#include <thread>

#include "parallel/threads.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace mlx::classic::parallel {

int get_allowed_core_count() {
#ifdef __linux__
  cpu_set_t affinity;
  const int core_count = sched_getaffinity(0, sizeof affinity, &affinity) == 0
                             ? CPU_COUNT(&affinity)
                             : int(std::thread::hardware_concurrency());
#else
  const int core_count = int(std::thread::hardware_concurrency());
#endif
  // joblib and Dask limit their workers with this variable.
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long limit = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
  return limit > 0 ? int(std::min<long>(limit, core_count)) : core_count;
}

void start_worker_threads(std::size_t thread_count, const ThreadWork& run_worker) {
  // Detached, because Windows cannot join a thread while another one exits.
  for (std::size_t index = 1; index < thread_count; ++index)
    std::thread(run_worker, index).detach();
}

}  // namespace mlx::classic::parallel
