// Reads LibSVM as a sparse dataset: parses shares of the lines in parallel, joins them, and then judges the whole.
#include <algorithm>
#include <cmath>
#include <utility>

#include "files/columns/targets.hpp"
#include "files/libsvm/libsvm_parser.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/parallel.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/group_bounds.hpp"
#include "files/ranks/input_file.hpp"
#include "files/readers.hpp"

namespace cli {
namespace {

/// Refuses whatever needs columns with names, or cells with names.
void check_request(const Request& request) {
  const DatasetSource& source = request.source;
  const std::string file = request.file_name();
  for (const TargetOption& option : target_options) {
    if (!names_a_column(source.*option.given)) continue;
    refuse(file, "LibSVM has no column ", in_quotes(source.*option.given),
           ", only a label and a qid in each line; give --", option.name, " a .npy file, or leave it out");
  }
  if (!source.ignore.empty() || !source.categorical.empty()) {
    refuse(file, source.ignore.empty() ? "--categorical" : "--ignore", " does not apply to LibSVM; use delimited text");
  }
  check_needs_no_dates(request);
  const auto has_names = [](const std::vector<std::string>& names) { return !names.empty(); };
  if (request.schema != nullptr && std::ranges::any_of(request.schema->categories, has_names)) {
    refuse(file, "the model knows categories by name, which LibSVM cannot hold; give the rows as delimited text");
  }
}

/// Cuts `text` at line ends into `parts` of about equal length.
std::vector<std::string_view> divide_lines(std::string_view text, std::size_t parts) {
  std::vector<std::string_view> shares;
  for (; parts > 0; --parts) {
    const std::size_t guess = text.size() / parts;
    shares.push_back(text.substr(0, guess + length_before(text.substr(guess), {'\n', '\r'})));
    text.remove_prefix(shares.back().size());
  }
  return shares;
}

std::int64_t count_rows(const TextFile& file, std::string_view text) {
  std::int64_t rows = 0;
  while (!take_libsvm_row(file, text).empty()) ++rows;
  return rows;
}

/// Passes the next row of `rest`, which must have one.
RowKeys take_keys(const TextFile& file, std::string_view& rest) {
  const std::int64_t position = rest.data() - file.text().data();
  const LibsvmRows row = parse_libsvm_rows(file, take_libsvm_row(file, rest), 0);
  return {position, !std::isnan(row.labels.front()), row.groups.front()};
}

bool begins_with_qid(const TextFile& file) {
  std::string_view text = file.text();
  const LibsvmRows top = parse_libsvm_rows(file, take_libsvm_row(file, text), 0);
  return !top.groups.empty() && top.groups.front() != no_group;
}

/// This rank's lines of a file that all ranks share.
std::string_view take_own_lines(const DatasetSource& source, const TextFile& file) {
  const std::string_view own = divide_lines(file.text(), source.peers.size)[source.peers.rank];
  if (source.group.empty() && !begins_with_qid(file)) return own;
  std::string_view rest = file.text().substr(own.data() - file.text().data());
  return align_to_groups(source, count_rows(file, own), std::ssize(file.text()), [&] { return take_keys(file, rest); })
      .of(file.text());
}

/// Frees each share once it is copied, so that only one is ever held twice.
LibsvmRows join_shares(std::vector<LibsvmRows> shares) {
  std::size_t entries = 0;
  for (const LibsvmRows& share : shares) entries += share.matrix.indices.size();
  LibsvmRows whole = std::move(shares.front());
  SparseMatrix& matrix = whole.matrix;
  matrix.indices.reserve(entries);
  matrix.values.reserve(entries);

  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  for (std::size_t part = 1; part < shares.size(); ++part) {
    const LibsvmRows share = std::move(shares[part]);
    for (const std::int64_t offset : std::span(share.matrix.offsets).subspan(1)) {
      matrix.offsets.push_back(std::ssize(matrix.indices) + offset);
    }
    append(matrix.indices, share.matrix.indices);
    append(matrix.values, share.matrix.values);
    append(whole.labels, share.labels);
    append(whole.groups, share.groups);
    matrix.columns = std::max(matrix.columns, share.matrix.columns);
    whole.surplus += share.surplus;
  }
  return whole;
}

LibsvmRows parse(const Request& request, const TextFile& file, std::string_view text, Dataset& dataset) {
  const std::int64_t kept_columns = request.schema != nullptr ? request.schema->features : max_feature_index + 1;
  const auto texts = divide_lines(text, count_parts(request.source.threads, text.size() / 32));
  std::vector<LibsvmRows> shares(texts.size());
  std::vector<WideWatch> watches(texts.size(), {.gives_up = request.source.use == Use::training});
  const auto parse_share = [&](std::size_t part) {
    shares[part] = parse_libsvm_rows(file, texts[part], kept_columns, watches[part]);
  };
  run_parts(texts.size(), parse_share);

  // Logging costs time and memory for each of what may be millions of features, so it waits for a reason.
  if (sum_over(request.peers(), std::ranges::count(shares, true, &LibsvmRows::gave_up)) > 0) {
    std::vector<NarrowingLog> logs = NarrowingLog::for_threads(request, texts.size());
    std::int64_t first_row = 0;
    for (std::size_t part = 0; part < texts.size(); ++part) {
      watches[part] = {.log = &logs[part], .first_row = first_row};
      if (!request.idle_rows.empty()) first_row += count_rows(file, texts[part]);
    }
    run_parts(texts.size(), parse_share);
    NarrowingLog::merge(std::move(logs), dataset);
  }
  return join_shares(std::move(shares));
}

std::string place_of_row(const TextFile& file, std::string_view text, std::int64_t row) {
  for (; row > 0; --row) take_libsvm_row(file, text);
  return file.place(take_libsvm_row(file, text));
}

/// Whether the rows have groups. Refuses a table in which only some do.
bool check_groups(const Peers& peers, const std::vector<std::int64_t>& groups, const RowPlace& place) {
  const auto firsts = gather_arrays(peers, groups.empty() ? groups : std::vector{groups.front()});
  const bool grouped = std::ranges::find_if_not(firsts, std::ranges::empty)->front() != no_group;
  const auto odd = std::ranges::find_if(groups, [&](std::int64_t group) { return (group != no_group) != grouped; });
  if (odd == groups.end()) return grouped;
  refuse(place(odd - groups.begin()), "the row has ", grouped ? "no" : "a",
         " qid, unlike those above it; give one to every row or to none");
}

}  // namespace

Dataset read_libsvm(const Request& request, std::string_view bytes) {
  check_request(request);
  const DatasetSource& source = request.source;
  const Peers& peers = source.peers;
  const TextFile file(request.file_name(), bytes);
  const std::string_view text = is_shared(peers, source.path) ? take_own_lines(source, file) : file.text();
  const RowPlace place = [&](std::int64_t row) { return place_of_row(file, text, row); };
  Dataset dataset;
  LibsvmRows rows = parse(request, file, text, dataset);
  check_has_rows(request, std::ssize(rows.labels));

  const std::int64_t features = std::ranges::max(gather(peers, rows.matrix.columns));
  dataset.schema = request.schema != nullptr ? *request.schema : Schema{features, {}, {}, {}};
  if (dataset.schema.features == 0) refuse(source.path.string(), "no row has a feature; write entries such as 3:0.5");
  dataset.sparse = std::move(rows.matrix);
  dataset.sparse->columns = dataset.schema.features;
  if (const Sighting surplus = pool(peers, {rows.surplus}).front(); surplus.count > 0) {
    const std::string first_place = ask(peers, surplus.rank, [&] { return file.place(surplus.first); });
    dataset.warnings.push_back(join(first_place, ": the model has no feature above index ", dataset.schema.features - 1,
                                    ", so higher ones are left out (", count_of(surplus.count, "value"), ")"));
  }

  // What the lines say besides is judged as columns are, unless it is not needed or a file replaces it.
  std::vector<Column> columns;
  const auto take_target = [&](Role role) -> const Column& {
    columns.push_back({.role = role});
    allocate_target(option_of(role), columns, dataset);
    return columns.back();
  };
  if (source.use != Use::prediction && source.label.empty())
    std::ranges::copy(rows.labels, take_target(Role::label).cells);
  if (source.use != Use::prediction && source.group.empty() && check_groups(peers, rows.groups, place)) {
    std::ranges::copy(rows.groups, take_target(Role::group).ids.get());
  }
  finish_targets(request, std::move(columns), place, dataset);
  return dataset;
}

}  // namespace cli
