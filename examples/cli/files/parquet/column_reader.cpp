#include "files/parquet/column_reader.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <regex>

#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"
#include "files/text/encoding.hpp"

namespace cli {
namespace {

std::string_view in_words(Kind kind) {
  return kind == Kind::dates ? "dates" : kind == Kind::durations ? "durations" : "numbers";
}

/// A fraction, also as an amount such as $1,234.50 or 2.5%, or a date with slashes.
bool is_measured(std::string_view text) {
  static const std::regex form(R"((?:[-+$ ]|€|£|¥|₹)*(\d[\d,]*)?[.,]\d+([eE][-+]?\d+)?(?:[%$ ]|€|£|¥|₹)*|\d+/\d+/\d+)");
  return text.size() < 64 && std::regex_match(text.begin(), text.end(), form);
}

/// Calls `visit(row, place)` for each row whose cell holds the place of a name.
template <class Visit>
void for_each_named(const Column& column, std::int64_t rows, Visit visit) {
  for (std::int64_t row = 0; row < rows; ++row) {
    if (!std::isnan(column.at(row))) visit(row, std::bit_cast<std::uint32_t>(column.at(row)));
  }
}

}  // namespace

std::optional<std::int64_t> id_in(const arrow::LargeBinaryArray& cells, std::int64_t at, const Column& column,
                                  const std::function<std::string()>& place) {
  if (cells.IsNull(at) || cells.GetView(at) == "nan") return std::nullopt;
  if (const std::optional<std::int64_t> id = parse_whole(cells.GetView(at))) return id;
  if (column.role == Role::group) return group_id_of(cells.GetView(at));
  refuse(column.cell_place(place()), in_quotes(cells.GetView(at)), " is not an integer of 64 bits; number the rows");
}

ColumnReader::ColumnReader(const Request& request, Column& column, const arrow::DataType& type, RowPlace place)
    : request_(&request), column_(&column), place_(std::move(place)), kind_(kind_of(type)) {
  if (kind_ == Kind::other ||
      (kind_ != Kind::numbers && kind_ != Kind::text && column.cells != nullptr && is_target(column.role))) {
    refuse(request.file_name(), "the ", column.title(), " has the type ", type.ToString(), "; convert it",
           column.role == Role::feature ? ", or leave it out with --ignore" : " to numbers");
  }
  const bool declared = type.id() == arrow::Type::DICTIONARY && column.role == Role::feature;
  if (column.content == Content::either && declared) column.content = Content::names;
  column.marks_its_nulls = true;
  by_name_ = kind_ == Kind::text || column.content == Content::names;
}

void ColumnReader::add(const std::shared_ptr<arrow::Array>& array, std::int64_t first, NarrowingLog& log) {
  const std::string where = column_->cell_place(request_->file_name());
  const std::shared_ptr<arrow::Array> values = plain(array, where);
  has_values_ = has_values_ || values->null_count() < values->length();
  const bool named_as_floats = by_name_ && arrow::is_floating(values->type_id());
  if (!column_->ids && (!by_name_ || named_as_floats))
    return add_numbers(*values, *as_doubles(values, where), first, log);
  const auto cells = as_text(values, where);
  for (std::int64_t at = 0; at < cells->length(); ++at) {
    if (column_->ids) {
      column_->ids[first + at] = id_in(*cells, at, *column_, [&] { return place_(first + at); });
    } else if (cells->IsNull(at)) {
      column_->at(first + at) = missing;
    } else {
      add_name(first + at, cells->GetView(at));
    }
  }
}

void ColumnReader::add_numbers(const arrow::Array& array, const arrow::DoubleArray& numbers, std::int64_t first,
                               NarrowingLog& log) {
  const int bits = array.type()->bit_width();
  const bool may_merge = column_->watched && !by_name_ && bits > (array.type_id() == arrow::Type::FLOAT ? 32 : 16);
  const auto* wholes = dynamic_cast<const arrow::Int64Array*>(&array);  // which even a double may round
  for (std::int64_t at = 0; at < numbers.length(); ++at) {
    const double value = numbers.IsNull(at) ? NAN : numbers.Value(at);
    if (by_name_ && !std::isnan(value)) {
      add_name(first + at, name_of_number(value));
      continue;
    }
    store(first + at, value);
    if (!may_merge || std::isnan(value)) continue;
    if (wholes != nullptr) log.add(first + at, column_->position, wholes->Value(at));
    if (wholes == nullptr) log.add(first + at, column_->position, value);
  }
}

void ColumnReader::add_name(std::int64_t row, std::string_view name) {
  auto found = places_.find(name);
  if (found == places_.end()) {
    if (names_.size() >= 4 * max_names(*column_)) refuse_too_many_names(place_(row), *column_);
    found = places_.emplace(names_.emplace_back(name), first_rows_.size()).first;
    first_rows_.push_back(row);
  }
  column_->at(row) = std::bit_cast<float>(found->second);
}

void ColumnReader::store(std::int64_t row, double value) const {
  const float cell = column_->at(row) = static_cast<float>(value);
  if (std::isinf(cell) && column_->role == Role::feature) {
    refuse(cell_place(row), value,
           " is infinite or beyond the range of a float; clip it to 3.4e38 or less, or make it null");
  }
}

void ColumnReader::finish(Dataset& dataset, NarrowingLog& log) {
  if (column_->ids) return;
  if (!by_name_) return note(kind_, dataset);
  std::vector<std::string> names(names_.size());
  std::ranges::transform(names_, names.begin(), to_utf8);
  const FoundNames found(request_->peers(), names, [&](std::size_t name) { return place_(first_rows_[name]); });
  if (const Kind kind = judge(found); kind != Kind::text) {
    parse_names(kind, dataset.rows(), log);
    return note(kind, dataset);
  }
  const std::vector<float> codes = code_names(found, *column_, request_->source.use, dataset);
  for_each_named(*column_, dataset.rows(),
                 [&](std::int64_t row, std::uint32_t name) { column_->at(row) = codes[name]; });
}

Kind ColumnReader::kind_in_model() const {
  const Schema* model = request_->schema;
  if (model == nullptr || column_->role != Role::feature) return Kind::numbers;
  if (std::ranges::count(model->date_features, column_->position) > 0) return Kind::dates;
  return std::ranges::count(model->duration_features, column_->position) > 0 ? Kind::durations : Kind::numbers;
}

// As in Python: text is names, unless it all spells dates. Text that is mostly measurements could be meant either way.
Kind ColumnReader::judge(const FoundNames& found) const {
  if (column_->content == Content::names) return Kind::text;
  if (column_->content == Content::numbers) return kind_in_model() == Kind::dates ? Kind::dates : Kind::numbers;
  if (column_->role == Role::label) return Kind::text;
  std::size_t dates = 0, empty = 0, measured = 0, example = 0;
  for (std::size_t at = 0; at < found.names().size(); ++at) {
    const Spelling spelling = parse_cell(trim(found.names()[at])).spelling;
    dates += spelling == Spelling::date ? 1 : 0;
    empty += found.names()[at].empty() ? 1 : 0;
    if ((spelling == Spelling::date || is_measured(found.names()[at])) && measured++ == 0) example = at;
  }
  if (dates + empty == found.names().size()) return dates > 0 ? Kind::dates : Kind::numbers;
  if (2 * measured <= found.names().size()) return Kind::text;
  refuse(column_->cell_place(found.place_to_refuse(example)),
         "the column has text, but most of its values are numbers or dates, such as ",
         in_quotes(found.names()[example]), "; convert it, or read them as names with --categorical");
}

void ColumnReader::parse_names(Kind kind, std::int64_t rows, NarrowingLog& log) const {
  std::vector<Cell> cells;
  for (const std::string& name : names_) {
    const Cell& cell = cells.emplace_back(parse_cell(trim(name)));
    const bool is_number = cell.is_plain() || cell.spelling == Spelling::boolean || cell.spelling == Spelling::infinite;
    if (cell.spelling == Spelling::absent || (kind == Kind::dates ? cell.spelling == Spelling::date : is_number))
      continue;
    refuse(cell_place(first_rows_[cells.size() - 1]), in_quotes(name), " is text, where ", in_words(kind),
           " are needed; convert the column");
  }
  for_each_named(*column_, rows, [&](std::int64_t row, std::uint32_t name) {
    store(row, cells[name].exact);
    if (column_->watched && !std::isnan(cells[name].exact)) log.add(row, column_->position, cells[name].exact);
  });
}

void ColumnReader::note(Kind kind, Dataset& dataset) const {
  if (column_->role != Role::feature) return;
  if (request_->schema == nullptr) {
    if (kind == Kind::dates) dataset.schema.date_features.push_back(column_->position);
    if (kind == Kind::durations) dataset.schema.duration_features.push_back(column_->position);
  } else if (has_values_ && request_->schema->records_dates && kind != kind_in_model()) {
    refuse(request_->file_name(), "the ", column_->title(), " has ", in_words(kind), ", but had ",
           in_words(kind_in_model()), " in training; convert it");
  }
}

}  // namespace cli
