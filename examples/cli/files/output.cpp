#include "files/output.hpp"

#include <charconv>
#include <cmath>
#include <iostream>
#include <string>

#include <hedgerow/io/replace_file.hpp>

#include "files/messages.hpp"
#include "files/npy/npy_array.hpp"
#include "files/text/encoding.hpp"

namespace cli {
namespace {

void append_float(std::string& text, float value) {
  // The shortest form of 100000 is 1e+05, which a reader of integers refuses.
  const bool whole = value == std::trunc(value) && std::abs(value) < 1e16F;
  char digits[32];
  char* end = digits + sizeof digits;
  const auto result =
      whole ? std::to_chars(digits, end, value, std::chars_format::fixed) : std::to_chars(digits, end, value);
  text.append(digits, result.ptr);
}

/// In quotes where it would otherwise not be read back as one cell.
std::string as_cell(const std::string& name) {
  if (!name.empty() && name.find_first_of(",\t\r\n\"") == std::string::npos) return name;
  std::string cell = "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

void write_text(std::ostream& stream, std::span<const float> cells, std::int64_t columns, char delimiter,
                std::span<const std::string> classes) {
  constexpr std::size_t block_bytes = 1 << 16;
  std::string block;
  for (std::int64_t index = 0; index < std::ssize(cells) && stream; ++index) {
    if (classes.empty()) {
      append_float(block, cells[index]);
    } else {
      block += as_cell(classes[static_cast<std::size_t>(cells[index])]);
    }
    block += (index + 1) % columns == 0 ? '\n' : delimiter;
    if (block.size() < block_bytes) continue;
    stream << block;
    block.clear();
  }
  stream << block;
}

}  // namespace

void write_matrix(const std::filesystem::path& path, std::int64_t rows,
                  const std::function<void(const AddRows&)>& produce, std::span<const std::string> classes) {
  const auto write = [&](std::ostream& stream) {
    std::int64_t written = 0;
    produce([&](std::span<const float> cells, std::int64_t columns) {
      if (is_npy(path)) {
        if (written == 0) stream << npy_float_header(rows, columns);
        stream.write(reinterpret_cast<const char*>(cells.data()), static_cast<std::streamsize>(cells.size_bytes()));
      } else {
        write_text(stream, cells, columns, equal_ignoring_case(path.extension().string(), ".tsv") ? '\t' : ',',
                   classes);
      }
      const std::string name = path.empty() ? "to standard output" : path.string();
      if (!stream.flush()) throw hedgerow::Error(join("cannot write ", name, "; check the pipe or the free space"));
      written += std::ssize(cells) / columns;
    });
    if (written != rows) throw hedgerow::Error(join("cannot write ", written, " rows as ", rows));
  };
  path.empty() ? write(std::cout) : hedgerow::replace_file(path, write);
}

}  // namespace cli
