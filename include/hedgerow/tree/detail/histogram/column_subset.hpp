// A copy of some features' codes, on which histograms cost nothing for the others.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/page_source.hpp>

namespace hedgerow::inline v1::detail {

/// An item is eight bytes of a row of the copy.
struct GatherCodes {
  PageView from;
  const std::int32_t* sources;  // for each byte of a row of the copy, its place in a whole row
  Index row_words;
  std::uint64_t* to;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const GatherCodes local = *this;
    for (GridWalk at(share, row_words); !at.done(); at.advance()) {
      const std::uint8_t* row = local.from.by_row + at.row * local.from.layout.row_bytes;
      const auto byte = [&](int k) { return std::uint64_t{row[local.sources[8 * at.column + k]]} << 8 * k; };
      local.to[at.item] = byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7);
    }
  }
};

inline constexpr std::uint32_t dropped_cell = UINT32_MAX;

/// Gives each cell of the subset its cut and, if there is a table, each cell of the whole layout its place in the
/// subset.
struct RenumberCell {
  LayoutView whole;
  const FeatureBins* subset;
  std::uint32_t* table;
  Key* cuts;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index feature) const {
    const FeatureBins from = whole.features[feature], to = subset[feature];
    for (Index code = group.lane(); code < from.codes && table != nullptr; code += ThreadGroup::lanes())
      table[from.first_cell + code] = to.codes == 0 ? dropped_cell : static_cast<std::uint32_t>(to.first_cell + code);
    for (Index code = group.lane(); code < to.codes; code += ThreadGroup::lanes())
      cuts[to.first_cell + code] = whole.cuts[from.first_cell + code];
  }
};

/// Counts a sparse row's entries that are kept, and also writes them if there is somewhere to.
struct FilterEntries {
  PageView from;
  const std::uint32_t* table;
  const Index* row_starts = nullptr;
  std::uint32_t* to = nullptr;

  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    Index kept = 0;
    for (Index entry = from.row_starts[row], end = from.row_starts[row + 1]; entry < end; ++entry) {
      const std::uint32_t cell = table[from.cells[entry]];
      if (to != nullptr && cell != dropped_cell) to[row_starts[row] + kept] = cell;
      kept += cell != dropped_cell ? 1 : 0;
    }
    return kept;
  }
};

/// Features keep their numbers. Those left out have no codes, cells or bytes.
template <Backend BackendT>
class ColumnSubset {
 public:
  explicit ColumnSubset(DeviceContext<BackendT>& context) : context_(&context) {}

  /// `chosen` is ascending. If it is empty or every feature, nothing is copied. Otherwise this blocks.
  void select(const BinLayout<BackendT>& whole, std::span<const std::int32_t> chosen) {
    layout_ = whole.view();
    has_all_ = chosen.empty() || chosen.size() == layout_.features.size();
    copied_ = 0;
    if (!has_all_) lay_out(whole, chosen);
  }

  const LayoutView& layout() const { return layout_; }

  /// The chosen columns of a page. Those of resident pages are copied once, and others' for each visit.
  PlacedPage narrow(const PlacedPage& page, bool is_resident) {
    if (has_all_) return page;
    const Index number = is_resident ? page.number : 0;
    if (number == length(copies_)) copies_.emplace_back(*context_);
    Copy& copy = copies_[number];
    if (!is_resident || number == copied_) {
      copy.view = page.view.sparse() ? filter(page.view, copy) : gather(page.view, copy);
      ++copied_;
    }
    return page.with(copy.view);
  }

  void for_each_page(const AnyPages<BackendT>& pages, FunctionRef<const PlacedPage&> visit) {
    pages.for_each_placed([&](const PlacedPage& page) { visit(narrow(page, pages.all_resident())); });
  }

 private:
  struct Copy {
    explicit Copy(DeviceContext<BackendT>& context) : rows(context), row_starts(context), cells(context) {}
    Buffer<std::uint64_t, BackendT> rows;
    Buffer<Index, BackendT> row_starts;
    Buffer<std::uint32_t, BackendT> cells;
    PageView view;
  };

  void lay_out(const BinLayout<BackendT>& of_all, std::span<const std::int32_t> chosen) {
    const std::span<const FeatureBins> whole = of_all.features();
    HostArray<FeatureBins> features(whole.size());
    for (const std::int32_t feature : chosen) features[feature] = whole[feature];
    stored_ = Buffer(*context_, arrange(features, layout_));
    features_ = Buffer(*context_, features);
    categorical_ = Buffer(*context_, list_categorical(features));
    layout_.features = std::as_const(features_).span();
    layout_.categorical = categorical_.span();
    layout_.stored = std::as_const(stored_).span();
    cuts_.reset(layout_.cells);
    layout_.cuts = cuts_.data();
    renumber(of_all.view(), nullptr);
    table_.reset(0);

    HostArray<std::int32_t> sources(layout_.row_bytes);
    for (const std::int32_t feature : chosen) {
      sources[features[feature].offset] = whole[feature].offset;
      if (whole[feature].wide()) sources[features[feature].offset + 1] = whole[feature].offset + 1;
    }
    sources_ = Buffer(*context_, sources);
  }

  void renumber(const LayoutView& whole, std::uint32_t* table) {
    for_each_group(*context_, features_.size(), RenumberCell{whole, features_.data(), table, cuts_.data()},
                   GroupShape{GroupShape::fewest_lanes, 0, 256});
  }

  PageView gather(const PageView& page, Copy& copy) {
    const Index row_words = layout_.row_bytes / 8;
    copy.rows.reset(page.rows * row_words);
    context_->for_each_share(copy.rows.size(), GatherCodes{page, sources_.data(), row_words, copy.rows.data()});
    return {layout_, page.rows, reinterpret_cast<const std::uint8_t*>(copy.rows.data())};
  }

  PageView filter(const PageView& page, Copy& copy) {
    if (table_.size() == 0) {
      table_.reset(page.layout.cells);
      renumber(page.layout, table_.data());
    }
    copy.row_starts.reset(page.rows + 1);
    context_->exclusive_scan(page.rows, FilterEntries{page, table_.data()}, copy.row_starts.data());
    copy.cells.reset(context_->download(copy.row_starts.data() + page.rows));
    context_->for_each(page.rows, FilterEntries{page, table_.data(), copy.row_starts.data(), copy.cells.data()}, 256);
    return {layout_, page.rows, copy.row_starts.data(), copy.cells.span(), page.absent};
  }

  DeviceContext<BackendT>* context_;
  LayoutView layout_;
  bool has_all_ = true;
  Index copied_ = 0;  // pages, for this selection
  HostArray<Copy> copies_;
  Buffer<FeatureBins, BackendT> features_{*context_}, stored_{*context_};
  Buffer<std::int32_t, BackendT> categorical_{*context_}, sources_{*context_};
  Buffer<Key, BackendT> cuts_{*context_};
  Buffer<std::uint32_t, BackendT> table_{*context_};
};

}  // namespace hedgerow::inline v1::detail
