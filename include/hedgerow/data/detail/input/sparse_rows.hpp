// Any sparse view as checked CSR in backend memory, with each row's features in order.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/algorithms.hpp>
#include <hedgerow/backend/detail/transfer.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/data/features.hpp>

namespace hedgerow::inline v1::detail {

/// The lines of a compressed matrix: rows in CSR, and columns in CSC.
struct SparseLines {
  Index count = 0;
  IndexView offsets, indices;
  InputView values;
  Index skipped = 0;  // entries that the offsets count but the other arrays leave out
  Absent absent = Absent::missing;

  HEDGEROW_HOST_DEVICE float absent_value() const { return absent == Absent::zero ? 0 : missing_value; }
  HEDGEROW_HOST_DEVICE Index begin(Index line) const { return offsets[line] - skipped; }
  HEDGEROW_HOST_DEVICE Index end(Index line) const { return begin(line + 1); }

  HEDGEROW_HOST_DEVICE bool has_bad_offsets(Index line) const {
    return offsets[line] < skipped || offsets[line] > offsets[line + 1] || end(line) > values.rows();
  }

  /// The line's first entry whose index is at least this.
  HEDGEROW_HOST_DEVICE Index seek(Index line, Index index) const {
    return partition_point(begin(line), end(line), [&](Index entry) { return indices[entry] < index; });
  }
};

struct LineFaults {
  static constexpr Index none = INT64_MAX;
  Index bad_offsets = none, bad_index = none, unordered = none;  // the first line with each

  struct Merge {
    HEDGEROW_HOST_DEVICE LineFaults operator()(const LineFaults& a, const LineFaults& b) const {
      return {min(a.bad_offsets, b.bad_offsets), min(a.bad_index, b.bad_index), min(a.unordered, b.unordered)};
    }
  };
};

struct InspectLine {
  SparseLines lines;
  Index index_end;

  HEDGEROW_HOST_DEVICE LineFaults operator()(Index line) const {
    if (lines.has_bad_offsets(line)) return {line};
    LineFaults faults;
    for (Index entry = lines.begin(line), end = lines.end(line), previous = -1; entry < end; ++entry) {
      const Index index = lines.indices[entry];
      if (index < 0 || index >= index_end) faults.bad_index = line;
      if (index <= previous) faults.unordered = line;
      previous = index;
    }
    return faults;
  }
};

struct LineOffset {
  SparseLines lines;
  Index* out;
  HEDGEROW_HOST_DEVICE void operator()(Index which) const { out[which] = lines.begin(which * lines.count); }
};

/// A key is the row and then the feature.
struct KeyEntries {
  SparseLines lines;
  bool by_column;
  std::uint64_t* keys;
  float* values;

  HEDGEROW_HOST_DEVICE void operator()(Index line) const {
    for (Index entry = lines.begin(line), end = lines.end(line), first = lines.begin(0); entry < end; ++entry) {
      const Index index = lines.indices[entry];
      keys[entry - first] = by_column ? index << 32 | line : line << 32 | index;
      values[entry - first] = lines.values(entry);
    }
  }
};

struct RepeatsKey {
  const std::uint64_t* keys;
  HEDGEROW_HOST_DEVICE bool operator()(Index at) const { return at > 0 && keys[at] == keys[at - 1]; }
};

struct FindRowOffset {
  std::span<const std::uint64_t> keys;
  Index* offsets;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    offsets[row] = partition_point(0, length(keys), [&](Index at) { return static_cast<Index>(keys[at] >> 32) < row; });
  }
};

struct KeepFeature {
  std::uint64_t* keys;
  HEDGEROW_HOST_DEVICE void operator()(Index at) const { keys[at] &= 0xffffffffU; }
};

/// Checks all that can be checked without reading the arrays.
template <Backend BackendT>
void check_sparse_view(DeviceContext<BackendT>& context, const SparseView& view) {
  require(view.rows >= 0 && view.columns >= 0 && view.columns <= INT32_MAX, "a sparse view cannot be ", view.rows,
          " by ", view.columns);
  require(!view.trusted || !view.by_column, "only CSR can be trusted, since CSC is sorted into rows first");
  check_view(context, view.values, "the sparse values");
  require(view.values.empty() || view.values.columns() == 1, "the sparse values must be one column");
  if (view.rows > 0) context.check_placement(view.offsets.data(), view.values.memory(), "the sparse offsets");
  if (!view.values.empty()) context.check_placement(view.indices.data(), view.values.memory(), "the sparse indices");
}

template <Backend BackendT>
IndexView upload_indices(DeviceContext<BackendT>& context, const IndexView& view, Index count,
                         Buffer<std::int32_t, BackendT>& storage) {
  storage.reset(view.wide() ? 2 * count : count);
  context.copy(static_cast<const std::int32_t*>(view.data()), storage.size(), storage.data());
  return {storage.data(), view.wide()};
}

/// Holds whatever had to be copied. The lines that it gives last until its next call.
template <Backend BackendT>
class SparseRows {
 public:
  SparseRows(DeviceContext<BackendT>& context, const SparseView& view) : context_(context), view_(view) {
    check_sparse_view(context, view);
  }

  /// The next rows from `first`: all that are left, unless they must be copied from the host and are many. Blocks.
  SparseLines rows_from(Index first) {
    SparseLines lines{
        view_.by_column ? view_.columns : view_.rows, view_.offsets, view_.indices, view_.values, 0, view_.absent};
    if (view_.values.memory() != BackendT::memory) {
      lines = upload(lines, first);
    } else if (view_.trusted) {
      return lines;
    }
    const LineFaults faults = inspect(lines);
    if (faults.bad_offsets != LineFaults::none) refuse_offsets(first + faults.bad_offsets);
    if (faults.bad_index != LineFaults::none) {
      throw InputError(join(line_name(first + faults.bad_index), " of the sparse matrix has an index outside its ",
                            view_.rows, " rows and ", view_.columns, " columns"));
    }
    return view_.by_column || faults.unordered != LineFaults::none ? sorted(lines, first) : lines;
  }

 private:
  /// A CPU looks at a lone row without a reduction's memory and lock.
  LineFaults inspect(const SparseLines& lines) {
    const InspectLine inspect_line{lines, view_.by_column ? view_.rows : view_.columns};
    if (BackendT::memory == Memory::host && lines.count == 1) return inspect_line(0);
    return context_.reduce(lines.count, inspect_line, LineFaults::Merge{}, LineFaults{});
  }

  std::string line_name(Index line) const { return join(view_.by_column ? "column " : "row ", line); }

  [[noreturn]] void refuse_offsets(Index line) const {
    throw InputError(join(line_name(line), " of the sparse matrix has offsets that fall, or lie outside its ",
                          view_.values.rows(), " entries"));
  }

  SparseLines upload(const SparseLines& all, Index first) {
    Index last = first;
    const auto wants_more = [&] {
      return view_.by_column || last == first || all.end(last) - all.begin(first) <= batch_cells;
    };
    for (; last < all.count; ++last) {
      if (all.has_bad_offsets(last)) refuse_offsets(last);
      if (!wants_more()) break;
    }
    const Index begin = all.begin(first), entries = all.begin(last) - begin;
    return {last - first,
            upload_indices(context_, all.offsets.from(first), last - first + 1, offsets_),
            upload_indices(context_, all.indices.from(begin), entries, indices_),
            resident(context_, all.values.slice(begin, entries), values_),
            begin,
            view_.absent};
  }

  SparseLines sorted(const SparseLines& lines, Index first_row) {
    const Index rows = view_.by_column ? view_.rows : lines.count;
    require(rows <= INT32_MAX, "cannot sort a sparse matrix of ", rows, " rows: give it in batches, or as sorted CSR");
    row_offsets_.reset(max<Index>(2, rows + 1));
    context_.for_each(2, LineOffset{lines, row_offsets_.data()});
    const auto bounds = context_.download(row_offsets_.span().first(2));
    keys_.reset(bounds[1] - bounds[0]);
    sorted_values_.reset(keys_.size());
    context_.for_each(lines.count, KeyEntries{lines, view_.by_column, keys_.data(), sorted_values_.data()}, 64);
    context_.sort(keys_.span(), sorted_values_.span());
    if (const auto at = find_first(context_, keys_.size(), RepeatsKey{keys_.data()})) {
      const std::uint64_t key = context_.download(keys_.data() + *at);
      throw InputError(join("the sparse matrix has two entries in row ", first_row + static_cast<Index>(key >> 32),
                            " and column ", key & 0xffffffffU, ": add them up or drop one"));
    }
    context_.for_each(rows + 1, FindRowOffset{keys_.span(), row_offsets_.data()});
    context_.for_each(keys_.size(), KeepFeature{keys_.data()});
    return {rows,
            row_offsets_.data(),
            IndexView(keys_.data(), true),
            row_major(sorted_values_.data(), keys_.size(), 1, BackendT::memory),
            0,
            view_.absent};
  }

  DeviceContext<BackendT>& context_;
  SparseView view_;
  Buffer<std::int32_t, BackendT> offsets_{context_}, indices_{context_};
  Buffer<float, BackendT> values_{context_}, sorted_values_{context_};
  Buffer<std::uint64_t, BackendT> keys_{context_};
  Buffer<Index, BackendT> row_offsets_{context_};
};

}  // namespace hedgerow::inline v1::detail
