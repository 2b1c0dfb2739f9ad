// Functors that hash the wide values of features in any form.
#pragma once

#include <cstdint>

#include <hedgerow/data/detail/input/columnar.hpp>
#include <hedgerow/data/detail/input/narrowing/wide_value.hpp>

namespace hedgerow::inline v1::detail {

/// A column of doubles, or of integers with more bits than a float keeps.
struct WideColumn {
  ColumnView view;
  Index feature;

  static bool is_wide(Element element) { return element >= Element::int32 && element != Element::float32; }

  HEDGEROW_HOST_DEVICE WideValue operator()(Index row) const {
    const Index place = view.offset + row, at = place * view.stride;
    if (view.validity != nullptr && !bit_at(view.validity, place)) return WideValue::of(double{missing_value});
    if (view.element == Element::float64) return read<double, double>(at);
    if (view.element == Element::int64) return read<std::int64_t, std::int64_t>(at);
    if (view.element == Element::uint64) return read<std::uint64_t, std::uint64_t>(at);
    return view.element == Element::int32 ? read<std::int32_t, double>(at) : read<std::uint32_t, double>(at);
  }

  template <class Stored, class Wide>
  HEDGEROW_HOST_DEVICE WideValue read(Index at) const {
    return WideValue::of(static_cast<Wide>(static_cast<const Stored*>(view.data)[at]));
  }
};

HEDGEROW_HOST_DEVICE inline ValueHash hash_in_row(const WideValue& value, const InputView& weights, Index row) {
  return weights.empty() || weights(row) > 0 ? value.hash() : ValueHash{};
}

/// Counts the cells of some columns, numbered row by row, into tables for each.
template <class BackendT>
struct CountColumns {
  const WideColumn* columns;
  Index width;
  InputView weights;
  std::int64_t* cells;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, width); !at.done(); at.advance()) {
      const ValueHash hash = hash_in_row(columns[at.column](at.row), weights, at.row);
      for (int table = 0; table < ValueHash::tables && hash.counts(); ++table)
        BackendT::atomic_add(cells + at.column * ValueHash::cells + hash.cell(table), std::int64_t{1});
    }
  }
};

struct FeatureHash {
  Index feature = 0;
  ValueHash hash = {};
};

/// Lists the cells of some columns, numbered row by row, or else the entries of a sparse matrix of doubles.
struct ListHashes {
  const WideColumn* columns = nullptr;
  Index width = 1;
  SparseView sparse = {};
  InputView weights = {};
  Index first = 0;  // the cell, or the entry, of item 0
  FeatureHash* list = nullptr;
  Index stride = 1;  // of so many rows of the columns, one is listed

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (Index item = share.begin, line = 0; item < share.end; item += share.step)
      list[item] = columns != nullptr ? of_cell(first + item) : of_entry(first + item, line);
  }

  HEDGEROW_HOST_DEVICE FeatureHash of_cell(Index cell) const {
    const WideColumn& column = columns[cell % width];
    // The row's place within its stride is scattered, so that a sample does not follow a period of the data.
    const auto nth = static_cast<std::uint64_t>(cell / width);
    const auto row = static_cast<Index>(nth * stride + ((nth * nth * 0x9e3779b97f4a7c15U >> 32) * stride >> 32));
    return FeatureHash{column.feature, hash_in_row(column(row), weights, row)};
  }

  /// The matrix is not checked yet. An entry that lies outside it is skipped here, and refused later.
  HEDGEROW_HOST_DEVICE FeatureHash of_entry(Index entry, Index& line) const {
    const Index lines = sparse.by_column ? sparse.columns : sparse.rows;
    if (line < lines && sparse.offsets[line + 1] <= entry)
      line = partition_point(line, lines, [&](Index later) { return sparse.offsets[later + 1] <= entry; });
    if (line == lines) return FeatureHash{};
    const Index index = sparse.indices[entry];
    const Index row = sparse.by_column ? index : line, feature = sparse.by_column ? line : index;
    if (entry < sparse.offsets[line] || index < 0 || row >= sparse.rows || feature >= sparse.columns)
      return FeatureHash{};
    return FeatureHash{feature, hash_in_row(WideValue::of(*sparse.values.double_at(entry, 0)), weights, row)};
  }
};

}  // namespace hedgerow::inline v1::detail
