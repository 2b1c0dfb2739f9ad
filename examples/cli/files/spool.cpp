#include "files/spool.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <sys/mman.h>

#include <hedgerow/backend/detail/free_memory.hpp>
#include <hedgerow/data/detail/paging/page_file.hpp>

namespace cli {
namespace {

namespace detail = hedgerow::detail;

/// The kernel would drop mapped pages when it needs the memory, but schedulers that watch a process's size would have
/// killed it by then. So a thread hands them back to the file cache as they gather.
class MappedFiles {
 public:
  void add(const void* begin, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    sizes_[const_cast<void*>(begin)] = bytes;
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { keep_small(stop); });
  }

  /// Whether it was there.
  bool remove(const void* begin) {
    const std::lock_guard lock(mutex_);
    return sizes_.erase(const_cast<void*>(begin)) > 0;
  }

 private:
  static std::int64_t resident_bytes() {
    const std::string status = detail::small_file("/proc/self/status");
    return 1024 * (detail::number_after("RssFile:", status, 0) + detail::number_after("RssShmem:", status, 0));
  }

  /// Handing back takes longer the more is mapped, so more may gather first.
  void keep_small(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::condition_variable_any stopped;
    for (std::int64_t least = 0; !stop.stop_requested();) {
      stopped.wait_for(lock, stop, std::chrono::milliseconds(sizes_.empty() ? 50 : 2), [] { return false; });
      std::int64_t allowed = std::int64_t{16} << 20;
      for (const auto& [begin, bytes] : sizes_) allowed += static_cast<std::int64_t>(bytes / 512);
      if (resident_bytes() < least + allowed) continue;
      for (const auto& [begin, bytes] : sizes_) madvise(begin, bytes, MADV_DONTNEED);
      least = std::min(resident_bytes(), least + allowed / 16);  // the program's own files count too
    }
  }

  std::mutex mutex_;
  std::map<void*, std::size_t> sizes_;
  std::jthread thread_;
};

struct Spool {
  static constexpr std::int64_t least_mapped = 1 << 20;

  std::mutex mutex;
  std::int64_t room = INT64_MAX, in_memory = 0, in_files = 0, most_in_files = 0;
  std::string folder;
  MappedFiles mapped;
};

Spool& spool() {
  static Spool only;
  return only;
}

/// The disk's space is taken first, since a write to a mapping cannot report that it is full.
void* map_new_file(const std::string& folder, std::int64_t bytes) {
  const detail::PageFile file(folder);
  const int fault = posix_fallocate(file.descriptor(), 0, bytes);
  void* const block =
      fault != 0 ? MAP_FAILED : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (block == MAP_FAILED) file.refuse_size(bytes, fault != 0 ? fault : errno);
  return block;
}

}  // namespace

void spool_beyond(std::int64_t room, std::string folder) {
  const std::lock_guard lock(spool().mutex);
  spool().room = room;
  spool().folder = std::move(folder);
}

std::int64_t most_spooled_bytes() { return spool().most_in_files; }

void* allocate_spooled(std::size_t bytes) {
  Spool& own = spool();
  const auto size = static_cast<std::int64_t>(bytes);
  if (size < Spool::least_mapped) return ::operator new(bytes);
  const std::lock_guard lock(own.mutex);
  if (size <= own.room - own.in_memory) {
    void* const block = ::operator new(bytes);
    own.in_memory += size;
    return block;
  }
  void* const block = map_new_file(own.folder, size);
  own.most_in_files = std::max(own.most_in_files, own.in_files += size);
  own.mapped.add(block, bytes);
  return block;
}

void free_spooled(void* block, std::size_t bytes) noexcept {
  const auto size = static_cast<std::int64_t>(bytes);
  if (size < Spool::least_mapped) return ::operator delete(block);
  Spool& own = spool();
  const std::lock_guard lock(own.mutex);
  if (own.mapped.remove(block)) {
    munmap(block, bytes);
    own.in_files -= size;
  } else {
    ::operator delete(block);
    own.in_memory -= size;
  }
}

PassingThrough::PassingThrough(std::string_view mapped) : begin_(mapped.data()) {
  const std::lock_guard lock(spool().mutex);
  if (std::ssize(mapped) > std::max(spool().room, Spool::least_mapped)) spool().mapped.add(begin_, mapped.size());
}

PassingThrough::~PassingThrough() { spool().mapped.remove(begin_); }

}  // namespace cli
