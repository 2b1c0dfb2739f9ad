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
  explicit Recoding(Index source_features) : features(source_features) {
    for (Index feature = 0; feature < features; ++feature) columns.push_back({feature});
  }

  Index features;
  HostArray<RecodedColumn> columns;
  HostArray<std::int32_t> new_codes;
  HostArray<std::uint8_t> bins;  // of the statistics: for each new code, one for each fold and one for `none`
};

/// Writes a row anew, and gives the first of its cells that is not one of its feature's codes.
struct RecodeRow {
  static constexpr Index none = INT64_MAX;

  RowBatch batch;
  std::span<const RecodedColumn> columns;
  const std::int32_t* new_codes;
  const std::uint8_t* bins;
  RowFolds folds;
  Index first_row;
  float* values;
  std::int32_t* indices;  // for sparse rows, as are the offsets
  Index* offsets;

  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    const Index added = length(columns) - batch.columns, fold = folds(first_row + row);
    Index at = row * added + (batch.is_sparse ? batch.sparse.begin(row) : row * batch.columns), refused = none;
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
    if (batch.is_sparse && row == 0) offsets[0] = at;
    batch.for_each_in(row, 0, batch.columns, write);
    for (Index place = batch.columns; place < length(columns); ++place) write(place, batch(row, columns[place].source));
    if (batch.is_sparse) offsets[row + 1] = at;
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
    for (const RecodedColumn& column : recoding_.columns) changes_ = changes_ || column.codes >= 0;
    if (!changes_) return;
    columns_ = Buffer(context, recoding_.columns);
    new_codes_ = Buffer(context, recoding_.new_codes);
    bins_ = Buffer(context, recoding_.bins);
  }

  bool has_statistics() const { return !recoding_.bins.empty(); }

  /// Visits the batch in parts, with all the columns. It begins at `first_row` of the rank's rows.
  void apply(RowBatch batch, Index first_row, const VisitBatch& visit) const {
    batch.columns = recoding_.features;  // a sparse batch may lack the last ones
    if (!changes_) return visit(0, batch);
    const Index width = length(recoding_.columns), step = batch.is_sparse ? batch.rows : batch_rows(width);
    Buffer<float, BackendT> values(*context_);
    Buffer<std::int32_t, BackendT> indices(*context_);
    Buffer<Index, BackendT> offsets(*context_, batch.is_sparse ? batch.rows + 1 : 0);
    for (Index first = 0; first < batch.rows; first += step) {
      const RowBatch part = batch.slice(first, min(step, batch.rows - first));
      const Index given = part.is_sparse ? part.sparse.values.rows() : part.rows * part.columns;
      values.reset(given + part.rows * (width - part.columns));
      if (part.is_sparse) indices.reset(values.size());
      const RecodeRow recode{part,          columns_.span(), new_codes_.data(), bins_.data(), folds_, first_row + first,
                             values.data(), indices.data(),  offsets.data()};
      const Index refused = context_->reduce(part.rows, recode, Minimum{}, RecodeRow::none);
      if (refused != RecodeRow::none) refuse(part, first_row + first, refused / part.columns, refused % part.columns);
      RowBatch written{part.rows, width, part.is_sparse};
      if (part.is_sparse) {
        written.sparse = {part.rows, offsets.data(), indices.data(),
                          row_major(values.data(), values.size(), 1, BackendT::memory)};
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
  bool changes_ = false;
  Buffer<RecodedColumn, BackendT> columns_{*context_};
  Buffer<std::int32_t, BackendT> new_codes_{*context_};
  Buffer<std::uint8_t, BackendT> bins_{*context_};
};

}  // namespace hedgerow::inline v1::detail
