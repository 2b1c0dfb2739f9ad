// Memory for tables that may be larger than the machine's. What does not fit is mapped from a file without a name, so
// the readers and the library use it as any other memory, and the kernel moves it to and from the disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cli {

/// The bins and the labels must fit beside the floats.
inline std::int64_t room_for_tables(std::int64_t free_bytes) { return free_bytes / 5 * 3; }

/// Blocks are ordinary memory until they add up to `room`, and later ones go to files in `folder`. It holds for the
/// whole process. At first there is no limit.
void spool_beyond(std::int64_t room, std::string folder);

/// The most bytes that have been in such files.
std::int64_t most_spooled_bytes();

void* allocate_spooled(std::size_t bytes);
void free_spooled(void* block, std::size_t bytes) noexcept;

/// While it lasts, a mapped input that is larger than the room is not left to gather in the process's memory.
class PassingThrough {
 public:
  explicit PassingThrough(std::string_view mapped);
  PassingThrough(const PassingThrough&) = delete;
  PassingThrough& operator=(const PassingThrough&) = delete;
  ~PassingThrough();

 private:
  const char* begin_;
};

template <class ValueT>
struct SpoolAllocator {
  using value_type = ValueT;

  SpoolAllocator() = default;
  template <class Other>
  SpoolAllocator(const SpoolAllocator<Other>&) {}

  ValueT* allocate(std::size_t count) { return static_cast<ValueT*>(allocate_spooled(count * sizeof(ValueT))); }
  void deallocate(ValueT* items, std::size_t count) { free_spooled(items, count * sizeof(ValueT)); }
  bool operator==(const SpoolAllocator&) const = default;
};

template <class ValueT>
using Spooled = std::vector<ValueT, SpoolAllocator<ValueT>>;

}  // namespace cli
