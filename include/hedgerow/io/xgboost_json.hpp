// Models in XGBoost's JSON format. This header needs nlohmann-json: link hedgerow::json.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <hedgerow/io/detail/read_document.hpp>
#include <hedgerow/io/detail/write_document.hpp>
#include <hedgerow/io/replace_file.hpp>

namespace hedgerow::inline v1 {

/// Strict JSON. Equal forests give equal bytes.
inline std::string to_json(const Forest& forest) {
  try {
    return detail::write_document(forest).dump();
  } catch (const detail::Json::type_error& error) {
    throw InputError(detail::join("a feature name or attribute is not UTF-8: ", error.what()));
  }
}

/// Raises an InputError unless the text is a whole model that is safe to predict with.
inline Forest from_json(std::string_view text) { return detail::read_document(detail::parse_json(text)); }

/// A failure leaves an existing file as it was.
inline void save_model(const Forest& forest, const std::filesystem::path& path) {
  detail::require(path.extension() != ".ubj", "cannot write ", path.string(),
                  ": UBJSON is not supported, so use .json");
  const std::string text = to_json(forest);
  replace_file(path, [&](std::ostream& stream) { stream << text; });
}

inline Forest load_model(const std::filesystem::path& path) {
  try {
    detail::require(path.extension() != ".ubj", "UBJSON is not supported, so save it as .json");
    return from_json(detail::read_file(path));
  } catch (const InputError& error) {
    throw InputError(detail::join("cannot load the model ", path.string(), ": ", error.what()));
  }
}

}  // namespace hedgerow::inline v1
