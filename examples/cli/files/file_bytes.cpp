#include "files/file_bytes.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/encoding.hpp"
#include "files/messages.hpp"

namespace cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void refuse_unreadable(const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  refuse(path.string(), "cannot read the file (", reason, "); check the path and its permissions");
}

}  // namespace

FileBytes::FileBytes(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  struct stat status = {};
  if (!file || fstat(fileno(file.get()), &status) != 0) refuse_unreadable(path);

  const auto size = static_cast<std::size_t>(status.st_size);
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (address != MAP_FAILED) {
    mapped_ = {static_cast<const char*>(address), size};
    return;
  }
  std::array<char, 1 << 16> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    copied_.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) refuse_unreadable(path);
}

FileBytes::~FileBytes() {
  if (!mapped_.empty()) munmap(const_cast<char*>(mapped_.data()), mapped_.size());
}

void FileBytes::page_out(std::string_view part) const {
  if (mapped_.empty() || part.empty()) return;
  const std::ptrdiff_t page = sysconf(_SC_PAGESIZE), offset = part.data() - mapped_.data();
  const std::ptrdiff_t begin = (offset + page - 1) / page * page, end = (offset + std::ssize(part)) / page * page;
  if (begin >= end) return;
  madvise(const_cast<char*>(mapped_.data()) + begin, static_cast<std::size_t>(end - begin), MADV_DONTNEED);
}

bool is_npy(const std::filesystem::path& path) { return equal_ignoring_case(path.extension().string(), ".npy"); }

}  // namespace cli
