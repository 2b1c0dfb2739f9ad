// How many cores a process may use. Launchers and containers often allow fewer than the machine has.
#pragma once

#include <climits>
#include <cstdlib>
#include <string>
#include <thread>

#include <sched.h>

#include <hedgerow/backend/detail/kernel_files.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// From a quota and its period, rounded up. Anything else, such as "max" or -1, is no limit.
inline int cores_in_quota(const std::string& text) {
  char* rest = nullptr;
  const Index quota = std::strtol(text.c_str(), &rest, 10), period = std::strtol(rest, nullptr, 10);
  return quota > 0 && period > 0 ? static_cast<int>(min<Index>(1 + (quota - 1) / period, INT_MAX)) : INT_MAX;
}

/// The least CPU quota of the process's control group and of those above it. Of version 1 of control groups, only the
/// top one is read, which is a container's own. `root` stands for the file system's.
inline int quota_cores(const std::string& root = {}) {
  const std::string version_1 = root + "/sys/fs/cgroup/cpu/cpu.cfs_";
  int cores = cores_in_quota(small_file(version_1 + "quota_us") + small_file(version_1 + "period_us"));
  for_each_control_group(
      root, "", [&](const std::string& folder) { cores = min(cores, cores_in_quota(small_file(folder + "cpu.max"))); });
  return cores;
}

inline int usable_cores() {
  auto cores = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  cores = min(cores, quota_cores());
#endif
  return max(1, cores);
}

/// From the value of OMP_NUM_THREADS, which may list a number for each level of nesting. Anything else is no limit.
inline int thread_limit(const char* value) {
  if (value == nullptr) return INT_MAX;
  char* rest = nullptr;
  const Index limit = std::strtol(value, &rest, 10);
  while (*rest == ' ') ++rest;
  return limit > 0 && (*rest == '\0' || *rest == ',') ? static_cast<int>(min<Index>(limit, INT_MAX)) : INT_MAX;
}

}  // namespace detail

/// The threads of a process that was not told how many to use, and shares its cores with `processes - 1` others.
/// joblib, torchrun, Dask and Spark set OMP_NUM_THREADS to each worker's own share, so that is not divided again.
inline int default_threads(int processes = 1) {
  return detail::min(detail::max(1, detail::usable_cores() / processes),
                     detail::thread_limit(std::getenv("OMP_NUM_THREADS")));
}

}  // namespace hedgerow::inline v1
