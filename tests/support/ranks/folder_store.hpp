// A key-value store for ranks that share a folder.
#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>

#include <hedgerow/io/replace_file.hpp>

struct FolderStore {
  std::filesystem::path folder;

  /// A file appears whole or not at all.
  void set(const std::string& key, const std::string& value) const {
    hedgerow::replace_file(folder / key, [&](std::ostream& stream) { stream << value; });
  }

  std::optional<std::string> get(const std::string& key) const {
    std::ifstream file(folder / key, std::ios::binary);
    if (!file) return std::nullopt;
    return std::string(std::istreambuf_iterator<char>(file), {});
  }
};
