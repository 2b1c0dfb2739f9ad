#include "files/messages.hpp"

#include <algorithm>

#include "files/encoding.hpp"

namespace cli {

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  const auto continues_a_letter = [](char byte) { return (byte & 0xC0) == 0x80; };
  std::size_t length = std::min(text.size(), longest);
  while (length < text.size() && length < longest + 3 && continues_a_letter(text[length])) ++length;

  std::string shown = to_utf8(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return join("\"", shown, length < text.size() ? "...\"" : "\"");
}

std::string list_of(std::span<const std::string> names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 12);
  std::string list;
  for (const std::string& name : names.first(shown)) list += join(list.empty() ? "" : ", ", in_quotes(name));
  return shown == names.size() ? list : join(list, " and ", names.size() - shown, " more");
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return join(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace cli
