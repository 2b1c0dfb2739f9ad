// Models in XGBoost's two formats, JSON and UBJSON. This header needs nlohmann-json: link hedgerow::json.
#pragma once

#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>

#include <hedgerow/io/detail/json_reader.hpp>
#include <hedgerow/io/detail/json_writer.hpp>
#include <hedgerow/io/detail/read_document.hpp>
#include <hedgerow/io/detail/read_file.hpp>
#include <hedgerow/io/detail/ubjson_reader.hpp>
#include <hedgerow/io/detail/ubjson_writer.hpp>
#include <hedgerow/io/detail/write_document.hpp>
#include <hedgerow/io/replace_file.hpp>

namespace hedgerow::inline v1 {
namespace detail {

inline Json parse_model(std::string_view bytes) {
  if (UbjsonReader::recognises(bytes)) return UbjsonReader(bytes).read();
  const std::size_t first = bytes.find_first_not_of(" \t\r\n\xef\xbb\xbf");  // spaces, and a byte order mark
  require(first != bytes.npos, "it is empty, where JSON or UBJSON is expected");
  require(bytes[first] == '{', "it is not a model in JSON or UBJSON. If it is a pickle, a dump or in XGBoost's old ",
          "binary format, write it again with XGBoost's save_model, as .json or .ubj");
  return JsonReader(bytes).read();
}

template <class Writer>
std::string model_bytes(const Forest& forest) {
  std::ostringstream stream;
  stream.exceptions(std::ios::badbit);  // or a lack of memory would pass in silence
  Writer(write_document(forest), stream).write();
  return std::move(stream).str();
}

}  // namespace detail

/// Strict JSON. Equal forests give equal bytes.
inline std::string to_json(const Forest& forest) { return detail::model_bytes<detail::JsonWriter>(forest); }

/// Smaller than JSON, and quicker to write and to read. Equal forests give equal bytes.
inline std::string to_ubjson(const Forest& forest) { return detail::model_bytes<detail::UbjsonWriter>(forest); }

/// Takes either format. Raises an InputError unless the bytes are a whole model that is safe to predict with.
inline Forest from_bytes(std::string_view bytes) { return detail::read_document(detail::parse_model(bytes)); }

/// Writes UBJSON if the name ends in .ubj, and otherwise JSON. A failure leaves an existing file as it was.
inline void save_model(const Forest& forest, const std::filesystem::path& path) {
  const bool binary = detail::lower_case(path.extension().string()) == ".ubj";
  const detail::LazyDocument document = detail::write_document(forest);
  const auto write = [&](std::ostream& stream) {
    if (binary) return detail::UbjsonWriter(document, stream).write();
    detail::JsonWriter(document, stream).write();
  };
  replace_file(path, write, ReplaceOptions{.durable = true});
}

/// Tells the format by the content, whatever the name.
inline Forest load_model(const std::filesystem::path& path) {
  try {
    const detail::Json document = detail::parse_model(detail::read_file(path));  // which lets the bytes go
    return detail::read_document(document);
  } catch (const InputError& error) {
    throw InputError(join("cannot load the model ", path.string(), ": ", error.what()));
  }
}

}  // namespace hedgerow::inline v1
