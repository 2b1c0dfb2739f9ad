// Only a scan from the top can tell whether a line end lies inside quotes. So each thread or rank supposes that the one
// where it starts does not, and a share is counted again if the one before it turns out to end somewhere else.
#include "files/delimited/shares.hpp"

#include "files/parallel.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/group_bounds.hpp"

namespace cli {
namespace {

struct Cutter {
  std::string_view text;
  char delimiter;
  Skip skip;
  std::size_t parts;

  const char* guess_start(std::size_t part) const {
    if (part == 0) return text.data();
    if (part == parts) return text.data() + text.size();
    Scanner scanner(text.substr(text.size() / parts * part), delimiter);
    scanner.skip_line();
    return scanner.position();
  }

  /// The rows that begin from `start` up to the guess for the next part.
  Share count(std::size_t part, const char* start) const {
    const char* limit = guess_start(part + 1);
    Scanner scanner({start, text.data() + text.size()}, delimiter);
    const char* stop = start;
    std::int64_t rows = 0, blank_rows = 0;
    for (; stop < limit && scanner.find_row(skip) && scanner.position() < limit; ++rows) {
      if (scanner.at_blank(skip == Skip::nothing ? Skip::blank_lines : Skip::rows_of_empty_cells)) ++blank_rows;
      scanner.skip_row();
      stop = scanner.position();
    }
    return {.text = {start, std::max(stop, limit)}, .rows = rows, .blank_rows = blank_rows};
  }
};

}  // namespace

std::vector<Share> divide_rows(std::string_view text, char delimiter, Skip skip, std::size_t parts) {
  const Cutter cutter = {text, delimiter, skip, parts};
  std::vector<Share> shares(parts);
  run_parts(parts, [&](std::size_t part) { shares[part] = cutter.count(part, cutter.guess_start(part)); });

  for (std::size_t part = 1; part < parts; ++part) {
    const Share& before = shares[part - 1];
    const char* start = before.text.data() + before.text.size();
    if (start != shares[part].text.data()) shares[part] = cutter.count(part, start);
    shares[part].first_row = before.first_row + before.rows;
  }
  return shares;
}

std::string_view take_own_rows(std::string_view text, char delimiter, Skip skip, const Peers& peers) {
  const Cutter cutter = {text, delimiter, skip, static_cast<std::size_t>(peers.size)};
  std::string_view own = cutter.count(peers.rank, cutter.guess_start(peers.rank)).text;
  // Each round puts right at least the first share that began in the wrong place.
  for (;;) {
    const std::int64_t begin = own.data() - text.data();
    const std::vector<Bounds> all = gather(peers, Bounds{begin, begin + std::ssize(own)});
    const auto apart = [](const Bounds& before, const Bounds& after) { return before.end != after.begin; };
    if (std::ranges::adjacent_find(all, apart) == all.end()) return own;
    const std::int64_t due = peers.rank == 0 ? 0 : all[peers.rank - 1].end;
    if (due != begin) own = cutter.count(peers.rank, text.data() + due).text;
  }
}

}  // namespace cli
