// Reads CPU and memory limits from cgroups. The formats are in cgroups(7) and
// proc_pid_mountinfo(5).
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "base/system_limits.hpp"

namespace mlx::classic::base {
namespace {

namespace fs = std::filesystem;

struct CgroupMount {
  /// The group that appears at `mount_point`. In a container, that is the container's own group.
  fs::path group, mount_point;
  /// For version 1, a comma-separated list that includes the controllers. Empty for version 2.
  std::string options;
};

/// mountinfo writes a space or a backslash as a backslash and three octal digits.
std::string unescape_octal(std::string text) {
  // Replaces the 4 characters of each escape sequence with the 1 that they encode.
  for (auto index = text.find('\\'); index != std::string::npos; index = text.find('\\', index + 1))
    text.replace(index, 4, 1, char(std::strtol(text.substr(index + 1, 3).c_str(), nullptr, 8)));
  return text;
}

std::vector<CgroupMount> read_cgroup_mounts(const fs::path& mountinfo_path) {
  std::vector<CgroupMount> mounts;
  std::ifstream mountinfo(mountinfo_path);
  for (std::string line; std::getline(mountinfo, line);) {
    std::istringstream fields(line);
    std::string ignored, group, mount_point, type, options;
    // A line is: mount ID, parent ID, device, root, mount point, further fields up to "-", file
    // system type, source and superblock options.
    fields >> ignored >> ignored >> ignored >> group >> mount_point;
    while (fields >> ignored && ignored != "-") continue;
    fields >> type >> ignored >> options;
    if (type != "cgroup" && type != "cgroup2") continue;
    mounts.push_back(
        {unescape_octal(group), unescape_octal(mount_point), type == "cgroup" ? options : ""});
  }
  return mounts;
}

/// Whether `mount` is the hierarchy of the comma-separated `controllers`. A controller is in one
/// hierarchy only, so the first of `controllers` identifies it.
bool has_controllers(const CgroupMount& mount, const std::string& controllers) {
  const std::string first = controllers.substr(0, controllers.find(','));
  return (',' + mount.options + ',').find(',' + first + ',') != std::string::npos;
}

/// The number at `index` in the file, or 0 if there is none ("max", or no such file).
double read_number(const fs::path& file, int index = 0) {
  std::ifstream stream(file);
  double number = 0;
  for (int i = 0; i <= index; ++i) stream >> number;
  return stream ? number : 0;
}

/// The value of `key` in a file of key-value lines, or 0 if there is none.
double read_keyed_number(const fs::path& file, const std::string& key) {
  std::ifstream stream(file);
  double number = 0;
  for (std::string name; stream >> name >> number;) {
    if (name == key) return number;
  }
  return 0;
}

void apply_group_limits(const fs::path& directory, ResourceLimits& limits) {
  const auto apply_quota = [](double& limit, double quota, double period = 1) {
    if (quota > 0 && period > 0) limit = std::min(limit, quota / period);
  };
  // cpu.max holds the quota and the period. The *.max files are version 2's, the others version
  // 1's.
  apply_quota(limits.cpu_cores, read_number(directory / "cpu.max"),
              read_number(directory / "cpu.max", /*index=*/1));
  apply_quota(limits.cpu_cores, read_number(directory / "cpu.cfs_quota_us"),
              read_number(directory / "cpu.cfs_period_us"));
  apply_quota(limits.memory_bytes, read_number(directory / "memory.max"));
  apply_quota(limits.memory_bytes, read_number(directory / "memory.limit_in_bytes"));
  // hierarchical_memory_limit includes the ancestors that are not visible in a container.
  apply_quota(limits.memory_bytes,
              read_keyed_number(directory / "memory.stat", "hierarchical_memory_limit"));
}

}  // namespace

ResourceLimits read_cgroup_limits(const fs::path& root) {
  ResourceLimits limits;
  const std::vector<CgroupMount> mounts = read_cgroup_mounts(root / "proc/self/mountinfo");
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id, controllers, group;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    for (const CgroupMount& mount : mounts) {
      const fs::path relative = fs::path(group).lexically_relative(mount.group);
      const bool is_below_mount = !relative.empty() && *relative.begin() != "..";
      if (!is_below_mount || !has_controllers(mount, controllers)) continue;
      fs::path directory = root / mount.mount_point.relative_path();
      apply_group_limits(directory, limits);
      for (const fs::path& child : relative) apply_group_limits(directory /= child, limits);
    }
  }
  return limits;
}

}  // namespace mlx::classic::base
