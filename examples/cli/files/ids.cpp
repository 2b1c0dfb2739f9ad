#include "files/ids.hpp"

#include <charconv>

#include "files/cell.hpp"
#include "files/messages.hpp"

namespace cli {
namespace {

template <class Integer>
std::optional<std::int64_t> parse_as(std::string_view text) {
  const char* start = text.data();
  const char* end = start + text.size();
  Integer value = 0;
  const auto [stop, fault] = std::from_chars(start, end, value);
  if (fault != std::errc{} || stop != end) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

/// Ids are often unsigned hashes. Those from 2^63 up keep their bits, and so stay apart.
std::optional<std::int64_t> parse_whole(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);  // as pandas writes whole numbers once one is missing
  if (text.starts_with('-')) return parse_as<std::int64_t>(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_as<std::uint64_t>(text);
}

/// FNV-1a. Unlike a code, a hash needs no table, so there may be any number of groups and threads need not confer.
std::int64_t hash_of(std::string_view name) {
  std::uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 0x100'0000'01B3;
  return static_cast<std::int64_t>(hash);
}

}  // namespace

std::optional<std::int64_t> read_id(const TextFile& file, const Column& column, std::string_view cell) {
  const std::string_view text = cell_text(cell);
  if (const std::optional<std::int64_t> id = parse_whole(text)) return id;
  if (parse_cell(text).spelling == Spelling::absent) return std::nullopt;
  if (column.role == Role::group) return hash_of(cell_name(cell));
  refuse(column.cell_place(file.place(cell)), in_quotes(text),
         " is not an integer of 64 bits; number the rows, in digits alone");
}

}  // namespace cli
