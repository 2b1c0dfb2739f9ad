// Reads delimited text: finds the layout, parses shares of the rows in parallel, and then judges each column.
#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <utility>

#include "files/columns/targets.hpp"
#include "files/delimited/row_parser.hpp"
#include "files/messages.hpp"
#include "files/parallel.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/input_file.hpp"
#include "files/readers.hpp"

namespace cli {
namespace {

/// An empty row is padding where each row needs a label. Elsewhere it is a row of missing cells, and skipping it would
/// put every later prediction out of step. In a table of one column, such a row is an empty line.
Skip lines_to_skip(const Request& request, const Layout& layout) {
  if (names_a_column(request.source.label)) return Skip::rows_of_empty_cells;
  return layout.width == 1 ? Skip::nothing : Skip::blank_lines;
}

class DelimitedReader {
 public:
  DelimitedReader(const Request& request, std::string_view bytes)
      : request_(request),
        peers_(request.peers()),
        file_(request.file_name(), bytes),
        layout_(find_layout(request, file_)),
        skip_(lines_to_skip(request, layout_)) {}

  Dataset read() {
    // Ragged rows near the top explain a header that was not recognised.
    constexpr std::int64_t top_rows = 30;
    check_rows(file_, layout_, layout_.body, top_rows, skip_);

    const bool shared = is_shared(peers_, request_.source.path);
    take_rows(shared ? take_own_rows(layout_.body, layout_.delimiter, skip_, peers_) : layout_.body);
    columns_ = plan_columns(request_, layout_.header, layout_.width);
    if (shared && !request_.source.group.empty()) take_rows(whole_groups());

    dataset_ = allocate_dataset(request_, columns_, rows(), !layout_.header.empty());
    dataset_.warnings = layout_.warnings;
    // The first rows nearly always show which columns have wide cells.
    const char* sample_end = find_row(std::min<std::int64_t>(rows() / 64, 10'000));
    parse(std::array{Share{text_.substr(0, sample_end - text_.data())}});
    if (parse(shares_)) parse(shares_);
    judge_columns();
    warn_of_blank_rows();
    keep_columns();
    finish_targets(
        request_, std::move(columns_), [this](std::int64_t row) { return file_.place(find_row(row)); }, dataset_);
    return std::move(dataset_);
  }

 private:
  std::int64_t rows() const { return shares_.back().first_row + shares_.back().rows; }

  /// Makes these the rank's rows, and divides them among its threads.
  void take_rows(std::string_view text) {
    text_ = text;
    // Each thread keeps findings for every column, so a short, wide file gets few threads.
    const std::size_t parts = count_parts(request_.source.threads, text.size() / (32 * layout_.width));
    shares_ = divide_rows(text, layout_.delimiter, skip_, parts);
    // If the text is too short for its cells, the ragged row must be found before they are given memory.
    if (rows() * layout_.width > text.size() + 1) check_rows(file_, layout_, text, rows(), skip_);
  }

  std::string_view whole_groups() const {
    Scanner scanner(layout_.body.substr(text_.data() - layout_.body.data()), layout_.delimiter);
    const auto next_row = [&] {
      scanner.find_row(skip_);
      return take_keys(file_, layout_, columns_, scanner);
    };
    return align_to_groups(request_.source, rows(), std::ssize(layout_.body), next_row).of(layout_.body);
  }

  /// Says whether any rank has found a column that should have been logged, as it will be from now on.
  bool parse(std::span<const Share> shares) {
    findings_.assign(shares.size(), {});
    std::vector<NarrowingLog> logs = NarrowingLog::for_threads(request_, shares.size());
    run_parts(shares.size(), [&](std::size_t part) {
      findings_[part] = parse_rows(file_, layout_, columns_, shares[part], skip_, logs[part]);
    });
    if (std::ranges::any_of(columns_, &Column::logged)) NarrowingLog::merge(std::move(logs), dataset_);

    std::vector<std::size_t> wide;
    for (std::size_t index = 0; index < layout_.width; ++index) {
      if (std::ranges::any_of(findings_, [&](const auto& found) { return found[index].wide; })) wide.push_back(index);
    }
    for (const std::vector<std::size_t>& indices : gather_arrays(peers_, wide)) {
      for (const std::size_t index : indices) columns_[index].logged = true;
    }
    return sum_over(peers_, std::ssize(wide)) > 0;
  }

  std::vector<Census> take_censuses() const {
    std::vector<Census> censuses(layout_.width);
    for (const std::vector<Findings>& findings : findings_) {
      for (std::size_t index = 0; index < layout_.width; ++index) censuses[index] += findings[index].census;
    }
    Census::pool_all(peers_, censuses);
    return censuses;
  }

  void judge_columns() {
    std::vector<Census> censuses = take_censuses();
    std::vector<bool> guessed_names(layout_.width);
    bool parse_again = false;
    for (std::size_t index = 0; index < layout_.width; ++index) {
      Column& column = columns_[index];
      Census& census = censuses[index];
      if (column.content != Content::either || !census.mostly_words()) {
        check_numbers(file_, request_, column, census);
        const bool has_dates = column.role == Role::feature && census.of({Spelling::date}).count > 0;
        if (has_dates && request_.schema == nullptr) dataset_.schema.date_features.push_back(column.position);
        continue;
      }
      column.content = Content::names;
      guessed_names[index] = true;
      if (const Sighting values = census.values(); values.count > 0) {
        parse_again = true;  // these cells were stored as numbers, and their text is needed after all
        dataset_.warnings.push_back(ask(peers_, values.rank, [&] {
          return join(file_.place(values.first), ", ", column.title(), ": ", in_quotes(values.first),
                      " is read as a name, since most cells are words");
        }));
      }
      census = {};  // names have no say in the decimal mark
    }
    check_decimal_mark(file_, peers_, layout_.delimiter, columns_, censuses);
    if (parse_again) parse(shares_);
    code_columns(guessed_names);
  }

  /// Replaces each thread's ranks by the codes of the whole column.
  void code_columns(const std::vector<bool>& guessed_names) {
    struct Recoding {
      const Column* column;
      std::vector<float> codes;
      std::vector<std::size_t> first_of_part;
    };
    std::vector<Recoding> recodings;
    for (std::size_t index = 0; index < layout_.width; ++index) {
      const Column& column = columns_[index];
      if (column.role == Role::ignored || column.content != Content::names) continue;
      std::vector<std::string_view> cells;
      std::vector<std::size_t> first_of_part;
      for (const std::vector<Findings>& findings : findings_) {
        first_of_part.push_back(cells.size());
        std::ranges::copy(findings[index].ranks.names(), std::back_inserter(cells));
      }
      std::vector<std::string> names(cells.size());
      std::ranges::transform(cells, names.begin(), [&](std::string_view cell) { return file_.name_in(cell); });
      const FoundNames found(peers_, names, [&](std::size_t name) { return file_.place(cells[name]); });
      if (guessed_names[index]) check_names(found, column, dataset_);
      recodings.push_back(
          {&column, code_names(found, column, request_.source.use, dataset_), std::move(first_of_part)});
    }
    if (recodings.empty()) return;

    run_parts(shares_.size(), [&](std::size_t part) {
      const Share& share = shares_[part];
      for (std::int64_t row = share.first_row; row < share.first_row + share.rows; ++row) {
        for (const auto& [column, codes, first_of_part] : recodings) {
          float& cell = column->at(row);
          if (!std::isnan(cell)) cell = codes[first_of_part[part] + std::bit_cast<std::uint32_t>(cell)];
        }
      }
    });
  }

  void keep_columns() {
    for (const std::size_t index : kept_columns(columns_)) {
      KeptColumn& kept = dataset_.kept.emplace_back(KeptColumn{columns_[index].name});
      for (Scanner scanner(text_, layout_.delimiter); scanner.find_row(skip_); scanner.skip_row()) {
        Scanner cells = scanner;
        for (std::size_t passed = 0; passed < index; ++passed) cells.next_cell();
        kept.cells.push_back(file_.name_in(cells.next_cell()));
      }
    }
  }

  void warn_of_blank_rows() {
    std::int64_t blank = 0;
    for (const Share& share : shares_) blank += share.blank_rows;
    if (blank = sum_over(peers_, blank); blank == 0) return;
    dataset_.warnings.push_back(join(shown(request_.source.path),
                                     ": a row with nothing in it is read as missing cells (", count_of(blank, "row"),
                                     "); delete any that is only padding"));
  }

  const char* find_row(std::int64_t row) const {
    Scanner scanner(text_, layout_.delimiter);
    for (; scanner.find_row(skip_) && row > 0; --row) scanner.skip_row();
    return scanner.position();
  }

  const Request& request_;
  const Peers& peers_;
  const TextFile file_;
  const Layout layout_;
  const Skip skip_;
  std::string_view text_;  ///< This rank's rows.
  std::vector<Share> shares_;
  std::vector<Column> columns_;
  std::vector<std::vector<Findings>> findings_;  ///< By share, then by column.
  Dataset dataset_;
};

}  // namespace

Dataset read_delimited(const Request& request, std::string_view bytes) {
  return DelimitedReader(request, bytes).read();
}

}  // namespace cli
