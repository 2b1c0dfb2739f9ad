// Reads LibSVM as a sparse dataset: parses shares of the lines in parallel, joins them, and then judges the whole.
#include <algorithm>
#include <cmath>
#include <utility>

#include "files/agreement.hpp"
#include "files/group_bounds.hpp"
#include "files/input_file.hpp"
#include "files/libsvm_parser.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/parallel.hpp"
#include "files/readers.hpp"
#include "files/targets.hpp"

namespace cli {
namespace {

/// Refuses whatever needs columns with names, or cells with names.
void check_request(const Request& request) {
  const DatasetSource& source = request.source;
  const std::string file = request.file_name();
  if (names_a_column(source.label)) {
    refuse(file, "LibSVM has no column ", in_quotes(source.label),
           ", since each line begins with its label; leave out --label, or give it a .npy file");
  }
  for (const TargetOption& option : target_options) {
    if (!names_a_column(source.*option.given)) continue;
    refuse(file, "LibSVM has no column ", in_quotes(source.*option.given), "; give --", option.name, " a .npy file",
           option.role == Role::group ? ", or write qid: in the lines" : "");
  }
  if (!source.ignore.empty()) refuse(file, "--ignore does not apply to LibSVM; take the entries out of the file");
  if (!source.categorical.empty()) {
    refuse(file, "--categorical does not apply to LibSVM; give each category an index, or use delimited text");
  }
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
  std::int64_t rows = 0;
  for (std::string_view rest = own; !take_libsvm_row(file, rest).empty();) ++rows;
  std::string_view rest = file.text().substr(own.data() - file.text().data());
  return align_to_groups(source, rows, std::ssize(file.text()), [&] { return take_keys(file, rest); }).of(file.text());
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

LibsvmRows parse(const Request& request, const TextFile& file, std::string_view text) {
  const std::int64_t kept_columns = request.schema != nullptr ? request.schema->features : max_feature_index + 1;
  const auto texts = divide_lines(text, count_parts(request.source.threads, text.size() / 32));
  std::vector<LibsvmRows> shares(texts.size());
  run_parts(texts.size(), [&](std::size_t part) { shares[part] = parse_libsvm_rows(file, texts[part], kept_columns); });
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
  LibsvmRows rows = parse(request, file, text);
  if (sum_over(peers, std::ssize(rows.labels)) == 0) {
    refuse(source.path.string(), "the file has no rows of data; check the program that wrote it");
  }

  Dataset dataset;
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
  std::vector<Column> columns;
  dataset.grouped = check_groups(peers, rows.groups, place);
  if (dataset.grouped) dataset.groups = std::move(rows.groups);
  if (dataset.grouped && source.ordered_qids && source.group.empty()) {
    // As a column they are judged like those of --group.
    columns.push_back({.role = Role::group});
    allocate_target(option_of(Role::group), columns, dataset);
    std::ranges::copy(dataset.groups, columns.front().ids.get());
  }

  // Rows to predict need no labels. If only some have one, the others have more likely lost theirs.
  const auto labelled = std::ranges::count_if(rows.labels, [](float label) { return !std::isnan(label); });
  if (request.schema == nullptr || sum_over(peers, labelled) > 0) {
    dataset.labels = std::move(rows.labels);
    dataset.label_columns = 1;
  }
  finish_targets(request, std::move(columns), place, dataset);
  return dataset;
}

}  // namespace cli
