#include "files/shares.hpp"

#include "files/parallel.hpp"

namespace cli {

// Only a scan from the top can tell whether a line end lies inside quotes. So each thread supposes that the one where
// it starts does not, and a share is counted again if the one before it turns out to end somewhere else.
std::vector<Share> divide_rows(std::string_view text, char delimiter, Skip skip, std::size_t parts) {
  const char* end = text.data() + text.size();
  std::vector<const char*> guesses(parts + 1, end);
  guesses.front() = text.data();
  for (std::size_t part = 1; part < parts; ++part) {
    Scanner scanner(text.substr(text.size() / parts * part), delimiter);
    scanner.skip_line();
    guesses[part] = scanner.position();
  }

  std::vector<Share> shares(parts);
  const auto count = [&](std::size_t part, const char* start) {
    Scanner scanner({start, end}, delimiter);
    const char* stop = start;
    std::int64_t rows = 0;
    for (; stop < guesses[part + 1] && scanner.find_row(skip) && scanner.position() < guesses[part + 1]; ++rows) {
      scanner.skip_row();
      stop = scanner.position();
    }
    shares[part] = {.text = {start, std::max(stop, guesses[part + 1])}, .rows = rows};
  };
  run_parts(parts, [&](std::size_t part) { count(part, guesses[part]); });

  for (std::size_t part = 1; part < parts; ++part) {
    const Share& before = shares[part - 1];
    const char* start = before.text.data() + before.text.size();
    if (start != guesses[part]) count(part, start);
    shares[part].first_row = before.first_row + before.rows;
  }
  return shares;
}

}  // namespace cli
