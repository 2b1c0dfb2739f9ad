#include "files/input_file.hpp"

#include <system_error>

#include "files/agreement.hpp"
#include "files/dataset.hpp"
#include "files/messages.hpp"

namespace cli {
namespace {

constexpr std::string_view rank_mark = "{rank}";

/// A pipe is refused before it is opened, which would wait for a writer.
std::string name_to_open(const Peers& peers, const std::filesystem::path& path) {
  std::string name = path_for_rank(path, peers.rank).string();
  std::error_code reported_on_opening;
  if (peers.size > 1 && std::filesystem::is_other(name, reported_on_opening)) {
    refuse(name, "several ranks cannot read a pipe or a device; save the data to a file first");
  }
  return name;
}

}  // namespace

std::filesystem::path path_for_rank(const std::filesystem::path& path, int rank) {
  std::string text = path.string();
  for (std::size_t mark = text.find(rank_mark); mark != std::string::npos; mark = text.find(rank_mark, mark)) {
    text.replace(mark, rank_mark.size(), join(rank));
  }
  return text;
}

bool is_shared(const Peers& peers, const std::filesystem::path& path) {
  return peers.size > 1 && path.string().find(rank_mark) == std::string::npos;
}

InputFile::InputFile(const Peers& peers, const std::filesystem::path& path)
    : name_(name_to_open(peers, path)), bytes_(name_) {
  if (!is_shared(peers, path)) return;
  // On another machine the path may lead to another file, where the others' offsets would mean nothing.
  if (const std::int64_t first_size = gather(peers, std::ssize(bytes())).front(); first_size != std::ssize(bytes())) {
    refuse(name_, "the file has ", count_of(std::ssize(bytes()), "byte"), " here but ", first_size,
           " on rank 0; give all ranks the same file, or write {rank} in the path");
  }
  settle(peers);
}

void check_same_width(const Peers& peers, const std::string& file_name, std::int64_t columns) {
  const std::string first_name = ask(peers, 0, [&] { return file_name; });
  if (const std::int64_t first_columns = gather(peers, columns).front(); first_columns != columns) {
    refuse(file_name, "the file has ", count_of(columns, "column"), " but ", first_name, " has ", first_columns,
           "; give every rank's file the same columns");
  }
  settle(peers);
}

}  // namespace cli
