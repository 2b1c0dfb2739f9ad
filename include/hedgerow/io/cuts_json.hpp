// Saving and restoring cuts. This header needs nlohmann-json: link hedgerow::json.
//
//     {"features": [{"cuts": [0.5, 2.0]}, {"categories": 12}], "format": "hedgerow cuts 1"}
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include <hedgerow/data/cuts.hpp>
#include <hedgerow/io/detail/json.hpp>
#include <hedgerow/io/detail/read_file.hpp>
#include <hedgerow/io/replace_file.hpp>

namespace hedgerow::inline v1 {
namespace detail {

inline constexpr std::string_view cuts_format = "hedgerow cuts 1";

inline Json parse_json(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw InputError(join("it is not valid JSON, and may have been cut short: ", error.what()));
  }
}

}  // namespace detail

/// A failure leaves an existing file as it was.
inline void save_cuts(const Cuts& cuts, const std::filesystem::path& path) {
  detail::Json features = detail::Json::array();
  for (Index feature = 0; feature < cuts.features(); ++feature) {
    const auto values = cuts[feature];
    features.push_back(cuts.categorical(feature)
                           ? detail::Json{{"categories", values.size()}}
                           : detail::Json{{"cuts", std::vector(values.begin() + 1, values.end())}});
  }
  const detail::Json document = {{"format", detail::cuts_format}, {"features", features}};
  replace_file(path, [&](std::ostream& stream) { stream << document.dump(); });
}

/// Raises an InputError unless the file holds what `save_cuts` writes.
inline Cuts load_cuts(const std::filesystem::path& path) {
  try {
    const detail::Json document = detail::parse_json(detail::read_file(path));
    require(detail::text_member(document, "format") == detail::cuts_format, "its format is not '", detail::cuts_format,
            "'");
    Cuts cuts;
    for (const detail::Json& feature : detail::list_member(document, "features")) {
      if (feature.contains("categories")) {
        require(detail::holds<int>(feature["categories"]), "'categories' is not a count");
        cuts.add_categories(feature["categories"].get<int>());
      } else {
        cuts.add_feature(detail::array_member<float>(feature, "cuts"));
      }
    }
    return cuts;
  } catch (const InputError& error) {
    throw InputError(join("cannot load the cuts ", path.string(), ": ", error.what()));
  }
}

}  // namespace hedgerow::inline v1
