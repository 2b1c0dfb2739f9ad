// The loops that write a page's codes.
#pragma once

#include <cstdint>
#include <utility>

#include <hedgerow/data/detail/input/row_batch.hpp>
#include <hedgerow/data/page_view.hpp>

namespace hedgerow::inline v1::detail {

HEDGEROW_HOST_DEVICE inline void store_code(std::uint8_t* at, unsigned code, bool wide) {
  at[0] = static_cast<std::uint8_t>(code);
  if (wide) at[1] = static_cast<std::uint8_t>(code >> 8);
}

template <class BackendT>
struct Binner {
  RowBatch batch;
  LayoutView layout;
  std::int64_t* first_refused;  // as row * columns + feature

  /// Notes a value that is infinite, or that is not one of its feature's categories.
  HEDGEROW_HOST_DEVICE void check(Index row, Index feature, const FeatureBins& bins, float value, unsigned code) const {
    if (is_infinite(value) || (bins.categorical && code != 0 && layout.cuts[bins.first_cell + code] != key_of(value))) {
      BackendT::atomic_min(first_refused, row * batch.columns + feature);
    }
  }

  HEDGEROW_HOST_DEVICE unsigned code_of(Index row, Index feature, const FeatureBins& bins, float value) const {
    const unsigned code = layout.code_of(value, bins);
    check(row, feature, bins, value, code);
    return code;
  }
};

/// An item is one feature of a few rows.
template <class BackendT>
struct BinDenseRows {
  static constexpr int rows_at_once = 8;

  Binner<BackendT> binner;
  std::uint8_t* rows;

  Index items() const { return divide_up(binner.batch.rows, rows_at_once) * binner.batch.columns; }

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const BinDenseRows local = *this;  // stores of bytes could alias the members
    for (GridWalk at(share, binner.batch.columns); !at.done(); at.advance())
      local.bin(at.row * rows_at_once, at.column);
  }

  HEDGEROW_HOST_DEVICE void bin(Index first_row, Index feature) const {
    const FeatureBins bins = binner.layout.features[feature];
    const auto row = [&](int i) { return min(first_row + i, binner.batch.rows - 1); };  // the last one may repeat
    float values[rows_at_once];
    unsigned codes[rows_at_once];
    for (int i = 0; i < rows_at_once; ++i) values[i] = binner.batch.dense(row(i), feature);
    binner.layout.find_codes(values, bins, codes);
    for (int i = 0; i < rows_at_once; ++i) {
      binner.check(row(i), feature, bins, values[i], codes[i]);
      store_code(rows + row(i) * binner.layout.row_bytes + bins.offset, codes[i], bins.wide());
    }
  }
};

/// An item is one feature of one row.
struct WriteZeros {
  LayoutView layout;
  std::uint8_t* rows;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const WriteZeros local = *this;
    for (GridWalk at(share, length(layout.features)); !at.done(); at.advance()) {
      const FeatureBins bins = local.layout.features[at.column];
      store_code(local.rows + at.row * local.layout.row_bytes + bins.offset, local.layout.code_of_zero(bins),
                 bins.wide());
    }
  }
};

/// Sparse values into dense rows that have the codes of absent ones so far.
template <class BackendT>
struct ScatterValue {
  Binner<BackendT> binner;
  std::uint8_t* rows;

  HEDGEROW_HOST_DEVICE void operator()(Index row, Index feature, float value) const {
    const FeatureBins bins = binner.layout.features[feature];
    store_code(rows + row * binner.layout.row_bytes + bins.offset, binner.code_of(row, feature, bins, value),
               bins.wide());
  }
};

struct StoredValues {
  RowBatch batch;
  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    return batch.is_sparse ? batch.sparse.end(row) - batch.sparse.begin(row) : batch.columns;
  }
};

template <class BackendT>
struct BinSparseRow {
  static constexpr int values_at_once = 32;

  struct Search {
    FeatureBins bins;
    Index feature;
    float value;
    unsigned code, range;
  };

  Binner<BackendT> binner;
  const Index* starts_in_batch;
  Index first_entry;
  Index* row_ends;
  std::uint32_t* cells;

  /// A wide table's cuts do not fit in a cache, so the searches go side by side and wait for memory together.
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    Search pending[values_at_once];
    int count = 0;
    Index entry = first_entry + starts_in_batch[row];
    binner.batch.for_each_in(row, 0, binner.batch.columns, [&](Index feature, float value) {
      const FeatureBins bins = binner.layout.features[feature];
      pending[count++] = {bins, feature, value, 1, static_cast<unsigned>(bins.codes - 1)};
      if (count == values_at_once) entry += finish(row, pending, std::exchange(count, 0), cells + entry);
    });
    row_ends[row] = entry + finish(row, pending, count, cells + entry);
  }

  HEDGEROW_HOST_DEVICE int finish(Index row, Search* searches, int count, std::uint32_t* out) const {
    for (unsigned widest = 2; widest > 1;) {
      widest = 0;
      for (Search* at = searches; at < searches + count; ++at) {
        at->code = binner.layout.search_step(at->bins, key_of(at->value), at->code, at->range);
        at->range -= at->range / 2;
        widest = max(widest, at->range);
      }
    }
    for (const Search* at = searches; at < searches + count; ++at) {
      const unsigned code = is_missing(at->value) ? 0 : at->code;
      binner.check(row, at->feature, at->bins, at->value, code);
      *out++ = static_cast<std::uint32_t>(at->bins.first_cell + code);
    }
    return count;
  }
};

struct CopyToColumns {
  PageView page;
  Index first_row;
  std::uint8_t* columns;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    for (const FeatureBins bins : page.layout.features) copy(first_row + item, bins, bins.wide());
  }

  HEDGEROW_HOST_DEVICE void copy(Index row, const FeatureBins& bins, bool wide) const {
    const CodeColumn codes{page.by_row + bins.offset, page.layout.row_bytes, wide};
    store_code(columns + bins.offset * page.rows + row * (wide ? 2 : 1), codes[row], wide);
  }
};

// From a page with finer cuts, through a table that has the coarse cell of each fine one.

struct FindCoarseCell {
  LayoutView fine, coarse;
  Index* table;

  HEDGEROW_HOST_DEVICE void operator()(Index cell) const {
    const Index feature =
        partition_point(0, length(fine.features), [&](Index f) { return fine.features[f].first_cell <= cell; }) - 1;
    const bool missing = cell == fine.features[feature].first_cell;
    const FeatureBins bins = coarse.features[feature];
    table[cell] = bins.first_cell + (missing ? 0 : coarse.code_of(value_of(fine.cuts[cell]), bins));
  }
};

struct CoarsenCodes {
  PageView fine;
  LayoutView coarse;
  const Index* table;
  std::uint8_t* rows;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const CoarsenCodes local = *this;
    for (GridWalk at(share, length(coarse.features)); !at.done(); at.advance())
      local.coarsen(at.row, local.fine.layout.features[at.column], local.coarse.features[at.column]);
  }

  HEDGEROW_HOST_DEVICE void coarsen(Index row, const FeatureBins& from, const FeatureBins& to) const {
    const Index cell = table[from.first_cell + fine.in_rows(from)[row]];
    store_code(rows + row * coarse.row_bytes + to.offset, static_cast<unsigned>(cell - to.first_cell), to.wide());
  }
};

struct CoarsenCell {
  const std::uint32_t* fine;
  const Index* table;
  std::uint32_t* coarse;
  HEDGEROW_HOST_DEVICE void operator()(Index entry) const {
    coarse[entry] = static_cast<std::uint32_t>(table[fine[entry]]);
  }
};

template <class BackendT>
struct ReferenceBinningLoop {
  static void bin(DeviceContext<BackendT>& context, const BinDenseRows<BackendT>& work) {
    context.for_each_share(work.items(), work, 256);
  }

  static void coarsen(DeviceContext<BackendT>& context, const CoarsenCodes& work) {
    context.for_each_share(work.fine.rows * length(work.coarse.features), work);
  }

  /// May do that and write the copy by column in the same pass. Returns whether it has.
  static bool coarsen_with_columns(DeviceContext<BackendT>&, const CoarsenCodes&, std::uint8_t* /*columns*/) {
    return false;
  }

  static void copy_to_columns(DeviceContext<BackendT>& context, const CopyToColumns& work, Index rows) {
    context.for_each(rows, work);
  }

  /// May give a sparse page an index of its rows, which only a tuned partition reads.
  static void index_rows(DeviceContext<BackendT>&, const PageView&, Buffer<std::uint32_t, BackendT>&,
                         Buffer<std::uint16_t, BackendT>&) {}
};

template <class BackendT>
struct port::BinningLoop : ReferenceBinningLoop<BackendT> {};

}  // namespace hedgerow::inline v1::detail
