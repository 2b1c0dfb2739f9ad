#include "files/dataset.hpp"

#include "files/encoding.hpp"
#include "files/file_bytes.hpp"
#include "files/readers.hpp"

namespace cli {
namespace {

Dataset read(const Request& request) {
  const FileBytes bytes(request.source.path);
  if (is_libsvm(request.source.path)) return read_libsvm(request, bytes.view());
  return is_npy(request.source.path) ? read_npy(request, bytes.view()) : read_delimited(request, bytes.view());
}

}  // namespace

bool is_libsvm(const std::filesystem::path& path) {
  const std::string extension = to_lower(path.extension().string());
  return extension == ".svm" || extension == ".libsvm";
}

Dataset read_dataset(const DatasetSource& source) { return read({source}); }

Dataset read_dataset(const DatasetSource& source, const Schema& schema) { return read({source, &schema}); }

}  // namespace cli
