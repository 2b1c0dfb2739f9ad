// One thread's part of a tile that is to be searched: a run of one feature's codes. Neighbouring threads take
// neighbouring features, and so different banks of shared memory.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/fused/held_cells.cuh>
#include <hedgerow/tree/detail/histogram/cuda/tile_cells.cuh>
#include <hedgerow/tree/detail/split/cuda/run_search.cuh>

namespace hedgerow::inline v1::detail {

/// The shared memory after a tile, for the sums of each warp's runs of each feature and for their totals.
constexpr Index scan_bytes(int threads) { return (threads + warp_size + 1) * Index{sizeof(Totals<2>)}; }

/// The `hold` methods leave the run's low words in the tile, and return its sums. They first try 32-bit arithmetic,
/// which gives the right low words in any case.
template <class Tile>
class TileRun {
 public:
  /// `count` is less than `run` where the feature's codes end. The missing values' cell is emptied, as it is not
  /// needed.
  __device__ TileRun(const TileShape& shape, unsigned thread, int run, int count)
      : shape_(shape),
        thread_(thread),
        first_code_(shape.run_of(thread) * run),
        count_(count),
        held_{nullptr, 2 * first_code_ * shape.slots + slot(), shape.slots} {
    if (first_code_ > 0 || count == 0) return;
    for (int c = 0; c < 2; ++c) *held_.word(0, c) = held_.word(0, c)[shape.slots - shape.features()] = empty_word;
  }

  __device__ unsigned slot() const { return thread_ & (shape_.features() - 1); }
  __device__ int first_code() const { return first_code_; }
  __device__ const HeldCells<Tile>& held() const { return held_; }

  /// Adds the run to 64-bit words that are laid out as the tile's are.
  __device__ void spill(std::int64_t* words) const {
    words += held_.first_word;
#pragma unroll 2
    for (int k = 0; k < count_; ++k) {
      const Totals<2> cell = built(k);
      for (int c = 0; c < 2; ++c) {
        if (cell[c] != 0) add_without_waiting(words + (2 * k + c) * held_.slots(), cell[c]);
      }
    }
  }

  /// It leaves the spill empty.
  __device__ RunSums<2> hold_spilled(const RunStore& to, std::int64_t* words) {
    words += held_.first_word;
    const auto word = [&](int k, int channel) { return words + (2 * k + channel) * held_.slots(); };
    const RunSums<2> sums =
        hold_exactly<4>(to, [&](int k) { return Totals<2>{{__ldcg(word(k, 0)), __ldcg(word(k, 1))}}; });
#pragma unroll 2
    for (int k = 0; k < count_; ++k) *word(k, 0) = *word(k, 1) = 0;
    return sums;
  }

  __device__ RunSums<2> hold_built(const RunStore& to) {
    const bool has_copies = shape_.copies > 1;
    RunSums<2> sums;
    if (!has_copies &&
        hold_low_words(to, sums, [&](int k) { return minus(held_.low(k), int2{empty_word, empty_word}); }))
      return sums;
    return hold_exactly<1>(to, [&](int k) { return has_copies ? built(k) : join_words(held_.low(k), nullptr, k); });
  }

  /// Replaces the cells that are held by their parent's less them.
  __device__ RunSums<2> hold_sibling(const RunStore& to, const int2* parent_low, const int2* parent_high) {
    const auto parent = [&](int k) { return __ldg(kth(parent_low, k)); };
    const int2* const built_high = held_.high;
    RunSums<2> sums;
    const bool fits = hold_low_words(to, sums, [&](int k) { return minus(parent(k), held_.low(k)); });
    if (fits && parent_high == nullptr && built_high == nullptr) return sums;
    return hold_exactly<2>(to, [&](int k) {
      return join_words(parent(k), parent_high, k) - join_words(minus(parent(k), held_.low(k)), built_high, k);
    });
  }

  /// Finds the sums of the feature's earlier runs, and of all of them: within each warp, and then across the warps. All
  /// the block's threads must call it.
  __device__ void scan(const Totals<2>& mine, Totals<2>& below, Totals<2>& present) const {
    auto* const sums = reinterpret_cast<Totals<2>*>(tile_words() + ((2 * shape_.codes * held_.slots() + 3) & ~3U));
    const unsigned lane = thread_ % warp_size, features = shape_.features();
    Totals<2> through = mine;
#pragma unroll 1
    for (unsigned step = features; step < warp_size; step *= 2) {
      const Totals<2> earlier = of_lane(through, static_cast<int>(lane - step));
      if (lane >= step) through = through + earlier;
    }
    Totals<2>& of_warp = sums[thread_ - lane + slot()];
    if (lane + features >= warp_size) of_warp = through;
    __syncthreads();
    if (thread_ < 2 * features) {
      std::int64_t *column = reinterpret_cast<std::int64_t*>(sums) + thread_, sum = 0;
#pragma unroll 1
      for (unsigned first = 0; first < blockDim.x; first += 8 * warp_size) {
#pragma unroll
        for (int warp = 0; warp < 8; ++warp, column += Index{2} * warp_size) {
          const std::int64_t before = sum;
          sum += *column;
          *column = before;
        }
      }
      *column = sum;
    }
    __syncthreads();
    below = of_warp + through - mine;
    present = sums[blockDim.x + slot()];
  }

 private:
  /// The difference of each pair of words, which wraps around.
  __device__ static int2 minus(int2 a, int2 b) {
    return {static_cast<int>(static_cast<unsigned>(a.x) - b.x), static_cast<int>(static_cast<unsigned>(a.y) - b.y)};
  }

  __device__ Totals<2> built(int k) const {
    return {{sum_at(shape_, held_.word(k, 0)), sum_at(shape_, held_.word(k, 1))}};
  }

  __device__ void put(const RunStore& to, int k, int2 low) const {
    held_.set_low(k, low);
    if (to.low != nullptr) *kth(to.low, k) = low;
  }

  /// Takes `low_words(k)` for the cells, and says whether they are small enough for a run that is not wide.
  template <class LowWords>
  __device__ bool hold_low_words(const RunStore& to, RunSums<2>& sums, LowWords low_words) {
    constexpr int at_once = 8;
    std::uint32_t largest[2] = {};
    const auto use = [&](int k, int2 low) {
      put(to, k, low);
      sums.total = sums.total + Totals<2>{{low.x, low.y}};
      largest[0] = max(largest[0], __sad(low.x, 0, 0)), largest[1] = max(largest[1], __sad(low.y, 0, 0));
    };
    int k = 0;
#pragma unroll 1
    for (; k + at_once <= count_; k += at_once) {
      int2 loaded[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) loaded[i] = low_words(k + i);
#pragma unroll
      for (int i = 0; i < at_once; ++i) use(k + i, loaded[i]);
    }
#pragma unroll 1
    for (; k < count_; ++k) use(k, low_words(k));
    sums.magnitude = static_cast<float>(largest[0]) * static_cast<float>(count_);
    held_.high = nullptr;
    return (largest[0] | largest[1]) < least_wide_sum;
  }

  /// Takes `cell(k)` for the cells. So many are under way at once.
  template <int AtOnce, class Cell>
  __device__ RunSums<2> hold_exactly(const RunStore& to, Cell cell) {
    RunSums<2> sums;
    std::uint64_t beyond = 0;
#pragma unroll 1
    for (int first = 0; first < count_; first += AtOnce) {
      Totals<2> loaded[AtOnce];
#pragma unroll
      for (int k = 0; k < AtOnce; ++k) {
        if (first + k < count_) loaded[k] = cell(first + k);
      }
#pragma unroll
      for (int k = 0; k < AtOnce && first + k < count_; ++k) {
        const int2 low{static_cast<int>(loaded[k][0]), static_cast<int>(loaded[k][1])};
        put(to, first + k, low);
        *kth(to.high, first + k) = {static_cast<int>((loaded[k][0] - low.x) >> 32),
                                    static_cast<int>((loaded[k][1] - low.y) >> 32)};
        beyond |= (loaded[k][0] + least_wide_sum) | (loaded[k][1] + least_wide_sum);
        sums = {sums.total + loaded[k], sums.magnitude + fabsf(RoughSums::of(loaded[k][0]))};
      }
    }
    held_.high = beyond >= std::uint64_t{2} * least_wide_sum ? to.high : nullptr;
    return sums;
  }

  const TileShape& shape_;
  unsigned thread_;
  int first_code_, count_;
  HeldCells<Tile> held_;
};

}  // namespace hedgerow::inline v1::detail
