#include "base/system_limits.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "mlx/classic/errors.hpp"

#ifndef _WIN32
#include <unistd.h>
#endif

namespace mlx::classic::base {

const ResourceLimits& get_system_limits() {
  static const ResourceLimits limits = [] {
    ResourceLimits result = read_cgroup_limits("/");
#ifndef _WIN32
    result.memory_bytes = std::min(result.memory_bytes,
                                   double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE)));
#endif
    return result;
  }();
  return limits;
}

void check_memory_limit(double byte_count, const char* description, const char* suggestion) {
  const double limit = get_system_limits().memory_bytes;
  if (byte_count <= limit) return;
  std::ostringstream message;
  message << std::fixed << std::setprecision(1) << description << " needs " << byte_count / 1e9
          << " GB, but this machine or container has " << limit / 1e9 << " GB; " << suggestion;
  throw InsufficientMemory(message.str());
}

}  // namespace mlx::classic::base
