// Small transfers. A kernel delivers them in half the time of a copy, which must first wake the copy engine. Training
// waits for a few in every round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#include <hedgerow/backend/detail/cuda/kernels.cuh>
#include <hedgerow/core/detail/indices.hpp>

namespace hedgerow::inline v1::detail {

/// Pinned host memory that the current GPU can write, borrowed for one download. Unpinning it would wait for the whole
/// device, so the process keeps it, as much as its threads have used at one time.
class Mailbox {
 public:
  static constexpr std::size_t bytes = std::size_t{256} << 10;

  Mailbox() : memory_(take()) {
    if (find_on_device()) return;
    if (cudaHostRegister(memory_, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped) != cudaSuccess)
      cudaGetLastError();
    find_on_device();
  }
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() {
    const std::lock_guard lock(spare().mutex);
    memory_->next = spare().first;
    spare().first = memory_;
  }

  const void* on_host() const { return memory_; }
  void* on_device() const { return on_device_; }  ///< Null on a platform that cannot pin it.

 private:
  struct Link {
    Link* next;
  };

  struct Spare {
    std::mutex mutex;
    Link* first = nullptr;
  };

  static Spare& spare() {
    static Spare spare;
    return spare;
  }

  static Link* take() {
    const std::lock_guard lock(spare().mutex);
    if (spare().first != nullptr) return std::exchange(spare().first, spare().first->next);
    return static_cast<Link*>(::operator new(bytes, std::align_val_t{64 << 10}));  // whole pages of any platform
  }

  /// It is asked each time, since resetting a device unpins the memory.
  bool find_on_device() {
    cudaPointerAttributes found{};
    check_cuda(cudaPointerGetAttributes(&found, memory_), "looking up a pointer");
    on_device_ = found.type == cudaMemoryTypeHost ? found.devicePointer : nullptr;
    return on_device_ != nullptr;
  }

  Link* memory_;
  void* on_device_ = nullptr;
};

struct CopyWord {
  const std::uint32_t* from;
  std::uint32_t* to;
  HEDGEROW_HOST_DEVICE void operator()(Index word) const { to[word] = from[word]; }
};

/// An upload that is short enough to be a kernel's argument.
struct Letter {
  static constexpr std::size_t most_words = 520;

  /// Pinned memory may be written by work that is still queued.
  static bool suits(const void* from, std::size_t bytes, const void* to) {
    const auto kind_of = [](const void* pointer) {
      cudaPointerAttributes found{};
      check_cuda(cudaPointerGetAttributes(&found, pointer), "looking up a pointer");
      return found.type;
    };
    return bytes <= 4 * most_words && (reinterpret_cast<std::uintptr_t>(to) | bytes) % 4 == 0 &&
           kind_of(from) == cudaMemoryTypeUnregistered && kind_of(to) == cudaMemoryTypeDevice;
  }

  Letter(const void* from, std::size_t bytes) : count(static_cast<std::uint32_t>(bytes / 4)) { std::memcpy(words, from, bytes); }

  std::uint32_t count, words[most_words] = {};
};

template <class LetterT>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads) deliver_kernel(const LetterT letter, std::uint32_t* to) {
  if (!await_earlier_kernels()) return;
  for (unsigned word = threadIdx.x; word < letter.count; word += block_threads) to[word] = letter.words[word];
}

}  // namespace hedgerow::inline v1::detail
