// A default allocator for a device whose own calls are slow, and are not ordered with its work.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1::detail {

/// Keeps small blocks, which every reduction takes, for reuse. That needs no waiting, since a context's work is done in
/// order. `Source` has `allocate(bytes)`, `wait(stream)` and `free(block)`.
template <class Source, class Stream>
class BlockCache {
 public:
  explicit BlockCache(Source source = {}) : spare_(std::make_unique<Spare>(std::move(source))) {}

  void* allocate(std::size_t bytes, Stream) {
    if (bytes <= most_kept_bytes) {
      bytes = std::size_t{1} << size_class(bytes);
      const std::lock_guard lock(spare_->mutex);
      if (HostArray<void*>& blocks = spare_->blocks[size_class(bytes)]; !blocks.empty()) {
        void* block = blocks.back();
        blocks.pop_back();
        return block;
      }
    }
    return spare_->source.allocate(bytes);
  }

  void deallocate(void* block, std::size_t bytes, Stream stream) {
    if (bytes <= most_kept_bytes) {
      const std::lock_guard lock(spare_->mutex);
      spare_->blocks[size_class(bytes)].push_back(block);
    } else {
      spare_->source.wait(stream);
      spare_->source.free(block);
    }
  }

 private:
  static constexpr int largest_class = 20;
  static constexpr std::size_t most_kept_bytes = std::size_t{1} << largest_class;

  /// The exponent of the least power of two that holds so many bytes.
  static int size_class(std::size_t bytes) { return bytes <= 1 ? 0 : static_cast<int>(std::bit_width(bytes - 1)); }

  struct Spare {
    explicit Spare(Source from) : source(std::move(from)) {}
    ~Spare() {
      for (const HostArray<void*>& of_one_size : blocks) {
        for (void* block : of_one_size) source.free(block);
      }
    }

    Source source;
    std::mutex mutex;
    std::array<HostArray<void*>, largest_class + 1> blocks;
  };

  std::unique_ptr<Spare> spare_;
};

}  // namespace hedgerow::inline v1::detail
