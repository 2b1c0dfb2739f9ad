// Small transfers. A kernel delivers them in half the time of a copy, which must first wake the copy engine. Training
// waits for a few in every round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hedgerow/backend/detail/cuda/kernels.cuh>
#include <hedgerow/backend/detail/cuda/pinned_memory.cuh>

namespace hedgerow::inline v1::detail {

/// For downloads.
using Mailbox = PinnedMemory<std::size_t{256} << 10>;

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
    return bytes <= 4 * most_words && (reinterpret_cast<std::uintptr_t>(to) | bytes) % 4 == 0 &&
           is_upload_from_pageable(from, to);
  }

  Letter(const void* from, std::size_t bytes) : count(static_cast<std::uint32_t>(bytes / 4)) {
    std::memcpy(words, from, bytes);
  }

  std::uint32_t count, words[most_words] = {};
};

template <class LetterT>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads) deliver_kernel(const LetterT letter, std::uint32_t* to) {
  if (!await_earlier_kernels()) return;
  for (unsigned word = threadIdx.x; word < letter.count; word += block_threads) to[word] = letter.words[word];
}

}  // namespace hedgerow::inline v1::detail
