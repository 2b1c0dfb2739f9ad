#include "files/output.hpp"

#include <iostream>
#include <optional>

#include <hedgerow/io/replace_file.hpp>

#include "files/messages.hpp"
#include "files/npy/npy_array.hpp"
#include "files/writers/gzip.hpp"
#include "files/writers/writers.hpp"

namespace cli {
namespace {

class NpyWriter final : public Writer {
 public:
  NpyWriter(std::ostream& stream, std::int64_t rows) : stream_(&stream), rows_(rows) {}

  void add(std::int64_t first, std::span<const float> cells, std::int64_t columns) override {
    if (first == 0) *stream_ << npy_float_header(rows_, columns);
    stream_->write(reinterpret_cast<const char*>(cells.data()), static_cast<std::streamsize>(cells.size_bytes()));
  }

 private:
  std::ostream* stream_;
  std::int64_t rows_;
};

std::unique_ptr<Writer> writer_for(const std::filesystem::path& path, std::ostream& stream, const Results& results) {
  if (is_npy(path)) return std::make_unique<NpyWriter>(stream, results.rows);
  if (is_parquet(path)) return parquet_writer(stream, results);
  return text_writer(stream, results, extension_of(path) == ".tsv" ? '\t' : ',');
}

}  // namespace

void write_results(const std::filesystem::path& path, const Results& results,
                   const std::function<void(const AddRows&)>& produce) {
  const auto write = [&](std::ostream& file) {
    const auto check_file = [&] {
      const std::string name = path.empty() ? "to standard output" : path.string();
      if (!file.flush()) throw hedgerow::Error(join("cannot write ", name, "; check the pipe or the free space"));
    };
    std::optional<GzipBuffer> packer;
    std::ostream packed(is_gzip(path) ? &packer.emplace(file) : nullptr);
    const std::unique_ptr<Writer> writer = writer_for(path, packer ? packed : file, results);
    std::int64_t written = 0;
    produce([&](std::span<const float> cells, std::int64_t columns) {
      writer->add(written, cells, columns);
      check_file();
      written += std::ssize(cells) / columns;
    });
    if (written != results.rows) throw hedgerow::Error(join("cannot write ", written, " rows as ", results.rows));
    writer->finish();
    if (packer) packer->finish();
    check_file();
  };
  path.empty() ? write(std::cout) : hedgerow::replace_file(path, write);
}

}  // namespace cli
