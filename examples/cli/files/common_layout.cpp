#include "files/common_layout.hpp"

#include <algorithm>
#include <utility>

#include "files/agreement.hpp"
#include "files/input_file.hpp"
#include "files/messages.hpp"

namespace cli {
namespace {

std::string describe_delimiter(char delimiter) { return delimiter == '\t' ? "tabs" : in_quotes({&delimiter, 1}); }

void check_same_columns(const std::string& name, const Dialect& own, const std::string& other_name,
                        const Dialect& other) {
  const auto differ = [&](const std::string& here, const std::string& there) {
    refuse(name, "the file has ", here, " but ", other_name, " has ", there,
           "; give every rank's file the same delimiter, header and columns");
  };
  const auto columns = [](const Dialect& dialect) {
    return join(count_of(static_cast<std::int64_t>(dialect.width), "column"), " separated by ",
                describe_delimiter(dialect.delimiter));
  };
  if (own.width != other.width || own.delimiter != other.delimiter) differ(columns(own), columns(other));
  if (own.header.empty() != other.header.empty()) {
    differ(own.header.empty() ? "no header" : "a header", other.header.empty() ? "none" : "one");
  }
  if (const auto [here, there] = std::ranges::mismatch(own.header, other.header); here != own.header.end()) {
    differ(join(in_quotes(*here), " as column ", here - own.header.begin() + 1), in_quotes(*there));
  }
}

/// A few rows can mislead, so the file with the longest sample leads, and the others are read as it is.
Layout follow_longest_sample(const Peers& peers, const TextFile& file, const HeaderHints& hints, Layout layout) {
  const std::vector<std::size_t> samples = gather(peers, layout.sampled_rows);
  const auto leader = static_cast<int>(std::ranges::max_element(samples) - samples.begin());
  const bool leads = leader == peers.rank;
  const std::string leader_name = ask(peers, leader, [&] { return file.name(); });
  const Dialect dialect = {.delimiter = gather(peers, layout.delimiter)[leader],
                           .width = gather(peers, layout.width)[leader],
                           .header = gather_texts(peers, leads ? layout.header : Texts())[leader]};
  if (!leads) {
    Layout followed = find_layout(file, hints, &dialect);
    // A file that does not fit is best described as it reads alone.
    if (followed != dialect) check_same_columns(file.name(), layout, leader_name, dialect);
    check_same_columns(file.name(), followed, leader_name, dialect);
    layout = std::move(followed);
  }
  for (const Texts& warnings : gather_texts(peers, std::exchange(layout.warnings, {}))) {
    layout.warnings.insert(layout.warnings.end(), warnings.begin(), warnings.end());
  }
  return layout;
}

}  // namespace

Layout find_common_layout(const DatasetSource& source, const TextFile& file, const HeaderHints& hints) {
  Layout layout = find_layout(file, hints);
  // Ranks that share a file all sample its top, and so agree already.
  if (source.peers.size > 1 && !is_shared(source.peers, source.path)) {
    layout = follow_longest_sample(source.peers, file, hints, std::move(layout));
  }
  if (layout.width == 0) refuse(source.path.string(), "the file has no rows; check the program that wrote it");
  return layout;
}

}  // namespace cli
