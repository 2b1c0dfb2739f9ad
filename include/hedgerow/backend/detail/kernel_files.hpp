// What Linux says of a process in /proc and /sys. `root` stands for the file system's.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/core/detail/indices.hpp>

namespace hedgerow::inline v1::detail {

/// The start of a file of the kernel's, or nothing.
inline std::string small_file(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return {};
  std::string text(4096, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

/// Visits the folder of the process's control group, and those above it. Version 1 of control groups has a tree for
/// each `controller`, and version 2 has one without a name.
inline void for_each_control_group(const std::string& root, const std::string& controller,
                                   FunctionRef<const std::string&> visit) {
  const std::string lines = small_file(root + "/proc/self/cgroup"), mark = ":" + controller + ":/";
  const std::string top = root + "/sys/fs/cgroup" + (controller.empty() ? "" : "/" + controller);
  const std::size_t found = lines.find(mark), begin = found + mark.size() - 1;
  std::string group = found == std::string::npos ? "" : lines.substr(begin, lines.find('\n', begin) - begin);
  for (;; group.resize(group.rfind('/'))) {
    visit(top + group + "/");
    if (group.empty()) return;
  }
}

}  // namespace hedgerow::inline v1::detail
