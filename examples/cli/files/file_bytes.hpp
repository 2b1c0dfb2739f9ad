// The contents of a file as one range of memory.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cli {

/// Maps a regular file, so that threads read it with no copy, and reads a pipe to its end.
class FileBytes {
 public:
  explicit FileBytes(const std::filesystem::path& path);
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  std::string_view view() const { return mapped_.empty() ? copied_ : mapped_; }

  /// Lets a mapped file's whole pages within `part` leave this process's memory. They can still be read.
  void page_out(std::string_view part) const;

 private:
  std::string_view mapped_;
  std::string copied_;
};

/// Whether the name ends in .npy, in either letter case.
bool is_npy(const std::filesystem::path& path);

}  // namespace cli
