#include "host/support/threads.h"

#include <gtest/gtest.h>
#include <tbb/task_arena.h>

#include "tests/support/temporary_directory.h"

namespace tiletrace {

TEST(CpuQuota, IsTheMinimumOverAncestorsInCgroupV2) {
  const TemporaryDirectory root;
  root.write_file("proc/self/cgroup", "0::/job/step\n");
  root.write_file("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(read_cpu_quota(root.get_path()), std::nullopt);
  root.write_file("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  root.write_file("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(read_cpu_quota(root.get_path()), 3);
}

TEST(CpuQuota, ReadsAContainerRootInCgroupV1) {
  const TemporaryDirectory root;
  root.write_file("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1234\n");
  root.write_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(read_cpu_quota(root.get_path()), std::nullopt);
  root.write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(read_cpu_quota(root.get_path()), 1);
}

TEST(Threads, AJobRunsInAnArenaOfTheRequestedSize) {
  int thread_count = 0;
  run_with_threads(1, [&] { thread_count = tbb::this_task_arena::max_concurrency(); });
  EXPECT_EQ(thread_count, 1);
}

}  // namespace tiletrace
