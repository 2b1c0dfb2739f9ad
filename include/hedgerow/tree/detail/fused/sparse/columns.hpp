// A sparse page's entries by column, in the order of their codes, and cut into tiles.
//
// A tile holds whole columns. A column with more entries than a tile is *long*, and has several tiles to itself.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/data/page_view.hpp>

namespace hedgerow::inline v1::detail {

/// An entry's key has the lower half of its feature's number, and then its code.
inline constexpr int code_bits = 16;

struct ColumnTile {
  Index begin;
  std::int32_t count;
  std::int32_t first_feature;
  std::int32_t long_column = -1;  // its column's place among the long ones, if it is long
};

struct NameRowOfEntries {
  const Index* row_starts;
  std::uint32_t* rows;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index entry = row_starts[row], end = row_starts[row + 1]; entry < end; ++entry)
      rows[entry] = static_cast<std::uint32_t>(row);
  }
};

struct FindColumnEnd {
  const FeatureBins* features;
  std::span<const std::uint32_t> cells;
  Index* ends;

  HEDGEROW_HOST_DEVICE void operator()(Index feature) const {
    const Index end_cell = features[feature].first_cell + features[feature].codes;
    ends[feature] = partition_point(0, length(cells), [&](Index entry) { return cells[entry] < end_cell; });
  }
};

/// Turns cells that ascend into keys.
struct KeyColumnEntries {
  std::span<const FeatureBins> features;
  std::uint32_t* keys;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    CellOwner owner{features};
    for (Index entry = share.begin; entry < share.end; entry += share.step) {
      const Index code = owner.code_of(keys[entry]);
      keys[entry] = static_cast<std::uint32_t>(owner.feature << code_bits | code);
    }
  }
};

struct CodesOfListedFeature {
  const FeatureBins* features;
  const std::int32_t* list;
  HEDGEROW_HOST_DEVICE Index operator()(Index slot) const { return features[list[slot]].codes; }
};

template <Backend BackendT>
class SparseColumns {
 public:
  SparseColumns(DeviceContext<BackendT>& context, Index tile_entries)
      : context_(&context), tile_entries_(tile_entries) {}

  /// Does nothing if it has this page already, and otherwise blocks.
  void take(const PageView& page) {
    if (page.edition != 0 && page.edition == edition_) return;
    edition_ = 0;
    keys_.reset(page.entries);
    rows_.reset(page.entries);
    context_->copy(page.cells, page.entries, keys_.data());
    context_->for_each(page.rows, NameRowOfEntries{page.row_starts, rows_.data()}, 256);
    context_->sort(keys_.span(), rows_.span());
    Buffer<Index, BackendT> ends(*context_, length(page.layout.features));
    context_->for_each(ends.size(), FindColumnEnd{page.layout.features.data(), keys_.span(), ends.data()});
    context_->for_each_share(page.entries, KeyColumnEntries{page.layout.features, keys_.data()});
    cut_into_tiles(page.layout, download(*context_, ends));
    edition_ = page.edition;
  }

  Index tile_entries() const { return tile_entries_; }
  const std::uint32_t* keys() const { return keys_.data(); }
  const std::uint32_t* rows() const { return rows_.data(); }

  std::span<const ColumnTile> short_tiles() const { return short_tiles_.span(); }
  std::span<const ColumnTile> long_tiles() const { return long_tiles_.span(); }
  std::span<const std::int32_t> long_features() const { return long_features_.span(); }
  Index most_long_codes() const { return most_long_codes_; }

 private:
  void cut_into_tiles(const LayoutView& layout, const HostArray<Index>& ends) {
    HostArray<ColumnTile> short_tiles, long_tiles;
    HostArray<std::int32_t> long_features;
    for (std::int32_t feature = 0; feature < length(ends); ++feature) {
      const Index begin = feature == 0 ? 0 : ends[feature - 1], end = ends[feature];
      if (begin == end) continue;
      if (end - begin > tile_entries_) {
        for (Index first = begin; first < end; first += tile_entries_) {
          long_tiles.push_back(ColumnTile{first, static_cast<std::int32_t>(min(tile_entries_, end - first)), feature,
                                          static_cast<std::int32_t>(long_features.size())});
        }
        long_features.push_back(feature);
        continue;
      }
      if (short_tiles.empty() || !may_grow(short_tiles.back(), feature, end))
        short_tiles.push_back(ColumnTile{begin, 0, feature});
      short_tiles.back().count += static_cast<std::int32_t>(end - begin);
    }
    short_tiles_ = Buffer(*context_, short_tiles);
    long_tiles_ = Buffer(*context_, long_tiles);
    long_features_ = Buffer(*context_, long_features);
    most_long_codes_ =
        context_->reduce(length(long_features), CodesOfListedFeature{layout.features.data(), long_features_.data()},
                         Maximum{}, Index{0});
  }

  bool may_grow(const ColumnTile& tile, Index feature, Index end) const {
    return end - tile.begin <= tile_entries_ && feature - tile.first_feature < 1 << (32 - code_bits);
  }

  DeviceContext<BackendT>* context_;
  Index tile_entries_, most_long_codes_ = 0;
  std::uint64_t edition_ = 0;
  Buffer<std::uint32_t, BackendT> keys_{*context_}, rows_{*context_};
  Buffer<ColumnTile, BackendT> short_tiles_{*context_}, long_tiles_{*context_};
  Buffer<std::int32_t, BackendT> long_features_{*context_};
};

}  // namespace hedgerow::inline v1::detail
