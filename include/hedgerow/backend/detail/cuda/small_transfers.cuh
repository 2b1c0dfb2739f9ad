// Small transfers. A kernel delivers them in half the time of a copy, which must first wake the copy engine. Training
// waits for a few in every round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hedgerow/backend/detail/cuda/kernels.cuh>
#include <hedgerow/backend/detail/cuda/pinned_memory.cuh>

namespace hedgerow::inline v1::detail {

/// A kernel writes a short download here, and the host then copies it out.
using DownloadStaging = PinnedMemory<std::size_t{256} << 10>;

struct CopyWord {
  const std::uint32_t* from;
  std::uint32_t* to;
  HEDGEROW_HOST_DEVICE void operator()(Index word) const { to[word] = from[word]; }
};

/// An upload that is short enough to be a kernel's argument.
struct ShortUpload {
  static constexpr std::size_t most_words = 520;

  /// The source is read at once, so it must be pageable: work that is still queued may write to pinned memory.
  static bool suits(const void* from, std::size_t bytes, const void* to) {
    return bytes <= 4 * most_words && (reinterpret_cast<std::uintptr_t>(to) | bytes) % 4 == 0 &&
           is_upload_from_pageable(from, to);
  }

  ShortUpload(const void* from, std::size_t bytes) : count(static_cast<std::uint32_t>(bytes / 4)) {
    std::memcpy(words, from, bytes);
  }

  std::uint32_t count, words[most_words] = {};
};

template <class UploadT>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads) upload_kernel(const UploadT upload, std::uint32_t* to) {
  if (!await_earlier_kernels()) return;
  for (unsigned word = threadIdx.x; word < upload.count; word += block_threads) to[word] = upload.words[word];
}

}  // namespace hedgerow::inline v1::detail
