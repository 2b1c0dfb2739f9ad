#include "files/census.hpp"

#include <algorithm>
#include <utility>

#include "files/agreement.hpp"
#include "files/messages.hpp"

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
    defer_to(request.peers(), strays.rank);
    refuse(place_of(file, column, strays), in_quotes(strays.first), " is not ", usual.name, "; ", plain_forms,
           other_remedy(request, column));
  }
  if (const Sighting infinite = census.of({Spelling::infinite}); infinite.count > 0 && !column.may_be_infinite()) {
    defer_to(request.peers(), infinite.rank);
    refuse(place_of(file, column, infinite), in_quotes(infinite.first),
           " is infinite or beyond the range of a float; clip it to 3.4e38 or less, or leave the cell empty");
  }
}

void check_names(const FoundNames& found, const Column& column) {
  std::size_t present = 0;
  std::size_t disguised = 0;
  const std::string* example = nullptr;
  for (const std::string& name : found.names()) {
    const Spelling spelling = parse_cell(name).spelling;
    if (spelling == Spelling::absent) continue;
    ++present;
    const bool suspect = spelling != Spelling::word || resembles_number(name);
    if (suspect) ++disguised;
    // The best example is an odd form of number, and the next best is the word that stands among plain numbers.
    const bool better = example == nullptr || (suspect && !resembles_number(*example));
    if (spelling == Spelling::word && better) example = &name;
  }
  if (2 * disguised <= present || example == nullptr) return;
  refuse(column.cell_place(found.place_to_refuse(example - found.names().data())), in_quotes(*example),
         " is not a number or an ISO date, but the column seems to hold such values; ", plain_forms,
         "; or name the column in --categorical");
}

void check_decimal_mark(const TextFile& file, const Peers& peers, char delimiter, std::span<const Column> columns,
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

  const std::string point = points.count > 0 ? cite(file, peers, points) : "";
  defer_to(peers, commas.rank);
  const auto has_first = [&](const Census& census) { return commas_of(census).first.data() == commas.first.data(); };
  const std::string place = place_of(file, columns[std::ranges::find_if(numeric, has_first) - numeric.begin()], commas);
  if (points.count > 0) {
    refuse(place, in_quotes(commas.first), " has a comma, but ", point,
           " has a point; use one decimal mark and no thousands separator");
  }
  refuse(place, "the comma in ", in_quotes(commas.first),
         " could be a decimal mark or a thousands separator; use a decimal point and no thousands separator");
}

}  // namespace cli
