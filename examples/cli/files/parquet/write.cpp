// Writes results as Parquet, through Arrow.
#include <arrow/builder.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "files/parquet/arrays.hpp"
#include "files/writers/writers.hpp"

namespace cli {
namespace {

const std::string writing = "cannot write the Parquet file";

/// The caller looks for faults on the stream.
class Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(std::ostream& stream) : stream_(&stream) {}

  arrow::Status Write(const void* bytes, std::int64_t count) override {
    stream_->write(static_cast<const char*>(bytes), count);
    position_ += count;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::ostream* stream_;
  std::int64_t position_ = 0;
};

template <class Builder, class Value>
std::shared_ptr<arrow::Array> array_of(std::int64_t rows, Value value_in) {
  Builder builder;
  for (std::int64_t row = 0; row < rows; ++row) check(builder.Append(value_in(row)), writing);
  return checked(builder.Finish(), writing);
}

class ParquetWriter final : public Writer {
 public:
  ParquetWriter(std::ostream& stream, const Results& results)
      : sink_(std::make_shared<Sink>(stream)), results_(&results) {}

  void add(std::int64_t first, std::span<const float> cells, std::int64_t columns) override {
    const std::int64_t rows = std::ssize(cells) / columns;
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const KeptColumn& kept : results_->kept) {
      const auto* typed = std::any_cast<std::shared_ptr<arrow::Array>>(&kept.typed);
      arrays.push_back(typed != nullptr ? (*typed)->Slice(first, rows)
                                        : array_of<arrow::StringBuilder>(
                                              rows, [&](std::int64_t row) { return kept.cells[first + row]; }));
      fields.push_back(arrow::field(kept.name, arrays.back()->type()));
    }
    for (std::int64_t column = 0; column < columns; ++column) {
      arrays.push_back(result_array(rows, [&](std::int64_t row) { return cells[row * columns + column]; }));
      fields.push_back(arrow::field(results_->names[column], arrays.back()->type()));
    }
    const auto schema = arrow::schema(fields);
    if (!file_) {
      const auto packing = parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build();
      const auto types = parquet::ArrowWriterProperties::Builder().store_schema()->build();
      file_ = checked(parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(), sink_, packing, types),
                      writing);
    }
    check(file_->WriteRecordBatch(*arrow::RecordBatch::Make(schema, rows, arrays)), writing);
  }

  void finish() override { check(file_->Close(), writing); }

 private:
  template <class Cell>
  std::shared_ptr<arrow::Array> result_array(std::int64_t rows, Cell cell_in) const {
    const auto whole_in = [&](std::int64_t row) { return static_cast<std::int32_t>(cell_in(row)); };
    if (!results_->classes.empty())
      return array_of<arrow::StringBuilder>(rows, [&](std::int64_t row) { return results_->classes[whole_in(row)]; });
    return results_->whole ? array_of<arrow::Int32Builder>(rows, whole_in)
                           : array_of<arrow::FloatBuilder>(rows, cell_in);
  }

  std::shared_ptr<Sink> sink_;
  const Results* results_;
  std::unique_ptr<parquet::arrow::FileWriter> file_;
};

}  // namespace

void check_parquet(const std::filesystem::path&) {}

std::unique_ptr<Writer> parquet_writer(std::ostream& stream, const Results& results) {
  return std::make_unique<ParquetWriter>(stream, results);
}

}  // namespace cli
