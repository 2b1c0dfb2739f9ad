// Writing a file so that a failure leaves the earlier one as it was.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1 {
namespace detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

[[noreturn]] inline void refuse_unwritable(const std::filesystem::path& shown) {
  throw InputError(join("cannot write ", shown.string(), ": ", last_system_error(),
                        ". Check that its folder exists and is writable"));
}

/// Whoever opens a file may go on reading it, so the draft of an existing one is its owner's alone from the start.
inline void create_draft(const std::filesystem::path& draft, const std::filesystem::path& shown, bool replaces) {
  const int file = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (file < 0) refuse_unwritable(shown);
  ::close(file);
}

/// What the earlier file's group might do is not granted to another group.
inline void copy_access(const std::filesystem::path& earlier, const std::filesystem::path& draft) {
  struct stat status = {};
  if (::stat(earlier.c_str(), &status) != 0) return;
  const bool same_group = ::chown(draft.c_str(), static_cast<uid_t>(-1), status.st_gid) == 0;
  ::chmod(draft.c_str(), status.st_mode & (same_group ? 0777 : 0707));
}

template <class Write>
void write_stream(const std::filesystem::path& path, const std::filesystem::path& shown, Write& write) {
  std::ofstream stream(path, std::ios::binary);
  if (!stream) refuse_unwritable(shown);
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

struct ReplaceOptions {
  bool durable = false;  ///< Waits for the disk, so that even a loss of power leaves one of the two files whole.
};

/// Calls `write(std::ostream&)` on a draft beside the file, then renames the draft. A link keeps pointing at the
/// result, and a device or pipe, which cannot be replaced, is written directly. No one can read the draft who could not
/// read the file.
template <class Write>
void replace_file(const std::filesystem::path& path, Write write, const ReplaceOptions& options = {}) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status earlier = fs::status(path, error);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) return detail::write_stream(path, path, write);

  fs::path target = path;
  for (int links = 0; fs::is_symlink(fs::symlink_status(target, error)); ++links) {
    require(links < 40, "cannot write ", path.string(), ": its links form a loop");
    target = target.parent_path() / fs::read_symlink(target);
  }
  const fs::path draft = target.parent_path() / join(".draft-", std::random_device{}());
  detail::create_draft(draft, path, fs::exists(earlier));
  try {
    detail::write_stream(draft, path, write);
    if (const std::error_code fault = options.durable ? detail::flush_to_disk(draft) : std::error_code()) {
      throw Error(join("cannot finish writing ", path.string(), ": ", fault.message()));
    }
    if (fs::exists(earlier)) detail::copy_access(target, draft);
    fs::rename(draft, target, error);
    require(!error, "cannot replace ", path.string(), ": ", error.message());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

}  // namespace hedgerow::inline v1
