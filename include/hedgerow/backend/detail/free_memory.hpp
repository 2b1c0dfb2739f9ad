// How much more memory a process may take before it is refused, swapped out or killed.
#pragma once

#include <cstdint>
#include <string>

#include <sys/resource.h>

#include <hedgerow/backend/detail/kernel_files.hpp>

namespace hedgerow::inline v1::detail {

/// More than any machine has, and still safe to add to.
inline constexpr Index unlimited_bytes = Index{1} << 60;

/// The number that follows a name at the start of a line. Without one, as after "max", it gives `otherwise`.
inline Index number_after(const std::string& name, const std::string& text, Index otherwise) {
  const std::size_t line = ("\n" + text).find("\n" + name);
  if (line == std::string::npos) return otherwise;
  const char* const digits = text.c_str() + line + name.size();
  char* end = nullptr;
  const Index number = std::strtoll(digits, &end, 10);
  return end == digits ? otherwise : min(number, unlimited_bytes);
}

/// What one control group's limit leaves. Cached files count as free, since the kernel drops them first.
inline Index free_in_group(const std::string& folder, const char* limit, const char* usage, const std::string& prefix) {
  const Index most = number_after("", small_file(folder + limit), unlimited_bytes);
  if (most == unlimited_bytes) return most;
  const std::string kinds = small_file(folder + "memory.stat");
  return most - number_after("", small_file(folder + usage), 0) + number_after(prefix + "inactive_file ", kinds, 0) +
         number_after(prefix + "active_file ", kinds, 0);
}

/// The least that the machine, the control groups and the process's own limits leave.
inline Index free_host_bytes(const std::string& root = {}) {
  Index left = 1024 * number_after("MemAvailable:", small_file(root + "/proc/meminfo"), unlimited_bytes / 1024);
  for_each_control_group(root, "", [&](const std::string& folder) {
    for (const char* limit : {"memory.max", "memory.high"})
      left = min(left, free_in_group(folder, limit, "memory.current", ""));
  });
  for_each_control_group(root, "memory", [&](const std::string& folder) {
    left = min(left, free_in_group(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"));
  });
  const auto keep_to = [&](auto resource, const char* used) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(unlimited_bytes)) {
      left = min(left, static_cast<Index>(limit.rlim_cur) -
                           1024 * number_after(used, small_file(root + "/proc/self/status"), 0));
    }
  };
  keep_to(RLIMIT_AS, "VmSize:");
  keep_to(RLIMIT_DATA, "VmData:");
  return max<Index>(left, 0);
}

}  // namespace hedgerow::inline v1::detail
