#include "files/delimited/census.hpp"

#include <algorithm>
#include <utility>

#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"

namespace cli {
namespace {

constexpr std::string_view plain_forms =
    "write numbers with no unit or thousands separator and dates as 2024-01-31, and leave a missing cell empty";

std::string place_of(const TextFile& file, const Column& column, const Sighting& sighting) {
  return column.cell_place(file.place(sighting.first));
}

/// The first cell and its line, for a message about another cell that may be in another rank's file.
std::string cite(const TextFile& file, const Peers& peers, const Sighting& sighting) {
  const std::string name = ask(peers, sighting.rank, [&] { return file.name(); });
  const std::string cell = ask(peers, sighting.rank,
                               [&] { return join(in_quotes(sighting.first), " on line ", file.line(sighting.first)); });
  return name == file.name() ? cell : join(cell, " of ", name);
}

std::string_view other_remedy(const Request& request, const Column& column) {
  if (column.content == Content::either) return "; or name the column in --categorical";
  if (column.role != Role::label || request.schema != nullptr) return "";
  return column.stride > 1 ? "; only a single label may be text" : "; text labels need a classification objective";
}

}  // namespace

Sighting& Sighting::operator+=(const Sighting& other) {
  if (other.count > 0 && (count == 0 || std::pair(other.rank, other.first.data()) < std::pair(rank, first.data()))) {
    first = other.first;
    rank = other.rank;
  }
  count += other.count;
  return *this;
}

std::vector<Sighting> pool(const Peers& peers, const std::vector<Sighting>& own) {
  std::vector<std::int64_t> counts(own.size());
  std::ranges::transform(own, counts.begin(), &Sighting::count);
  const std::vector<std::vector<std::int64_t>> all = gather_arrays(peers, counts);
  std::vector<Sighting> sums(own.size());
  for (int rank = 0; rank < peers.size; ++rank) {
    for (std::size_t index = 0; index < own.size(); ++index) {
      sums[index] += {all[rank][index], rank == peers.rank ? own[index].first : std::string_view(), rank};
    }
  }
  return sums;
}

void Census::pool_all(const Peers& peers, std::span<Census> columns) {
  if (peers.size == 1) return;  // which spares a very wide table two copies
  std::vector<Sighting> own;
  for (const Census& census : columns) own.insert(own.end(), census.sightings_.begin(), census.sightings_.end());
  const std::vector<Sighting> sums = pool(peers, own);
  for (std::size_t index = 0; index < sums.size(); ++index) {
    columns[index / spelling_count].sightings_[index % spelling_count] = sums[index];
  }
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
  return of({Spelling::whole, Spelling::point, Spelling::doubtful_point, Spelling::comma, Spelling::doubtful_comma,
             Spelling::infinite});
}

Sighting Census::values() const { return numbers() += of({Spelling::boolean, Spelling::date}); }

void check_numbers(const TextFile& file, const Request& request, const Column& column, const Census& census) {
  struct Kind {
    std::string_view name;
    Sighting sighting;
  };
  const std::array kinds = {Kind{"a number", census.numbers()}, Kind{"a date", census.of({Spelling::date})},
                            Kind{"true or false", census.of({Spelling::boolean})}};
  const Kind* usual = &*std::ranges::max_element(kinds, {}, [](const Kind& kind) { return kind.sighting.count; });
  const bool for_model = request.schema != nullptr && column.role == Role::feature;
  const bool model_has_dates = for_model && std::ranges::binary_search(request.schema->date_features, column.position);
  const bool kind_is_known = model_has_dates || (for_model && request.schema->records_dates);
  if (kind_is_known && model_has_dates != (usual == &kinds[1])) usual = &kinds[model_has_dates ? 1 : 0];

  Sighting strays = census.words();
  for (const Kind& kind : kinds) {
    if (&kind != usual) strays += kind.sighting;
  }
  if (strays.count > 0) {
    defer_to(request.peers(), strays.rank);
    refuse(place_of(file, column, strays), in_quotes(strays.first), " is not ", usual->name,
           for_model ? ", as the feature was in training; " : "; ", plain_forms, other_remedy(request, column));
  }
  if (const Sighting infinite = census.of({Spelling::infinite}); infinite.count > 0 && column.role == Role::feature) {
    defer_to(request.peers(), infinite.rank);
    refuse(place_of(file, column, infinite), in_quotes(infinite.first),
           " is infinite or beyond the range of a float; clip it to 3.4e38 or less, or leave the cell empty");
  }
}

void check_names(const FoundNames& found, const Column& column, Dataset& dataset) {
  constexpr std::size_t many_names = 10;  // so few as 2dr and 4dr serve as well as their numbers would
  std::vector<std::pair<Likeness, std::size_t>> words;
  std::size_t values = 0;
  for (std::size_t index = 0; index < found.names().size(); ++index) {
    const Spelling spelling = parse_cell(found.names()[index]).spelling;
    if (spelling == Spelling::word) words.emplace_back(likeness_to_number(found.names()[index]), index);
    if (spelling != Spelling::word && spelling != Spelling::absent) ++values;
  }
  // The median name speaks for the column. Those that are plain values rank above all the words.
  std::ranges::sort(words);
  const std::size_t names = words.size() + values, median = (names - 1) / 2;
  const Likeness typical = median < words.size() ? words[median].first : Likeness::number;
  if (typical == Likeness::name || (typical != Likeness::number && names < many_names)) return;

  const Likeness shown = std::min(typical, words.back().first);
  const std::size_t example = std::ranges::lower_bound(words, std::pair(shown, std::size_t{0}))->second;
  const std::string name = in_quotes(found.names()[example]);
  if (typical != Likeness::numbered) {
    refuse(column.cell_place(found.place_to_refuse(example)), name,
           " is not a number or an ISO date, but the column seems to hold such values; ", plain_forms,
           "; or name the column in --categorical");
  }
  dataset.warnings.push_back(join(column.cell_place(found.place(example)), ": names such as ", name,
                                  " are read as categories; if they are amounts or dates, ", plain_forms,
                                  "; if not, name the column in --categorical"));
}

void check_decimal_mark(const TextFile& file, const Peers& peers, char delimiter, std::span<const Column> columns,
                        std::span<const Census> numeric) {
  Census all;
  for (const Census& census : numeric) all += census;
  const Sighting points = all.of({Spelling::point, Spelling::doubtful_point});
  const Sighting commas = all.of({Spelling::comma, Spelling::doubtful_comma});

  // A number that cannot be thousands proves its mark. Failing that, the delimiter says which mark to expect, since
  // spreadsheets write semicolons exactly when the comma is taken. Between tabs, 900 beside 1.100 leaves it open.
  const auto mixed = [](const Census& census) {
    return census.of({Spelling::whole}).count > 0 && census.of({Spelling::doubtful_point}).count > 0;
  };
  const bool point_expected = delimiter != ';' && (delimiter == ',' || std::ranges::none_of(numeric, mixed));
  const bool by_comma = commas.count > 0, both = by_comma && points.count > 0;
  const Sighting& marked = by_comma ? commas : points;
  const bool proven = all.of({by_comma ? Spelling::comma : Spelling::point}).count > 0;
  if (marked.count == 0 || (!both && (proven || (by_comma ? delimiter == ';' : point_expected)))) return;

  const std::string point = both ? cite(file, peers, points) : "";
  defer_to(peers, marked.rank);
  const auto has_it = [&](const Census& census) { return census.began_with(marked.first); };
  const std::string place = place_of(file, columns[std::ranges::find_if(numeric, has_it) - numeric.begin()], marked);
  if (both) {
    refuse(place, in_quotes(marked.first), " has a comma, but ", point,
           " has a point; use one decimal mark and no thousands separator");
  }
  refuse(place, "the ", by_comma ? "comma" : "point", " in ", in_quotes(marked.first),
         " could be a decimal mark or a thousands separator; write numbers with no thousands separator and a decimal "
         "point, and separate the cells by commas");
}

}  // namespace cli
