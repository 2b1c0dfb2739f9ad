// Rewriting the categorical columns of a batch through tables.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/data/detail/input/row_batch.hpp>
#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

/// The folds of a target encoding. A row reads statistics that were taken without its own fold.
struct RowFolds {
  static constexpr int count = 5;
  static constexpr int none = count;  // for a row that no statistic was taken from

  Targets training = {};  // without rows for any other data
  RandomKey random{};

  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    return row < training.rows() && training.weight(row) > 0 ? random[training.id(row)].below(count) : none;
  }
};

/// Where a column of the rewritten rows comes from.
struct RecodedColumn {
  Index source = 0;
  Index first_code = 0;
  Index codes = -1;      // that the source may have. Below zero, its values stay as they are.
  Index first_bin = -1;  // of a statistic, which replaces the new code

  HEDGEROW_HOST_DEVICE bool covers(float value) const {
    return value >= 0 && value < static_cast<float>(codes) && value == static_cast<float>(static_cast<Index>(value));
  }
};

/// The first columns are the source's, in their places. Any others follow.
struct Recoding {
  explicit Recoding(Index source_features) : features(source_features) {}

  void set(Index place, const RecodedColumn& column) {
    while (length(columns) < max(features, place + 1)) columns.push_back({length(columns)});
    columns[place] = column;
  }

  bool changes_zero(Index feature) const {
    const RecodedColumn& column = columns[feature];
    return column.codes == 0 || (column.codes > 0 && (column.first_bin >= 0 || new_codes[column.first_code] != 0));
  }

  Index features;
  HostArray<RecodedColumn> columns;  // empty until one is set
  HostArray<std::int32_t> new_codes;
  HostArray<std::uint8_t> bins;  // of the statistics: for each new code, one for each fold and one for `none`
};

/// The entries of a sparse row once it is rewritten.
struct RecodedEntries {
  RowBatch batch;
  std::span<const std::int32_t> changed_zeros;  // the source's columns in which an absent zero becomes another value
  Index added;                                  // columns

  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    Index count = added;
    for_each_in(row, [&](Index, float) { ++count; });
    return count;
  }

  /// Calls `visit(column, value)` on the source's columns, in order.
  template <class Visit>
  HEDGEROW_HOST_DEVICE void for_each_in(Index row, Visit visit) const {
    Index next = 0;
    const auto visit_zeros_before = [&](Index end) {
      for (; next < length(changed_zeros) && changed_zeros[next] <= end; ++next) {
        if (changed_zeros[next] < end) visit(changed_zeros[next], 0.0F);
      }
    };
    batch.for_each_in(row, 0, batch.columns, [&](Index column, float value) {
      visit_zeros_before(column);
      visit(column, value);
    });
    visit_zeros_before(batch.columns);
  }
};

/// Writes a row anew, and gives the first of its cells that is not one of its feature's codes.
struct RecodeRow {
  static constexpr Index none = INT64_MAX;

  RecodedEntries source;
  std::span<const RecodedColumn> columns;
  const std::int32_t* new_codes;
  const std::uint8_t* bins;
  RowFolds folds;
  Index first_row;
  float* values;
  std::int32_t* indices;  // for sparse rows, as are the offsets
  const Index* offsets;

  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    const RowBatch& batch = source.batch;
    const Index fold = folds(first_row + row);
    Index at = batch.is_sparse ? offsets[row] : row * length(columns), refused = none;
    const auto write = [&](Index place, float value) {
      if (const RecodedColumn& column = columns[place]; column.codes >= 0 && !is_missing(value)) {
        if (column.covers(value)) {
          value = look_up(column, static_cast<Index>(value), fold);
        } else {
          refused = min(refused, row * batch.columns + column.source);
        }
      }
      if (batch.is_sparse) indices[at] = static_cast<std::int32_t>(place);
      values[at++] = value;
    };
    source.for_each_in(row, write);
    for (Index place = batch.columns; place < length(columns); ++place) write(place, batch(row, columns[place].source));
    return refused;
  }

  HEDGEROW_HOST_DEVICE float look_up(const RecodedColumn& column, Index given, Index fold) const {
    const Index code = new_codes[column.first_code + given];
    return static_cast<float>(column.first_bin < 0 ? code
                                                   : bins[column.first_bin + code * (RowFolds::count + 1) + fold]);
  }
};

template <Backend BackendT>
class Recoder {
 public:
  /// The names are for messages. Blocks.
  Recoder(DeviceContext<BackendT>& context, Recoding recoding, std::vector<std::string> feature_names,
          RowFolds folds = {})
      : context_(&context), recoding_(std::move(recoding)), names_(std::move(feature_names)), folds_(folds) {
    if (recoding_.columns.empty()) return;
    columns_ = Buffer(context, recoding_.columns);
    new_codes_ = Buffer(context, recoding_.new_codes);
    bins_ = Buffer(context, recoding_.bins);
    HostArray<std::int32_t> changed_zeros;
    for (std::int32_t feature = 0; feature < recoding_.features; ++feature) {
      if (recoding_.changes_zero(feature)) changed_zeros.push_back(feature);
    }
    changed_zeros_ = Buffer(context, changed_zeros);
  }

  bool has_statistics() const { return !recoding_.bins.empty(); }

  /// Visits the batch in parts, with all the columns. It begins at `first_row` of the rank's rows.
  void apply(RowBatch batch, Index first_row, const VisitBatch& visit) const {
    batch.columns = recoding_.features;  // a sparse batch may lack the last ones
    if (recoding_.columns.empty()) return visit(0, batch);
    const Index width = length(recoding_.columns), step = batch.is_sparse ? batch.rows : batch_rows(width);
    Buffer<float, BackendT> values(*context_);
    Buffer<std::int32_t, BackendT> indices(*context_);
    Buffer<Index, BackendT> offsets(*context_, batch.is_sparse ? batch.rows + 1 : 0);
    for (Index first = 0; first < batch.rows; first += step) {
      const RowBatch part = batch.slice(first, min(step, batch.rows - first));
      const RecodedEntries entries{part, changed_zeros_.span().first(part.omits_zeros() ? changed_zeros_.size() : 0),
                                   width - part.columns};
      if (part.is_sparse) {
        context_->exclusive_scan(part.rows, entries, offsets.data());
        indices.reset(context_->download(offsets.data() + part.rows));
      }
      values.reset(part.is_sparse ? indices.size() : part.rows * width);
      const RecodeRow recode{entries,           columns_.span(), new_codes_.data(), bins_.data(),  folds_,
                             first_row + first, values.data(),   indices.data(),    offsets.data()};
      const Index refused = context_->reduce(part.rows, recode, Minimum{}, RecodeRow::none);
      if (refused != RecodeRow::none) refuse(part, first_row + first, refused / part.columns, refused % part.columns);
      RowBatch written{part.rows, width, part.is_sparse};
      if (part.is_sparse) {
        written.sparse = {
            part.rows, offsets.data(),    indices.data(), row_major(values.data(), values.size(), 1, BackendT::memory),
            0,         part.sparse.absent};
      } else {
        written.dense = row_major(values.data(), part.rows, width, BackendT::memory);
      }
      visit(first, written);
    }
  }

 private:
  [[noreturn]] void refuse(const RowBatch& part, Index first_row, Index row, Index feature) const {
    const std::string name = describe_feature(feature, names_);
    const Index codes = recoding_.columns[feature].codes;
    require(codes > 0, name, " in row ", first_row + row,
            " (counting from 0) is a number, but other rows have categories there: give it their names");
    const float value = value_at(*context_, part, row, feature);
    if (is_infinite(value)) throw InputError(infinite_value(name, first_row + row));
    throw InputError(not_a_category(name, first_row + row, value, codes));
  }

  DeviceContext<BackendT>* context_;
  Recoding recoding_;
  std::vector<std::string> names_;
  RowFolds folds_;
  Buffer<RecodedColumn, BackendT> columns_{*context_};
  Buffer<std::int32_t, BackendT> new_codes_{*context_}, changed_zeros_{*context_};
  Buffer<std::uint8_t, BackendT> bins_{*context_};
};

}  // namespace hedgerow::inline v1::detail
