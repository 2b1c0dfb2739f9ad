#include "files/dataset.hpp"

#include <utility>

#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/input_file.hpp"
#include "files/readers.hpp"
#include "files/text/cell.hpp"
#include "files/text/encoding.hpp"

namespace cli {
namespace {

/// No one can know beforehand where a shared file will be cut, and so which rows a rank's own targets should have.
void check_target_paths(const DatasetSource& source) {
  if (!is_shared(source.peers, source.path)) return;
  for (const TargetOption& option : target_options) {
    const std::string& given = source.*option.given;
    if (!is_npy(given) || is_shared(source.peers, given)) continue;
    refuse(given, "each rank has its own ", option.noun, "s, but all share ", source.path.string(),
           "; write {rank} in both paths, or give --", option.name, " one file for all rows");
  }
}

/// Standard input has no name to go by, and Parquet files often have none that tells.
auto* reader_for(const std::filesystem::path& path, std::string_view bytes) {
  if (is_parquet(path) || (bytes.starts_with("PAR1") && bytes.ends_with("PAR1"))) return read_parquet;
  if (is_npy(path) || (is_standard_stream(path) && bytes.starts_with("\x93NUMPY"))) return read_npy;
  return is_libsvm(path) ? read_libsvm : read_delimited;
}

/// A model from Python may have a number that stands for a missing cell. A category's cell holds its code instead.
void mark_missing(float number, Dataset& dataset) {
  if (dataset.sparse) std::ranges::replace(dataset.sparse->values, number, missing);
  const auto& categories = dataset.schema.categories;
  for (std::int64_t at = 0; at < dataset.features.rows * dataset.features.columns; ++at) {
    float& cell = dataset.features.data()[at];
    if (cell == number && (categories.empty() || categories[at % dataset.features.columns].empty())) cell = missing;
  }
}

Dataset read(const DatasetSource& source, const Schema* schema) {
  Dataset dataset;
  together(source.peers, [&] {
    check_target_paths(source);
    const InputFile file(source.peers, source.path);
    const auto reader = reader_for(source.path, file.bytes());
    Request request = {source, schema, [&](std::string_view part) { file.page_out(part); }};
    dataset = reader(request, file.bytes());
    // Rows that training never sees have no say in narrowing, but only now is it known which they are.
    if (!dataset.narrowing || sum_over(source.peers, std::ssize(dataset.idle_rows)) == 0) return;
    request.idle_rows = std::exchange(dataset, {}).idle_rows;
    dataset = reader(request, file.bytes());
  });
  if (dataset.schema.missing) mark_missing(static_cast<float>(*dataset.schema.missing), dataset);
  return dataset;
}

}  // namespace

bool is_gzip(const std::filesystem::path& path) { return equal_ignoring_case(path.extension().string(), ".gz"); }

std::string extension_of(const std::filesystem::path& path) {
  return to_lower((is_gzip(path) ? path.stem() : path).extension().string());
}

bool is_libsvm(const std::filesystem::path& path) {
  return extension_of(path) == ".svm" || extension_of(path) == ".libsvm";
}

bool is_npy(const std::filesystem::path& path) { return extension_of(path) == ".npy"; }

bool is_parquet(const std::filesystem::path& path) {
  return extension_of(path) == ".parquet" || extension_of(path) == ".pq";
}

std::string shown(const std::filesystem::path& path) {
  return is_standard_stream(path) ? "standard input" : path.string();
}

Dataset read_dataset(const DatasetSource& source) { return read(source, nullptr); }

Dataset read_dataset(const DatasetSource& source, const Schema& schema) { return read(source, &schema); }

}  // namespace cli
