// The ways of adding a row to a block's tile. `load` starts reading the row, and `add` uses it a step later. A row has
// a number in its node's list, which finds its values, and a place in the page.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/histogram/cuda/tile_cells.cuh>

namespace hedgerow::inline v1::detail {

/// At step j a lane visits its feature j ^ twist. Registers cannot be indexed, so the words are swapped instead.
__device__ inline uint4 twisted(uint4 w, unsigned word_twist) {
  if ((word_twist & 1) != 0) w = {w.y, w.x, w.w, w.z};
  if ((word_twist & 2) != 0) w = {w.z, w.w, w.x, w.y};
  return w;
}

/// A lane's half of a tile of 32 adjacent bytes. If a row has only 16, each lane takes its own row, and the tile's
/// halves are copies.
struct HalfRow {
  uint4 codes;
  TileValues values;

  __device__ static unsigned byte_in_row(const TileShape& shape, unsigned tile, unsigned in_tile) {
    return shape.first_byte + 32 * tile + (in_tile & (16 * shape.lanes - 1));
  }

  __device__ static uint4 load(const PageView& page, const TileShape& shape, unsigned tile, unsigned thread,
                               std::uint32_t row) {
    const std::size_t start = std::size_t{row} * static_cast<std::uint32_t>(page.layout.row_bytes);
    return __ldg(reinterpret_cast<const uint4*>(page.by_row + byte_in_row(shape, tile, 16 * (thread % 2)) + start));
  }
};

/// 32 one-byte features.
template <int ChannelCount>
class RowTile : public TileCells<ChannelCount, 2> {
  using Cells = TileCells<ChannelCount, 2>;

 public:
  using Row = HalfRow;
  static constexpr int rows_ahead = 1;
  static constexpr unsigned width = 32;

  using Cells::Cells;

  __device__ Row load(std::uint32_t number, std::uint32_t row) const {
    return {Row::load(this->work.page, this->shape, this->index, this->thread, row), this->values_of(number)};
  }

  __device__ Index stored(unsigned slot) const {
    return this->shape.slot_if_held(Row::byte_in_row(this->shape, this->index, slot));
  }

  template <class Drain>
  __device__ void add(const Row& row, const Drain& drain) const {
    const unsigned twist = this->thread / 2 % 16, half = this->thread % 2;
    const uint4 w = twisted(row.codes, twist / 4);
    const unsigned words[4] = {w.x, w.y, w.z, w.w};
#pragma unroll
    for (unsigned word = 0; word < 4; ++word) {
      // A cell's offset in bytes has the code as its second byte and the slot in its first, so one instruction makes
      // it. The upper two are filled with a sign bit that is clear.
      const unsigned slots = 0x0c080400U + 0x01010101U * 4 * (16 * half + ((4 * word) ^ (twist & 12)));
      const auto offset_of = [&](unsigned j) {
        unsigned offset = 0;
        asm("prmt.b32 %0, %1, %2, %3;"
            : "=r"(offset)
            : "r"(words[word]), "r"(slots), "r"(0xcc04 + 0x11 * ((j ^ twist) % 4)));
        return offset;
      };
      std::uint32_t before[4][2], any = 0;
#pragma unroll
      for (unsigned j = 0; j < 4; ++j) {
        auto* cell = reinterpret_cast<std::uint32_t*>(reinterpret_cast<char*>(tile_words()) + offset_of(j));
        before[j][0] = atomicAdd(cell, row.values.of[0]);
        before[j][1] = atomicAdd(cell + width, row.values.of[1]);
        any |= before[j][0] | before[j][1];
      }
      if (__builtin_expect(!Cells::crowded(any), 1)) continue;
#pragma unroll
      for (unsigned k = 0; k < 8; ++k)
        Cells::drain_if_crowded(offset_of(k / 2) / 4 + k % 2 * width, before[k / 2][k % 2], row.values.of[k % 2],
                                drain);
    }
  }
};

/// 16 two-byte features.
template <int ChannelCount>
class WideRowTile : public TileCells<ChannelCount, 2> {
  using Cells = TileCells<ChannelCount, 2>;

 public:
  using Row = HalfRow;
  static constexpr int rows_ahead = 1;
  static constexpr unsigned width = 16;

  using Cells::Cells;

  __device__ Row load(std::uint32_t number, std::uint32_t row) const {
    return {Row::load(this->work.page, this->shape, this->index, this->thread, row), this->values_of(number)};
  }

  __device__ Index stored(unsigned slot) const {
    const Index narrow = this->work.page.layout.narrow_features;
    return this->shape.slot_if_held(narrow + Row::byte_in_row(this->shape, this->index, 2 * slot) / 2 -
                                    divide_up(narrow, 2));
  }

  /// A tile may also hold codes of other classes, which are kept within its cells and never read.
  template <class Drain>
  __device__ void add(const Row& row, const Drain& drain) const {
    const unsigned twist = this->thread / 2 % 8, half = this->thread % 2;
    const uint4 w = twisted(row.codes, twist / 2);
    const unsigned words[4] = {w.x, w.y, w.z, w.w};
    const auto code = [&](unsigned j) {
      return min(__byte_perm(words[j / 2], 0, (j ^ twist) % 2 == 0 ? 0x4410 : 0x4432), this->shape.codes - 1);
    };
    const auto slot = [&](unsigned j) { return 8 * half + (j ^ twist); };
#pragma unroll
    for (unsigned j = 0; j < 8; j += 4)
      Cells::add({code(j), code(j + 1), code(j + 2), code(j + 3)}, {slot(j), slot(j + 1), slot(j + 2), slot(j + 3)},
                 row.values, drain);
  }
};

/// Any features of a dense page, a lane for each: those that a node lists, or those with too many codes for the above.
/// It holds one range of their codes.
template <int ChannelCount>
class GatherTile : public TileCells<ChannelCount, min(ChannelCount, 2)> {
  using Cells = TileCells<ChannelCount, min(ChannelCount, 2)>;

 public:
  static constexpr int rows_ahead = 4;

  struct Row {
    unsigned code;
    TileValues values;
  };

  __device__ GatherTile(const HistogramWork<ChannelCount>& of, const TileShape& cells, unsigned number)
      : Cells(of, cells, number / cells.ranges), first_code_(number % cells.ranges * cells.codes) {}

  /// A lane without a feature repeats the last one, into cells that are never read.
  __device__ void begin(Index node) {
    const FeatureBins bins = this->work.feature_in(node, min(slot_in_work(my_slot()), this->shape.end_slot - 1));
    // A few columns take less of the cache than the rows do.
    codes_ = this->shape.slots <= 4 ? this->work.page.column(bins) : this->work.page.in_rows(bins);
  }

  __device__ Index stored(unsigned slot) const { return this->shape.slot_if_held(slot_in_work(slot)); }
  __device__ unsigned first_code() const { return first_code_; }

  __device__ Row load(std::uint32_t number, std::uint32_t row) const {
    const std::uint8_t* at = codes_.first + std::size_t{row} * static_cast<std::uint32_t>(codes_.stride);
    const unsigned code = codes_.wide ? __ldg(reinterpret_cast<const std::uint16_t*>(at)) : __ldg(at);
    return {code, this->values_of(number)};
  }

  template <class Drain>
  __device__ void add(const Row& row, const Drain& drain) const {
    if (const unsigned code = row.code - first_code_; code < this->shape.codes)
      Cells::add({code}, {my_slot()}, row.values, drain);
  }

 private:
  __device__ unsigned my_slot() const { return this->thread & (this->shape.slots - 1); }

  __device__ Index slot_in_work(unsigned slot) const {
    return this->shape.first_slot + this->index * this->shape.slots + slot;
  }

  unsigned first_code_;
  CodeColumn codes_;
};

/// A range of a histogram's cells, as the codes of a single slot. A few lanes share the entries of a sparse row.
template <int ChannelCount>
class SparseTile : public TileCells<ChannelCount, min(ChannelCount, 2)> {
  using Cells = TileCells<ChannelCount, min(ChannelCount, 2)>;

 public:
  static constexpr int rows_ahead = 1;
  static constexpr unsigned lanes = 8;  // their entries make one sector

  struct Row {
    Index begin, end;
    TileValues values;
  };

  using Cells::Cells;

  __device__ void begin(Index node) { node_ = node; }

  /// Its codes count on from those of the first feature, which begins the histogram.
  __device__ unsigned first_code() const { return this->index * this->shape.codes; }

  __device__ Row load(std::uint32_t number, std::uint32_t row) const {
    const Index* starts = this->work.page.row_starts + row;
    return {starts[0], starts[1], this->values_of(number)};
  }

  template <class Drain>
  __device__ void add(const Row& row, const Drain& drain) const {
    constexpr int at_once = 4;
    for (Index first = row.begin + this->thread % lanes; first < row.end; first += Index{at_once} * lanes) {
      std::uint32_t entries[at_once];
#pragma unroll
      for (int k = 0; k < at_once; ++k)
        entries[k] = __ldg(this->work.page.cells + min(first + Index{k} * lanes, row.end - 1));
#pragma unroll
      for (int k = 0; k < at_once; ++k) {
        if (first + Index{k} * lanes >= row.end) break;
        const Index code = this->work.cell_in(node_, entries[k]) - first_code();
        if (code >= 0 && code < this->shape.codes) Cells::add({static_cast<unsigned>(code)}, {0}, row.values, drain);
      }
    }
  }

 private:
  Index node_ = 0;
};

}  // namespace hedgerow::inline v1::detail
