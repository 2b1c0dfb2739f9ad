#include "files/dataset.hpp"

#include <utility>

#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/input_file.hpp"
#include "files/readers.hpp"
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

Dataset read(const DatasetSource& source, const Schema* schema) {
  const auto reader = is_libsvm(source.path) ? read_libsvm : is_npy(source.path) ? read_npy : read_delimited;
  Dataset dataset;
  together(source.peers, [&] {
    check_target_paths(source);
    const InputFile file(source.peers, source.path);
    Request request = {source, schema, [&](std::string_view part) { file.page_out(part); }};
    dataset = reader(request, file.bytes());
    // Rows that training never sees have no say in narrowing, but only now is it known which they are.
    if (!dataset.narrowing || sum_over(source.peers, std::ssize(dataset.idle_rows)) == 0) return;
    request.idle_rows = std::exchange(dataset, {}).idle_rows;
    dataset = reader(request, file.bytes());
  });
  return dataset;
}

}  // namespace

bool is_libsvm(const std::filesystem::path& path) {
  const std::string extension = to_lower(path.extension().string());
  return extension == ".svm" || extension == ".libsvm";
}

bool is_npy(const std::filesystem::path& path) { return equal_ignoring_case(path.extension().string(), ".npy"); }

Dataset read_dataset(const DatasetSource& source) { return read(source, nullptr); }

Dataset read_dataset(const DatasetSource& source, const Schema& schema) { return read(source, &schema); }

}  // namespace cli
