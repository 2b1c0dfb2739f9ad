#include "files/ranks/input_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"

namespace cli {
namespace {

constexpr std::string_view rank_mark = "{rank}";

[[noreturn]] void refuse_unreadable(const std::string& name) {
  const std::string reason = std::generic_category().message(errno);
  refuse(name, "cannot read the file (", reason, "); check the path and its permissions");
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

InputFile::InputFile(const Peers& peers, const std::filesystem::path& path) : name_(path_for_rank(path, peers.rank)) {
  // Opening a pipe would wait for a writer.
  if (std::error_code reported_below; peers.size > 1 && std::filesystem::is_other(name_, reported_below)) {
    refuse(name_, "several ranks cannot read a pipe or a device; save the data to a file first");
  }
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(name_.c_str(), "rb"));
  struct stat status = {};
  if (!file || fstat(fileno(file.get()), &status) != 0) refuse_unreadable(name_);

  const auto size = static_cast<std::size_t>(status.st_size);
  if (void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0); address != MAP_FAILED) {
    mapped_ = {static_cast<char*>(address), Unmap{size}};
  } else {
    std::array<char, 1 << 16> block;
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
      copied_.append(block.data(), count);
    }
    if (std::ferror(file.get()) != 0) refuse_unreadable(name_);
  }
  if (!is_shared(peers, path)) return;
  // On another machine the path may lead to another file, where the others' offsets would mean nothing.
  if (const std::int64_t first_size = gather(peers, std::ssize(bytes())).front(); first_size != std::ssize(bytes())) {
    refuse(name_, "the file has ", count_of(std::ssize(bytes()), "byte"), " here but ", first_size,
           " on rank 0; give all ranks the same file, or write {rank} in the path");
  }
  settle(peers);
}

void InputFile::page_out(std::string_view part) const {
  if (!mapped_ || part.empty()) return;
  const std::ptrdiff_t page = sysconf(_SC_PAGESIZE), offset = part.data() - mapped_.get();
  const std::ptrdiff_t begin = (offset + page - 1) / page * page, end = (offset + std::ssize(part)) / page * page;
  if (begin < end) madvise(mapped_.get() + begin, static_cast<std::size_t>(end - begin), MADV_DONTNEED);
}

void check_same_columns(const Peers& peers, const std::string& file_name, const Texts& description) {
  const Texts first = gather_texts(peers, peers.rank == 0 ? description : Texts()).front();
  const std::string first_name = ask(peers, 0, [&] { return file_name; });
  if (const auto [here, there] = std::ranges::mismatch(description, first); here != description.end()) {
    refuse(file_name, "the file has ", *here, " but ", first_name, " has ", *there,
           "; give every rank's file the same columns");
  }
  settle(peers);
}

}  // namespace cli
