// Rows as bin codes.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

#include <hedgerow/backend/transfer.hpp>
#include <hedgerow/data/bin_layout.hpp>

namespace hedgerow::inline v1 {

/// One feature's codes. Two-byte codes are stored low byte first.
struct CodeColumn {
  const std::uint8_t* first = nullptr;
  Index stride = 0;
  bool wide = false;

  HEDGEROW_HOST_DEVICE int operator[](Index row) const {
    const std::uint8_t* at = first + row * stride;
    return wide ? at[0] | at[1] << 8 : at[0];
  }
};

struct PageView {
  LayoutView layout;
  Index rows = 0;
  const std::uint8_t* by_row = nullptr;
  const std::uint8_t* by_column = nullptr;  ///< A second copy, which only narrow pages have.

  /// The codes in the rows, for reading many features of a row.
  HEDGEROW_HOST_DEVICE CodeColumn in_rows(const FeatureBins& feature) const {
    return {by_row + feature.offset, layout.row_bytes, feature.wide()};
  }

  /// The codes in whichever copy is faster for reading one feature of many rows.
  HEDGEROW_HOST_DEVICE CodeColumn column(const FeatureBins& feature) const {
    if (by_column == nullptr) return in_rows(feature);
    return {by_column + feature.offset * rows, feature.wide() ? 2 : 1, feature.wide()};
  }
};

/// A batch of binned rows in backend memory. Its view stays valid as long as it does.
template <class P>
concept Page = requires(const P page) {
  { page.rows() } -> std::same_as<Index>;
  { page.view() } -> std::same_as<PageView>;
};

namespace detail {

HEDGEROW_HOST_DEVICE inline void store_code(std::uint8_t* at, unsigned code, bool wide) {
  at[0] = static_cast<std::uint8_t>(code);
  if (wide) at[1] = static_cast<std::uint8_t>(code >> 8);
}

/// An item is one feature of a few rows.
struct BinValues {
  static constexpr int rows_at_once = 8;

  InputView values;
  LayoutView layout;
  std::uint8_t* rows;

  Index items() const { return divide_up(values.rows(), rows_at_once) * values.columns(); }

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const BinValues local = *this;  // stores of bytes could alias the members
    for (GridWalk at(share, values.columns()); !at.done(); at.advance()) local.bin(at.row * rows_at_once, at.column);
  }

  HEDGEROW_HOST_DEVICE void bin(Index first_row, Index feature) const {
    const FeatureBins bins = layout.features[feature];
    const auto row = [&](int i) { return lesser(first_row + i, values.rows() - 1); };  // the last one may repeat
    float some[rows_at_once];
    unsigned codes[rows_at_once];
    for (int i = 0; i < rows_at_once; ++i) some[i] = values(row(i), feature);
    layout.find_codes(some, bins, codes);
    for (int i = 0; i < rows_at_once; ++i)
      store_code(rows + row(i) * layout.row_bytes + bins.offset, codes[i], bins.wide());
  }
};

struct CopyToColumns {
  PageView page;
  Index first_row;
  std::uint8_t* columns;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index row = first_row + item;
    for (const FeatureBins bins : page.layout.features) {
      store_code(columns + bins.offset * page.rows + row * (bins.wide() ? 2 : 1), page.in_rows(bins)[row], bins.wide());
    }
  }
};

}  // namespace detail

/// A dense page: every row has a code for every feature.
template <Backend B>
class EllpackPage {
 public:
  /// Rows are numbered in 32 bits within a page.
  static constexpr Index most_rows = Index{1} << 30;

  /// A page in which every value is missing, until `assign` fills it.
  EllpackPage(DeviceContext<B>& context, BinLayout<B> layout, Index rows)
      : context_(&context), layout_(std::move(layout)), rows_(rows), by_row_(context), by_column_(context) {
    detail::require(rows >= 0 && rows <= most_rows, "a page cannot have ", rows, " rows: the most is ", most_rows);
    const LayoutView& shape = layout_.view();
    by_row_.resize(rows * shape.row_bytes / sizeof(Word));
    context.fill(by_row_.span(), 0);
    // Partitioning reads one code of each row. Without a column copy that costs as much as a histogram of a narrow
    // page; on a wider one it is a small part of the work, and not worth twice the memory.
    if (shape.row_bytes > 32) return;
    const Index used = shape.narrow_features + 2 * (detail::length(shape.features) - shape.narrow_features);
    by_column_.resize(detail::divide_up(rows * detail::round_up(used, 2), sizeof(Word)));
    context.fill(by_column_.span(), 0);
  }

  /// Bins `values`, from either memory. Blocks.
  EllpackPage(DeviceContext<B>& context, BinLayout<B> layout, const InputView& values)
      : EllpackPage(context, std::move(layout), values.rows()) {
    assign(0, values);
  }

  /// Bins `values`, from either memory, into the rows from `first_row`. Blocks.
  void assign(Index first_row, const InputView& values) {
    const LayoutView& shape = layout_.view();
    detail::check_view(*context_, values, "features");
    detail::require(first_row >= 0 && values.rows() <= rows_ - first_row, values.rows(), " rows from row ", first_row,
                    " do not fit in a page of ", rows_);
    detail::require(values.rows() == 0 || values.columns() == detail::length(shape.features), "the data has ",
                    values.columns(), " features but the cuts have ", shape.features.size());
    detail::for_each_batch(*context_, values, [&](Index offset, const InputView& batch) {
      const Index first = first_row + offset;
      const detail::BinValues bin_values{batch, shape, bytes(by_row_) + first * shape.row_bytes};
      context_->for_each_share(bin_values.items(), bin_values, 256);
      if (by_column_.size() > 0)
        context_->for_each(batch.rows(), detail::CopyToColumns{view(), first, bytes(by_column_)});
    });
    context_->synchronize();
  }

  Index rows() const { return rows_; }

  PageView view() const {
    return {layout_.view(), rows_, reinterpret_cast<const std::uint8_t*>(by_row_.data()),
            reinterpret_cast<const std::uint8_t*>(by_column_.data())};
  }

 private:
  using Word = std::uint64_t;  // clears eight times faster than bytes

  static std::uint8_t* bytes(Buffer<Word, B>& words) { return reinterpret_cast<std::uint8_t*>(words.data()); }

  DeviceContext<B>* context_;
  BinLayout<B> layout_;
  Index rows_;
  Buffer<Word, B> by_row_, by_column_;
};

/// One rank's rows, page after page, all with the same layout. A rank without rows has no pages.
template <Backend B>
struct BinnedMatrix {
  BinLayout<B> layout;
  std::vector<EllpackPage<B>> pages = {};

  /// Bins `values`, from either memory. Blocks.
  static BinnedMatrix of(DeviceContext<B>& context, const Cuts& cuts, const InputView& values,
                         Index page_rows = EllpackPage<B>::most_rows) {
    detail::require(page_rows > 0, "a page cannot have ", page_rows, " rows");
    BinnedMatrix matrix{BinLayout<B>(context, cuts)};
    for (Index first = 0; first < values.rows(); first += page_rows) {
      matrix.pages.emplace_back(context, matrix.layout,
                                values.slice(first, detail::lesser(page_rows, values.rows() - first)));
    }
    return matrix;
  }

  Index rows() const {
    Index total = 0;
    for (const EllpackPage<B>& page : pages) total += page.rows();
    return total;
  }
};

}  // namespace hedgerow::inline v1
