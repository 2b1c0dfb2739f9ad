#include "files/encoding.hpp"

#include <cstdint>

#include <iconv.h>

#include "files/messages.hpp"

namespace cli {
namespace {

/// `growth` bounds the output bytes for each input byte. Gives nothing if the bytes are not valid in their encoding.
std::optional<std::string> recode(std::string_view bytes, const char* from, const char* to, std::size_t growth) {
  std::string text(bytes.size() * growth, '\0');
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw hedgerow::Error(join("this system cannot read ", from, " text; save the file as UTF-8"));
  }
  char* input = const_cast<char*>(bytes.data());  // iconv does not write to it
  char* output = text.data();
  std::size_t unread = bytes.size();
  std::size_t unused = text.size();
  iconv(converter, &input, &unread, &output, &unused);
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  text.resize(text.size() - unused);
  return text;
}

}  // namespace

std::optional<std::string> from_utf16(std::string_view bytes) { return recode(bytes, "UTF-16", "UTF-8", 2); }

std::string to_utf8(std::string_view bytes) {
  const bool ascii = std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; });
  if (ascii || recode(bytes, "UTF-8", "UTF-32LE", 4)) return std::string(bytes);
  if (auto text = recode(bytes, "WINDOWS-1252", "UTF-8", 3)) return *text;
  // Windows-1252 leaves five bytes undefined, and Latin-1 none.
  return recode(bytes, "ISO-8859-1", "UTF-8", 2).value();
}

}  // namespace cli
