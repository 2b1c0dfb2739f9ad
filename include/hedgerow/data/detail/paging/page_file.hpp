// A file for pages. Only its owner may read it, and it has no name, so it is gone once the process is.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hedgerow/core/detail/indices.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

class PageFile {
 public:
  /// /tmp is not the default, since it is often in memory.
  explicit PageFile(std::string folder) : folder_(std::move(folder)) {
    const char* const usual = std::getenv("TMPDIR");
    if (folder_.empty()) folder_ = usual != nullptr && *usual != '\0' ? usual : "/var/tmp";
    std::string name = folder_ + "/hedgerow-pages-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) {
      throw InputError(join("no page file can be made in ", folder_, " (", std::strerror(errno),
                            "): give a page_folder that you may write to"));
    }
    unlink(name.c_str());
  }
  PageFile(const PageFile&) = delete;
  PageFile& operator=(const PageFile&) = delete;
  ~PageFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  Index size() const { return size_; }

  /// Later bytes take the place of the earlier ones.
  void rewind() { size_ = 0; }

  void append(std::span<const std::byte> bytes) {
    if (struct stat status = {}; fstat(descriptor_, &status) == 0 && status.st_size < size_) refuse_cut();
    while (!bytes.empty()) {
      const Index count = pwrite(descriptor_, bytes.data(), bytes.size(), size_);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) refuse_size(size_ + length(bytes), errno);
      size_ += count;
      bytes = bytes.subspan(count);
    }
  }

  /// Several threads may read at once.
  void read(Index offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
      const Index count = pread(descriptor_, bytes.data(), bytes.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0)
        throw DeviceError(join("the page file in ", folder_, " cannot be read (", std::strerror(errno), ")"));
      if (count == 0) refuse_cut();
      offset += count;
      bytes = bytes.subspan(count);
    }
  }

  /// Lets the disk work while the last page is being used.
  void read_ahead(Index offset, Index bytes) const { posix_fadvise(descriptor_, offset, bytes, POSIX_FADV_WILLNEED); }

  [[noreturn]] void refuse_size(Index bytes, int reason) const {
    throw DeviceError(join("the page file in ", folder_, " cannot grow to ", bytes, " bytes (", std::strerror(reason),
                           "): make room there, or give another page_folder"));
  }

 private:
  [[noreturn]] void refuse_cut() const {
    throw DeviceError(join("the page file in ", folder_, " has been cut short of its ", size_, " bytes: train again"));
  }

  std::string folder_;
  int descriptor_ = -1;
  Index size_ = 0;
};

}  // namespace hedgerow::inline v1::detail
