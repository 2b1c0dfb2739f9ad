// One table in each form that the library takes.
#pragma once

#include <cstdint>
#include <vector>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/data/dataset.hpp>

#include "support/tables.hpp"

/// Blanks out all but one cell in `one_in`. The first row stays full, and the second becomes empty.
inline Table thinned(Table table, int one_in) {
  Random random(one_in);
  for (std::int64_t cell = table.features; cell < std::ssize(table.x); ++cell) {
    if (cell < 2 * table.features || random.below(one_in) > 0) table.x[cell] = missing;
  }
  return table;
}

/// The same, but the cells become zeros.
inline Table mostly_zeros(const Table& table, int one_in) {
  Table zeros = thinned(table, one_in);
  for (std::size_t cell = 0; cell < table.x.size(); ++cell) {
    if (hedgerow::is_nan(zeros.x[cell]) && (!hedgerow::is_nan(table.x[cell]) || cell % 5 != 0)) zeros.x[cell] = 0;
  }
  return zeros;
}

struct CompressOptions {
  bool by_column = false;
  bool untidy = false;  ///< Indices descend, and some values are stored that need not be.
  hedgerow::Absent absent = hedgerow::Absent::missing;
};

template <class IndexT = std::int32_t, class ValueT = float>
struct Compressed {
  std::int64_t rows, columns;
  bool by_column;
  hedgerow::Absent absent;
  std::vector<IndexT> offsets = {0}, indices = {};
  std::vector<ValueT> values = {};

  explicit Compressed(const Table& table, CompressOptions options = {})
      : rows(table.rows()), columns(table.features), by_column(options.by_column), absent(options.absent) {
    const std::int64_t lines = by_column ? columns : rows, length = by_column ? rows : columns;
    for (std::int64_t line = 0; line < lines; ++line) {
      for (std::int64_t step = 0; step < length; ++step) {
        const std::int64_t at = options.untidy ? length - 1 - step : step;
        const float value = by_column ? table.view()(at, line) : table.view()(line, at);
        const bool is_absent = absent == hedgerow::Absent::zero ? value == 0 : hedgerow::is_nan(value);
        if (is_absent && (!options.untidy || (line + at) % 97 != 0)) continue;
        indices.push_back(static_cast<IndexT>(at));
        values.push_back(value);
      }
      offsets.push_back(static_cast<IndexT>(indices.size()));
    }
  }

  hedgerow::SparseView view() const {
    return view_of(offsets.data(), indices.data(), values.data(), hedgerow::Memory::host);
  }

  /// Calls `use` with a view of a copy in backend memory.
  template <class BackendT, class Use>
  auto on(hedgerow::DeviceContext<BackendT>& context, Use use) const {
    const hedgerow::Buffer near_offsets(context, offsets);
    const hedgerow::Buffer near_indices(context, indices);
    const hedgerow::Buffer near_values(context, values);
    return use(view_of(near_offsets.data(), near_indices.data(), near_values.data(), BackendT::memory));
  }

 private:
  hedgerow::SparseView view_of(const IndexT* starts, const IndexT* places, const ValueT* cells,
                               hedgerow::Memory memory) const {
    const auto make = by_column ? hedgerow::csc<const ValueT> : hedgerow::csr<const ValueT>;
    hedgerow::SparseView made = make(rows, columns, starts, places, cells, std::ssize(values), memory);
    made.absent = absent;
    return made;
  }
};

inline Table rows_of(const Table& table, std::int64_t first, std::int64_t count) {
  std::vector<std::int64_t> rows(std::min(count, table.rows() - first));
  std::iota(rows.begin(), rows.end(), first);
  return table.select(rows);
}

/// A source that holds only one batch at a time, and cuts the rows differently on each pass.
inline hedgerow::Dataset in_batches(const Table& table, bool sparse = false, CompressOptions options = {}) {
  hedgerow::Dataset data;
  data.batches = [&table, sparse, options, size = std::int64_t{250}](const auto& visit) mutable {
    size += 37;
    visit(hedgerow::Batch{});
    for (std::int64_t first = 0; first < table.rows(); first += size) {
      const Table part = rows_of(table, first, size);
      const Compressed<> compressed(part, options);
      visit(hedgerow::Batch{sparse ? hedgerow::Features(compressed.view()) : hedgerow::Features(part.view()), part.y,
                            part.w});
    }
  };
  return data;
}
