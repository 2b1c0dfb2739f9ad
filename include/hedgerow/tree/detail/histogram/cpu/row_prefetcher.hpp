// Asking memory for the next batch of a node's rows, a few at a time while this one is added.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/tree/detail/histogram/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

class RowPrefetcher {
 public:
  static constexpr std::uint32_t step_rows = 16;  ///< So many of the `additions` come between two steps.

  template <int ChannelCount>
  RowPrefetcher(const Quantised<ChannelCount>* values, const CodeColumn& codes, std::span<const std::uint32_t> rows,
                Index additions)
      : values_(reinterpret_cast<const char*>(values)),
        codes_(codes.first),
        value_bytes_(sizeof(Quantised<ChannelCount>)),
        row_bytes_(codes.stride),
        next_(rows.data()),
        end_(rows.data() + rows.size()),
        per_step_(divide_up(length(rows) * step_rows, additions + 1)) {}

  void step() {
    for (const std::uint32_t* end = next_ + min<Index>(end_ - next_, per_step_); next_ < end; ++next_) {
      __builtin_prefetch(values_ + *next_ * value_bytes_, 0, 2);
      __builtin_prefetch(codes_ + *next_ * row_bytes_, 0, 2);
    }
  }

 private:
  const char* values_;
  const std::uint8_t* codes_;
  Index value_bytes_, row_bytes_;
  const std::uint32_t *next_, *end_;
  Index per_step_;
};

}  // namespace hedgerow::inline v1::detail
