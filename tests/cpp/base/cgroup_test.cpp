#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "base/system_limits.hpp"
#include "mlx/classic/execution.hpp"

namespace mlx::classic {
namespace {

class Cgroup : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write_file(const char* path, const char* text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  const std::filesystem::path root_ =
      std::filesystem::path(testing::TempDir()) / ("cgroups-" + std::string(instruction_set()));
};

TEST_F(Cgroup, Version2TakesLowestLimitAmongAncestors) {
  write_file("proc/self/mountinfo", "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw\n");
  write_file("proc/self/cgroup", "0::/pod/job\n");
  // cpu.max holds the quota and the period, in microseconds.
  write_file("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  write_file("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  write_file("sys/fs/cgroup/pod/job/memory.max", "4096\n");
  EXPECT_EQ(base::read_cgroup_limits(root_).cpu_cores, 2.5);
  EXPECT_EQ(base::read_cgroup_limits(root_).memory_bytes, 4096);
}

TEST_F(Cgroup, Version1AcceptsAnyControllerOrder) {
  write_file("proc/self/mountinfo",
             "31 1 0:27 /box /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n"
             "32 1 0:28 /box /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  write_file("proc/self/cgroup", "3:cpuacct,cpu:/box\n2:memory:/box\n");
  write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  // Version 1 reports this value if there is no limit.
  write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write_file("sys/fs/cgroup/memory/memory.stat", "cache 0\nhierarchical_memory_limit 8192\n");
  EXPECT_EQ(base::read_cgroup_limits(root_).cpu_cores, 0.5);
  EXPECT_EQ(base::read_cgroup_limits(root_).memory_bytes, 8192);
}

// mountinfo escapes a space as \040.
TEST_F(Cgroup, Version1FindsChildGroupInsideContainer) {
  write_file("proc/self/mountinfo",
             "31 1 0:27 /my\\040box /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n"
             "32 1 0:28 /my\\040box /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  write_file("proc/self/cgroup", "4:cpuset:/my box/other\n3:cpu:/my box/job\n2:memory:/my box\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write_file("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "300000\n");
  write_file("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
  // The process is in groups of these names in other hierarchies only.
  write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1\n");
  write_file("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1\n");
  write_file("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1\n");
  EXPECT_EQ(base::read_cgroup_limits(root_).cpu_cores, 3);
  EXPECT_EQ(base::read_cgroup_limits(root_).memory_bytes, 8192);
}

}  // namespace
}  // namespace mlx::classic
