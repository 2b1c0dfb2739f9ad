#include "files/text/encoding.hpp"

#include <memory>

#include <gmime/gmime.h>

namespace cli {

using GlibText = std::unique_ptr<char, decltype(&g_free)>;

// Detectors that go by letter frequencies misread short texts, even those in UTF-8. GMime goes by validity alone.
std::string to_utf8(std::string_view bytes) {
  // A label may come here for each row, and opening a converter takes longer than reading one.
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return std::string(bytes);
  static GMimeParserOptions* const options = [] {
    g_mime_charset_map_init();
    const char* encodings[] = {"UTF-8", "WINDOWS-1252", "ISO-8859-1", nullptr};
    GMimeParserOptions* made = g_mime_parser_options_new();
    g_mime_parser_options_set_fallback_charsets(made, encodings);
    return made;
  }();
  return GlibText(g_mime_utils_decode_8bit(options, std::string(bytes).c_str(), bytes.size()), g_free).get();
}

std::optional<std::string> from_utf16(std::string_view bytes) {
  gsize size = 0;
  const GlibText text(
      g_convert(std::to_address(bytes.begin()), std::ssize(bytes), "UTF-8", "UTF-16", nullptr, &size, nullptr), g_free);
  return text ? std::optional(std::string(text.get(), size)) : std::nullopt;
}

}  // namespace cli
