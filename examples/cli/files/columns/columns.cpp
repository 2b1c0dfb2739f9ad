#include "files/columns/columns.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"
#include "files/text/encoding.hpp"

namespace cli {
namespace {

/// Gives out the roles. Every column starts as a feature, unless it has no name.
class Planner {
 public:
  Planner(const Request& request, const std::vector<std::string>& header, std::size_t width)
      : source_(request.source), file_(request.file_name()), has_header_(!header.empty()), columns_(width) {
    for (std::size_t index = 0; index < width; ++index) {
      Column& column = columns_[index];
      column.name = has_header_ ? header[index] : join("f", index);
      if (column.name.empty()) continue;
      column.role = Role::feature;
      by_lower_case_name_.emplace(to_lower(column.name), &column);
    }
  }

  std::vector<Column> plan_for_training() && {
    for (const std::string& name : source_.ignore) {
      if (!ignore(name)) refuse_unknown(name, "--ignore");
    }
    if (Column* label = take_targets(); label != nullptr && source_.text_labels) label->content = Content::either;

    const std::vector<Column*> features = remaining();
    if (features.empty()) refuse(file_, "no column is left to be a feature; add one, or ignore fewer");
    std::set<std::string_view> names;
    for (std::int64_t feature = 0; Column * column : features) {
      if (!names.insert(column->name).second) refuse_duplicate(column->name);
      column->position = feature++;
      column->content = Content::either;
    }
    for (const std::string& name : source_.categorical) {
      Column& column = find_one(name, "--categorical");
      if (column.role == Role::group) continue;  // which may hold names as it is
      if (column.role != Role::ignored && column.content != Content::either) {
        refuse(file_, "the ", column.title(), " must hold numbers; take it out of --categorical");
      }
      column.content = Content::names;
    }
    return std::move(columns_);
  }

  std::vector<Column> plan_for_model(const Schema& schema) && {
    if (Column* label = take_targets()) expect_names(*label, schema.class_names);

    for (int place = 0; const std::string& name : source_.keep) find_one(name, "--keep").kept = place++;
    const bool by_name = has_header_ && !schema.feature_names.empty();
    const std::vector<Column*> features = by_name ? match_by_name(schema) : match_by_position(schema);
    for (Column* column : remaining()) column->role = Role::ignored;
    for (std::int64_t feature = 0; Column * column : features) {
      if (column->role != Role::ignored) {
        refuse(file_, "the model needs ", column->title(), " as a feature, but it has another use; add a column");
      }
      column->role = Role::feature;
      column->position = feature;
      if (feature < std::ssize(schema.categories)) expect_names(*column, schema.categories[feature]);
      ++feature;
    }
    return std::move(columns_);
  }

 private:
  static void expect_names(Column& column, const std::vector<std::string>& names) {
    if (names.empty()) return;
    column.content = Content::names;
    column.known_names = &names;
  }

  /// The columns of exactly this name or, failing that, of this name in another letter case.
  std::vector<Column*> find_all(const std::string& wanted) const {
    const std::string name(trim(wanted));
    std::vector<Column*> exact;
    std::vector<Column*> similar;
    for (auto [entry, end] = by_lower_case_name_.equal_range(to_lower(name)); entry != end; ++entry) {
      (entry->second->name == name ? exact : similar).push_back(entry->second);
    }
    return exact.empty() ? similar : exact;
  }

  Column& find_one(const std::string& name, std::string_view asker) const {
    const std::vector<Column*> found = find_all(name);
    if (found.empty()) refuse_unknown(name, asker);
    if (found.size() > 1) refuse_duplicate(name);
    return *found.front();
  }

  std::vector<Column*> remaining() {
    std::vector<Column*> features;
    for (Column& column : columns_) {
      if (column.role == Role::feature) features.push_back(&column);
    }
    return features;
  }

  bool ignore(const std::string& name) {
    const std::vector<Column*> found = find_all(name);
    for (Column* column : found) {
      if (column->role == Role::feature) column->role = Role::ignored;
    }
    return !found.empty();
  }

  /// Gives the label's column if there is just one, since only then can it name classes.
  Column* take_targets() {
    for (const TargetOption& option : target_options) {
      if (names_a_column(source_.*option.given)) take_target(option);
    }
    if (std::ranges::count(columns_, Role::label, &Column::role) != 1) return nullptr;
    return &*std::ranges::find(columns_, Role::label, &Column::role);
  }

  void take_target(const TargetOption& option) {
    const std::string asker = join("--", option.name);
    const std::vector<std::string> names =
        split_names(source_.*option.given, [this](const std::string& name) { return !find_all(name).empty(); });
    for (std::int64_t position = 0; const std::string& name : names) {
      Column& column = find_one(name, asker);
      if (column.role != Role::feature) {
        refuse(file_, "column ", in_quotes(name), " is given to two uses, --",
               is_target(column.role) ? option_of(column.role).name : "ignore", " and ", asker, "; keep one");
      }
      column.role = option.role;
      column.position = position++;
    }
    if (names.size() > 1 && !option.takes_several()) {
      refuse(file_, asker, " takes one column, but is given ", list_of(names), "; keep one");
    }
  }

  std::vector<Column*> match_by_name(const Schema& schema) const {
    std::vector<Column*> features;
    features.reserve(schema.feature_names.size());
    for (const std::string& name : schema.feature_names) features.push_back(&find_one(name, "the model"));
    return features;
  }

  /// A column to ignore may be absent, as an id often is from validation data: the count catches a real mistake.
  std::vector<Column*> match_by_position(const Schema& schema) {
    for (const std::string& name : source_.ignore) ignore(name);
    if (std::ssize(remaining()) > schema.features) {
      for (const std::string& name : source_.keep) ignore(name);
    }
    std::vector<Column*> features = remaining();
    if (std::ssize(features) != schema.features) {
      const std::string ignore_advice =
          join("leave out the label or other columns with --ignore", has_header_ ? "" : ", as f0, f1 and so on");
      refuse(file_, "the file has ", count_of(std::ssize(features), "feature column"), " but the model has ",
             schema.features, "; without names they are matched by position, so ",
             std::ssize(features) > schema.features ? ignore_advice : "add the absent ones");
    }
    return features;
  }

  [[noreturn]] void refuse_unknown(const std::string& name, std::string_view asker) const {
    // In a wide table the list is cut short, so the names that begin most like the wanted one go first.
    const std::string wanted = to_lower(name);
    std::set<std::pair<std::ptrdiff_t, const Column*>> ranked;
    for (const Column& column : columns_) {
      ranked.emplace(wanted.end() - std::ranges::mismatch(wanted, to_lower(column.name)).in1, &column);
    }
    std::vector<std::string> names;
    for (const auto& [unmatched, column] : ranked) {
      if (!column->name.empty()) names.push_back(column->name);
    }
    refuse(file_, asker, " asks for a column ", in_quotes(name), ", but ",
           has_header_ ? "the columns are " : "the file has no header, so its columns are ", list_of(names));
  }

  [[noreturn]] void refuse_duplicate(const std::string& name) const {
    refuse(file_, "more than one column is named ", in_quotes(name), "; give each a name of its own");
  }

  const DatasetSource& source_;
  std::string file_;
  bool has_header_;
  std::vector<Column> columns_;
  std::multimap<std::string, Column*> by_lower_case_name_;
};

}  // namespace

std::string Column::title() const {
  return join(is_target(role) ? join(option_of(role).noun, " ") : "", "column ", in_quotes(name));
}

std::string Column::cell_place(const std::string& row_place) const {
  return name.empty() ? row_place : join(row_place, ", ", title());
}

bool names_a_column(const std::string& option) { return !option.empty() && !is_npy(option); }

std::vector<std::string> split_names(std::string_view list, const std::function<bool(const std::string&)>& exists) {
  std::vector<std::string> names;
  for (;;) {
    // Try all that is left, and then ever longer runs of pieces. If none is a name, the first piece is at fault.
    std::size_t end = exists(std::string(list)) ? std::string_view::npos : list.find(',');
    for (std::size_t comma = end; comma != std::string_view::npos; comma = list.find(',', comma + 1)) {
      if (!exists(std::string(list.substr(0, comma)))) continue;
      end = comma;
      break;
    }
    names.emplace_back(list.substr(0, end));
    if (end == std::string_view::npos) return names;
    list.remove_prefix(end + 1);
  }
}

std::vector<Column> plan_columns(const Request& request, const std::vector<std::string>& header, std::size_t width) {
  Planner planner(request, header, width);
  return request.schema != nullptr ? std::move(planner).plan_for_model(*request.schema)
                                   : std::move(planner).plan_for_training();
}

std::vector<std::size_t> kept_columns(std::span<const Column> columns) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (columns[place].kept) places.push_back(place);
  }
  std::ranges::sort(places, {}, [&](std::size_t place) { return columns[place].kept; });
  return places;
}

void check_has_rows(const Request& request, std::int64_t rows) {
  if (sum_over(request.peers(), rows) > 0) return;
  refuse(shown(request.source.path), "the file has no rows of data; check the program that wrote it");
}

void check_needs_no_dates(const Request& request) {
  if (request.schema == nullptr || request.schema->date_features.empty()) return;
  const Schema& model = *request.schema;
  refuse(request.file_name(), "the model's ", hedgerow::describe_feature(model.date_features[0], model.feature_names),
         " holds dates, but this format has only numbers; give the rows as delimited text, with dates as 2024-01-31");
}

Dataset allocate_dataset(const Request& request, std::vector<Column>& columns, std::int64_t rows, bool has_header) {
  check_has_rows(request, rows);
  Dataset dataset;
  dataset.features = Matrix(rows, std::ranges::count(columns, Role::feature, &Column::role));
  dataset.schema.features = dataset.features.columns;
  for (Column& column : columns) {
    if (column.role != Role::feature) continue;
    if (rows > 0) column.cells = dataset.features.data() + column.position;
    column.stride = dataset.features.columns;
    column.watched = request.source.use == Use::training && column.content != Content::names;
    if (has_header) dataset.schema.feature_names.push_back(column.name);
  }
  for (const TargetOption& option : target_options) allocate_target(option, columns, dataset);
  if (request.schema != nullptr) dataset.schema = *request.schema;
  return dataset;
}

void allocate_target(const TargetOption& option, std::span<Column> columns, Dataset& dataset) {
  const std::int64_t width = std::ranges::count(columns, option.role, &Column::role);
  if (option.takes_several()) dataset.*option.width = width;
  if (option.floats != nullptr) (dataset.*option.floats).resize(dataset.rows() * width);
  for (Column& column : columns) {
    if (column.role != option.role) continue;
    if (option.floats != nullptr) {
      if (dataset.rows() > 0) column.cells = (dataset.*option.floats).data() + column.position;
      column.stride = width;
    } else {
      column.ids = std::make_unique<std::optional<std::int64_t>[]>(dataset.rows());
    }
  }
}

}  // namespace cli
