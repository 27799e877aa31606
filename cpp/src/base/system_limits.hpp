// The CPU and memory limits that the machine or container imposes on this process.
#pragma once

#include <filesystem>
#include <limits>

namespace mlx::classic::base {

/// Infinity means that there is no limit.
struct ResourceLimits {
  double cpu_cores = std::numeric_limits<double>::infinity();
  double memory_bytes = std::numeric_limits<double>::infinity();
};

/// Returns the lowest limits among this process's cgroups (v1 or v2) and their ancestors. `root` is
/// the directory that contains proc/ and sys/.
ResourceLimits read_cgroup_limits(const std::filesystem::path& root);

/// Returns the cgroup limits, with the memory capped at the physical memory. They are read once.
const ResourceLimits& get_system_limits();

/// Throws InsufficientMemory if `byte_count` exceeds the memory limit. The message states what
/// needs the memory (`description`), both sizes, and what the user can do instead (`suggestion`).
void check_memory_limit(double byte_count, const char* description, const char* suggestion);

}  // namespace mlx::classic::base
