// All of a file's bytes.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include <hedgerow/io/replace_file.hpp>

namespace hedgerow::inline v1::detail {

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(last_system_error());
  std::string bytes;
  std::error_code no_size;  // as for a pipe
  if (const auto size = std::filesystem::file_size(path, no_size); !no_size) bytes.reserve(size);
  for (std::string piece(1 << 16, '\0'); file;) {
    file.read(piece.data(), std::ssize(piece));
    bytes.append(piece, 0, file.gcount());
  }
  if (file.bad()) throw InputError(last_system_error());
  return bytes;
}

}  // namespace hedgerow::inline v1::detail
