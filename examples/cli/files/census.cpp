#include "files/census.hpp"

#include <algorithm>
#include <set>

#include "files/messages.hpp"

namespace cli {
namespace {

constexpr std::string_view plain_forms =
    "write numbers with no unit or thousands separator and dates as 2024-01-31, and leave a missing cell empty";

std::string place_of(const TextFile& file, const Column& column, const Sighting& sighting) {
  return column.cell_place(file.place(sighting.first));
}

std::string_view other_remedy(const Request& request, const Column& column) {
  if (column.content == Content::either) return "; or name the column in --categorical";
  if (column.role != Role::label || request.schema != nullptr) return "";
  return column.stride > 1 ? "; only a single label may be text" : "; text labels need a classification objective";
}

}  // namespace

Sighting& Sighting::operator+=(const Sighting& other) {
  if (other.count > 0 && (count == 0 || other.first.data() < first.data())) first = other.first;
  count += other.count;
  return *this;
}

Census& Census::operator+=(const Census& other) {
  for (std::size_t index = 0; index < spelling_count; ++index) sightings_[index] += other.sightings_[index];
  return *this;
}

Sighting Census::of(std::initializer_list<Spelling> spellings) const {
  Sighting sum;
  for (const Spelling spelling : spellings) sum += sightings_[static_cast<std::size_t>(spelling)];
  return sum;
}

Sighting Census::numbers() const {
  return of({Spelling::whole, Spelling::point, Spelling::comma, Spelling::doubtful_comma, Spelling::infinite});
}

Sighting Census::values() const { return numbers() += of({Spelling::boolean, Spelling::date}); }

void check_numbers(const TextFile& file, const Request& request, const Column& column, const Census& census) {
  struct Kind {
    std::string_view name;
    Sighting sighting;
  };
  const std::array kinds = {Kind{"a number", census.numbers()}, Kind{"a date", census.of({Spelling::date})},
                            Kind{"true or false", census.of({Spelling::boolean})}};
  const Kind& usual = *std::ranges::max_element(kinds, {}, [](const Kind& kind) { return kind.sighting.count; });

  Sighting strays = census.words();
  for (const Kind& kind : kinds) {
    if (&kind != &usual) strays += kind.sighting;
  }
  if (strays.count > 0) {
    refuse(place_of(file, column, strays), in_quotes(strays.first), " is not ", usual.name, "; ", plain_forms,
           other_remedy(request, column));
  }
  if (const Sighting infinite = census.of({Spelling::infinite}); infinite.count > 0 && !column.may_be_infinite()) {
    refuse(place_of(file, column, infinite), in_quotes(infinite.first),
           " is infinite or beyond the range of a float; clip it to 3.4e38 or less, or leave the cell empty");
  }
}

void check_names(const FoundNames& found, const Column& column) {
  std::set<std::string_view> distinct;
  std::size_t disguised = 0;
  const std::string* example = nullptr;
  for (const std::string& name : found.names) {
    const Spelling spelling = parse_cell(name).spelling;
    if (spelling == Spelling::absent || !distinct.insert(name).second) continue;
    const bool suspect = spelling != Spelling::word || resembles_number(name);
    if (suspect) ++disguised;
    // The best example is an odd form of number, and the next best is the word that stands among plain numbers.
    const bool better = example == nullptr || (suspect && !resembles_number(*example));
    if (spelling == Spelling::word && better) example = &name;
  }
  if (2 * disguised <= distinct.size() || example == nullptr) return;
  refuse(column.cell_place(found.place(example - found.names.data())), in_quotes(*example),
         " is not a number or an ISO date, but the column seems to hold such values; ", plain_forms,
         "; or name the column in --categorical");
}

void check_decimal_mark(const TextFile& file, char delimiter, std::span<const Column> columns,
                        std::span<const Census> numeric) {
  Census whole_file;
  for (const Census& census : numeric) whole_file += census;
  const auto commas_of = [](const Census& census) { return census.of({Spelling::comma, Spelling::doubtful_comma}); };
  const Sighting commas = commas_of(whole_file);
  if (commas.count == 0) return;

  // Spreadsheets write semicolons exactly when the comma is taken by the decimal mark.
  const bool proven = delimiter == ';' || whole_file.of({Spelling::comma}).count > 0;
  const Sighting points = whole_file.of({Spelling::point});
  if (proven && points.count == 0) return;

  const auto has_first = [&](const Census& census) { return commas_of(census).first.data() == commas.first.data(); };
  const std::string place = place_of(file, columns[std::ranges::find_if(numeric, has_first) - numeric.begin()], commas);
  if (points.count > 0) {
    refuse(place, in_quotes(commas.first), " has a comma, but ", in_quotes(points.first), " on line ",
           file.line(points.first), " has a point; use one decimal mark and no thousands separator");
  }
  refuse(place, "the comma in ", in_quotes(commas.first),
         " could be a decimal mark or a thousands separator; use a decimal point and no thousands separator");
}

}  // namespace cli
