// Cells in half their usual size. A sum seldom needs more than 32 bits, so only its low word is stored. Each thread of
// a block has a run of cells of its own. If any sum in a run nears 2^31, the run is *wide*, and has high words too.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/histogram/cuda/tile_cells.cuh>
#include <hedgerow/tree/detail/split/cuda/score_ceiling.cuh>

namespace hedgerow::inline v1::detail {

/// A run whose sums are all smaller is not wide, and the difference of two such runs fits in the low words.
inline constexpr std::uint32_t least_wide_sum = 1 << 30;

/// The words of a thread's k-th cell in global memory, where the threads' k-th cells lie side by side.
template <class Words>
__device__ Words* kth(Words* first, int k) {
  const unsigned distance = k * blockDim.x;
  return first + distance;
}

/// `high` is null for a run that is not wide.
__device__ inline Totals<2> join_words(int2 low, const int2* high, int k) {
  const int2 upper = high == nullptr ? int2{} : *kth(high, k);
  return {{low.x + (std::int64_t{upper.x} << 32), low.y + (std::int64_t{upper.y} << 32)}};
}

template <class Tile>
concept HasFixedWidth = requires { Tile::width; };

/// A thread's run of cells, whose low words are in the tile that it has taken them from.
template <class Tile>
struct HeldCells {
  const int2* high;
  unsigned first_word, tile_slots;

  __device__ unsigned slots() const {
    if constexpr (HasFixedWidth<Tile>) {
      return Tile::width;
    } else {
      return tile_slots;
    }
  }

  __device__ std::uint32_t* word(int k, int channel) const {
    return tile_words() + first_word + (2 * k + channel) * slots();
  }

  __device__ int2 low(int k) const { return {static_cast<int>(*word(k, 0)), static_cast<int>(*word(k, 1))}; }
  __device__ void set_low(int k, int2 words) const { *word(k, 0) = words.x, *word(k, 1) = words.y; }
  __device__ Totals<2> operator[](int k) const { return join_words(low(k), high, k); }

  template <class Visit>
  __device__ void for_each_rough(int count, Visit visit) const {
    if (high != nullptr) {
#pragma unroll 1
      for (int k = 0; k < count; ++k) visit(RoughSums::of((*this)[k]));
    } else {
#pragma unroll 4
      for (int k = 0; k < count; ++k) visit(RoughSums{static_cast<float>(low(k).x), static_cast<float>(low(k).y)});
    }
  }
};

/// Where a thread's run goes in global memory. The pointers are to its first cell.
struct RunStore {
  int2* high;
  int2* low;  ///< Null unless the run is kept for the next level.
};

}  // namespace hedgerow::inline v1::detail
