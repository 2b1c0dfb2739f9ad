// A file that all ranks open together: the same one or, where its path holds {rank}, one each.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/mman.h>

#include "files/dataset.hpp"

namespace cli {

/// Whether several ranks must divide the rows of this one file.
bool is_shared(const Peers& peers, const std::filesystem::path& path);

/// Maps a regular file, so that threads read it with no copy, and reads a pipe or a gzip file to its end.
class InputFile {
 public:
  /// With several ranks, refuses a pipe, and a shared file that is not the same size for all.
  InputFile(const Peers& peers, const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  std::string_view bytes() const {
    return mapped_ ? std::string_view(mapped_.get(), mapped_.get_deleter().size)
                   : std::string_view(copied_.data(), copied_.size());
  }

  /// Lets a mapped file's whole pages within `part` leave this process's memory. They can still be read.
  void page_out(std::string_view part) const;

 private:
  struct Unmap {
    std::size_t size;
    void operator()(char* address) const { munmap(address, size); }
  };

  std::string name_;
  std::unique_ptr<char, Unmap> mapped_;
  std::optional<PassingThrough> passing_;
  Spooled<char> copied_;
};

/// Refuses a file that is not described as the first rank's is. A description begins with the number of columns.
void check_same_columns(const Peers& peers, const std::string& file_name, const std::vector<std::string>& description);

}  // namespace cli
