#include "files/ranks/input_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"

namespace cli {
namespace {

constexpr std::string_view rank_mark = "{rank}";

[[noreturn]] void refuse_unreadable(const std::string& name) {
  const std::string reason = std::generic_category().message(errno);
  refuse(name, "cannot read the file (", reason, "); check the path and its permissions");
}

/// zlib unpacks what is gzip, and passes anything else on as it is.
Spooled<char> read_to_end(gzFile file, const std::string& name) {
  Spooled<char> bytes;
  std::array<char, 1 << 16> block;
  for (int count = 0; (count = gzread(file, block.data(), block.size())) > 0;) {
    bytes.resize(bytes.size() + count);
    std::copy_n(block.data(), count, bytes.end() - count);
  }
  int fault = Z_OK;
  gzerror(file, &fault);
  if (fault == Z_ERRNO) refuse_unreadable(name);
  if (fault != Z_OK) refuse(name, "the gzip data is damaged or cut short; compress or download the file again");
  return bytes;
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
    : name_(shown(path_for_rank(path, peers.rank))) {
  // Opening a pipe would wait for a writer.
  const bool is_input = is_standard_stream(path);
  if (std::error_code reported_below;
      peers.size > 1 && (is_input || std::filesystem::is_other(name_, reported_below))) {
    refuse(name_, "several ranks cannot read a pipe or a device; save the data to a file first");
  }
  const int descriptor = is_input ? dup(STDIN_FILENO) : open(name_.c_str(), O_RDONLY);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzdopen(descriptor, "rb"), gzclose);
  struct stat status = {};
  if (!file || fstat(descriptor, &status) != 0) refuse_unreadable(name_);

  const auto size = static_cast<std::size_t>(status.st_size);
  const bool is_plain = !is_input && gzdirect(file.get()) == 1;
  void* const address = is_plain ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
  if (address != MAP_FAILED) {
    mapped_ = {static_cast<char*>(address), Unmap{size}};
    passing_.emplace(bytes());
  } else {
    copied_ = read_to_end(file.get(), name_);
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
