// Reads a Parquet file as a dataset, through Arrow. Only the columns and the row groups that are needed are unpacked.
#include <algorithm>
#include <cmath>

#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "files/messages.hpp"
#include "files/parallel.hpp"
#include "files/parquet/column_reader.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/group_bounds.hpp"
#include "files/ranks/input_file.hpp"
#include "files/readers.hpp"

namespace cli {
namespace {

class ParquetFile {
 public:
  ParquetFile(std::string name, std::string_view bytes) : name_(std::move(name)) {
    parquet::arrow::FileReaderBuilder builder;
    parquet::ReaderProperties pages;
    pages.set_page_checksum_verification(true);
    check(builder.Open(std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes)), pages),
          name_);
    parquet::ArrowReaderProperties properties(/*use_threads=*/true);
    properties.set_batch_size(1 << 13);  // so that a batch's part of the table stays in the cache
    reader_ = checked(builder.properties(properties)->Build(), name_);
    for (const parquet::arrow::SchemaField& column : reader_->manifest().schema_fields) fields_.push_back(&column);
  }

  std::int64_t rows() const { return metadata().num_rows(); }
  const arrow::DataType& type(std::size_t column) const { return *fields_[column]->field->type(); }
  std::string place(std::int64_t row) const { return join(name_, ", row index ", row); }

  /// The index that pandas saves without a name has none here either, and so is no feature.
  std::vector<std::string> header() const {
    std::vector<std::string> names;
    names.reserve(fields_.size());
    for (const auto* column : fields_)
      names.push_back(column->field->name().starts_with("__index_level_") ? "" : column->field->name());
    return names;
  }

  /// Calls `visit(first, batch)` on these rows of these columns, none of which may be nested. `first` counts from 0.
  template <class Visit>
  void read(Bounds rows, const std::vector<std::size_t>& columns, Visit visit) const {
    std::vector<int> groups, leaves;
    std::int64_t next = 0, position = rows.begin;
    for (int group = 0; group < metadata().num_row_groups(); ++group) {
      const std::int64_t begin = std::exchange(next, next + metadata().RowGroup(group)->num_rows());
      if (begin >= rows.end || next <= rows.begin) continue;
      position = std::min(position, begin);
      groups.push_back(group);
    }
    for (const std::size_t column : columns) leaves.push_back(fields_[column]->column_index);
    const auto batches = checked(reader_->GetRecordBatchReader(groups, leaves), name_);
    while (position < rows.end) {
      const auto batch = checked(batches->Next(), name_);
      if (!batch) refuse(name_, "the file has fewer rows than it says; write it again");
      check(batch->ValidateFull(), name_);
      const std::int64_t begin = std::max(position, rows.begin), end = std::min(position + batch->num_rows(), rows.end);
      if (begin < end) visit(begin - rows.begin, *batch->Slice(begin - position, end - begin));
      position += batch->num_rows();
    }
  }

  /// As a plain array.
  std::shared_ptr<arrow::Array> whole(Bounds rows, std::size_t column) const {
    arrow::ArrayVector parts;
    read(rows, {column},
         [&](std::int64_t, const arrow::RecordBatch& batch) { parts.push_back(plain(batch.column(0), name_)); });
    return checked(arrow::Concatenate(parts), name_);
  }

 private:
  const parquet::FileMetaData& metadata() const { return *reader_->parquet_reader()->metadata(); }

  std::string name_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<const parquet::arrow::SchemaField*> fields_;
};

/// This rank's rows.
Bounds own_rows(const Request& request, const ParquetFile& file, const std::vector<Column>& columns) {
  const Peers& peers = request.peers();
  const Bounds all{0, file.rows()};
  if (!is_shared(peers, request.source.path)) return all;
  const Bounds own{all.end * peers.rank / peers.size, all.end * (peers.rank + 1) / peers.size};
  if (request.source.group.empty() || all.end == 0) return own;
  std::vector<std::pair<const Column*, std::shared_ptr<arrow::LargeBinaryArray>>> keys;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const bool is_key = columns[index].role == Role::group || columns[index].role == Role::label;
    if (is_key && kind_of(file.type(index)) != Kind::other)
      keys.emplace_back(&columns[index], as_text(file.whole(all, index), request.file_name()));
  }
  return align_to_groups(request.source, own.end - own.begin, all.end, [&, row = own.begin]() mutable {
    RowKeys found{.position = row};
    for (const auto& [column, cells] : keys) {
      if (column->role == Role::group) found.group = id_in(*cells, row, *column, {});
      if (column->role == Role::label && (cells->IsNull(row) || cells->GetView(row) == "nan")) found.labelled = false;
    }
    ++row;
    return found;
  });
}

KeptColumn kept_column(const ParquetFile& file, Bounds rows, std::size_t index, const Column& column,
                       const std::string& file_name) {
  if (kind_of(file.type(index)) == Kind::other)
    refuse(file_name, "--keep cannot copy the ", column.title(), ", whose type is ", file.type(index).ToString());
  const std::shared_ptr<arrow::Array> array = file.whole(rows, index);
  KeptColumn kept{column.name, {}, array};
  const auto cells = as_text(array, column.cell_place(file_name));
  for (std::int64_t row = 0; row < cells->length(); ++row)
    kept.cells.emplace_back(cells->IsNull(row) ? "" : cells->GetView(row));
  return kept;
}

}  // namespace

Dataset read_parquet(const Request& request, std::string_view bytes) {
  const std::string name = request.file_name();
  check(arrow::SetCpuThreadPoolCapacity(static_cast<int>(count_parts(request.source.threads, 1 << 10))), name);
  const ParquetFile file(name, bytes);
  const std::vector<std::string> header = file.header();
  Texts description = {count_of(std::ssize(header), "column")};
  for (std::size_t index = 0; index < header.size(); ++index)
    description.push_back(join("the column ", in_quotes(header[index]), " of ", file.type(index).ToString()));
  check_same_columns(request.peers(), name, description);
  std::vector<Column> columns = plan_columns(request, header, header.size());
  const Bounds rows = own_rows(request, file, columns);
  Dataset dataset = allocate_dataset(request, columns, rows.end - rows.begin, true);

  const RowPlace place = [&](std::int64_t row) { return file.place(rows.begin + row); };
  std::vector<std::size_t> used;
  std::deque<ColumnReader> readers;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].role == Role::ignored) continue;
    used.push_back(index);
    readers.emplace_back(request, columns[index], file.type(index), place);
  }
  std::vector<NarrowingLog> logs = NarrowingLog::for_threads(request, 1);
  file.read(rows, used, [&](std::int64_t first, const arrow::RecordBatch& batch) {
    for (int at = 0; at < batch.num_columns(); ++at) readers[at].add(batch.column(at), first, logs[0]);
  });
  for (ColumnReader& reader : readers) reader.finish(dataset, logs[0]);
  if (request.source.use == Use::training) NarrowingLog::merge(std::move(logs), dataset);
  for (const std::size_t index : kept_columns(columns))
    dataset.kept.push_back(kept_column(file, rows, index, columns[index], name));
  finish_targets(request, std::move(columns), place, dataset);
  return dataset;
}

}  // namespace cli
