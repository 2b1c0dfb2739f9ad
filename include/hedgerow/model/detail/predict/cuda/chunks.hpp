// A table cut into chunks, which a block of GPU threads copies to its shared memory one after another.
#pragma once

#include <cstdint>
#include <cstring>

#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1::detail {

/// Consecutive records. If they hold trees, it has the range of those trees' numbers.
struct Chunk {
  Index first_word = 0;
  std::uint32_t bytes = 0;
  std::int32_t lowest = INT32_MAX, highest = -1;
};

/// A record begins with a header, whose member `bytes` is the record's size and a multiple of 16.
class ChunkedTable {
 public:
  static constexpr Index word_bytes = sizeof(std::uint32_t), alignment = 16;

  /// A chunk has at most `chunk_bytes`, unless it is one larger record.
  explicit ChunkedTable(Index chunk_bytes) : chunk_bytes_(chunk_bytes) {}

  /// Adds a record to the last chunk or a new one. Returns the place of the words after the header, which are zeros.
  template <class Header>
  Index append(const Header& header) {
    const Index first = length(words);
    if (chunks.empty() || chunks.back().bytes + header.bytes > chunk_bytes_) chunks.push_back({first});
    chunks.back().bytes += header.bytes;
    largest_chunk = max<Index>(largest_chunk, chunks.back().bytes);
    words.resize(first + header.bytes / word_bytes);
    std::memcpy(&words[first], &header, sizeof header);
    return first + Index{sizeof header} / word_bytes;
  }

  HostArray<Chunk> chunks;
  HostArray<std::uint32_t> words;
  Index largest_chunk = 0;  ///< In bytes.

 private:
  Index chunk_bytes_;
};

}  // namespace hedgerow::inline v1::detail
