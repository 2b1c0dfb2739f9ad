// A file that all ranks open together: the same one or, where its path holds {rank}, one each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "files/file_bytes.hpp"
#include "files/peers.hpp"

namespace cli {

/// Whether several ranks must divide the rows of this one file.
bool is_shared(const Peers& peers, const std::filesystem::path& path);

class InputFile {
 public:
  /// With several ranks, refuses a pipe, and a shared file that is not the same size for all.
  InputFile(const Peers& peers, const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  std::string_view bytes() const { return bytes_.view(); }
  void page_out(std::string_view part) const { bytes_.page_out(part); }

 private:
  std::string name_;
  FileBytes bytes_;
};

/// Refuses files that do not have the same number of columns on every rank.
void check_same_width(const Peers& peers, const std::string& file_name, std::int64_t columns);

}  // namespace cli
