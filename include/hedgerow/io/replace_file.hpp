// Writing a file so that a failure leaves the earlier one as it was.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include <hedgerow/core/detail/require.hpp>

namespace hedgerow::inline v1 {
namespace detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

template <class Write>
void write_stream(const std::filesystem::path& path, const std::filesystem::path& shown, Write& write) {
  std::ofstream stream(path, std::ios::binary);
  if (!stream) {
    throw InputError(join("cannot write ", shown.string(), ": ", last_system_error(),
                          ". Check that its folder exists and is writable"));
  }
  write(stream);
  stream.close();
  if (!stream) throw Error(join("cannot finish writing ", shown.string(), ": ", last_system_error()));
}

/// Returns the system's error, if any. Some file systems cannot do this, which is no fault of the file.
inline std::error_code flush_to_disk(const std::filesystem::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = file >= 0 && (::fsync(file) == 0 || errno == EINVAL || errno == ENOTSUP);
  const std::error_code error(flushed ? 0 : errno, std::generic_category());
  if (file >= 0) ::close(file);
  return error;
}

}  // namespace detail

/// How to replace a file.
struct ReplaceOptions {
  bool durable = false;  ///< Waits for the disk, so that even a loss of power leaves one of the two files whole.
};

/// Calls `write(std::ostream&)` on a draft beside the file, then renames the draft. A link keeps pointing at the
/// result, and a device or pipe, which cannot be replaced, is written directly.
template <class Write>
void replace_file(const std::filesystem::path& path, Write write, const ReplaceOptions& options = {}) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status earlier = fs::status(path, error);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) return detail::write_stream(path, path, write);

  fs::path target = path;
  for (int links = 0; fs::is_symlink(fs::symlink_status(target, error)); ++links) {
    detail::require(links < 40, "cannot write ", path.string(), ": its links form a loop");
    target = target.parent_path() / fs::read_symlink(target);
  }
  const fs::path draft = target.parent_path() / detail::join(".draft-", std::random_device{}());
  try {
    detail::write_stream(draft, path, write);
    if (const std::error_code fault = options.durable ? detail::flush_to_disk(draft) : std::error_code()) {
      throw Error(detail::join("cannot finish writing ", path.string(), ": ", fault.message()));
    }
    if (fs::exists(earlier)) fs::permissions(draft, earlier.permissions(), error);
    fs::rename(draft, target, error);
    detail::require(!error, "cannot replace ", path.string(), ": ", error.message());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

}  // namespace hedgerow::inline v1
