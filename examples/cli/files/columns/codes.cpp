#include "files/columns/codes.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "files/columns/name_ranks.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"
#include "files/text/cell.hpp"
#include "files/text/encoding.hpp"

namespace cli {
namespace {

bool means_missing(std::string_view name) { return parse_cell(name).spelling == Spelling::absent; }

/// Drops what other programs add to a name: spaces, and the ".0" that pandas gives whole numbers once one is missing.
std::string_view plain_form(std::string_view name) {
  name = trim(name);
  if (!name.ends_with(".0")) return name;
  const std::string_view stem = name.substr(0, name.size() - 2);
  return parse_cell(stem).spelling == Spelling::whole ? stem : name;
}

/// The code of each name, and after those of its plain form.
std::map<std::string_view, float> codebook_of(const std::vector<std::string>& names) {
  std::map<std::string_view, float> codes;
  for (std::size_t code = 0; code < names.size(); ++code) codes.emplace(names[code], static_cast<float>(code));
  for (const std::string& name : names) codes.emplace(plain_form(name), codes.at(name));
  return codes;
}

float code_of(const std::map<std::string_view, float>& codes, std::string_view name) {
  const auto entry = codes.find(codes.contains(name) ? name : plain_form(name));
  return entry == codes.end() ? missing : entry->second;
}

/// "Lima" and "lima" stay two names, since case can matter, but the second is more often a slip.
void warn_of_near_twins(const FoundNames& found, const Column& column, Dataset& dataset) {
  std::map<std::string, std::string_view> first_spellings;
  for (std::size_t index = 0; index < found.names().size(); ++index) {
    const std::string& name = found.names()[index];
    const std::string_view first = first_spellings.emplace(to_lower(name), name).first->second;
    if (first == name || means_missing(name)) continue;
    dataset.warnings.push_back(join(found.place(index), ", ", column.title(), ": ", in_quotes(name), " and ",
                                    in_quotes(first), " count as different names; respell one if they are the same"));
    return;
  }
}

}  // namespace

FoundNames::FoundNames(const Peers& peers, const std::vector<std::string>& own, OwnPlace own_place)
    : peers_(peers), own_place_(std::move(own_place)) {
  // Every thread finds much the same names, and one copy is enough to send.
  NameRanks distinct;
  for (std::size_t index = 0; index < own.size(); ++index) {
    if (distinct.find(own[index])) continue;
    distinct.add(own[index]);
    first_sights_.push_back(index);
  }
  const std::vector<Texts> all = gather_texts(peers, Texts(distinct.names().begin(), distinct.names().end()));

  NameRanks pooled;
  for (int rank = 0; rank < peers.size; ++rank) {
    for (std::size_t index = 0; index < all[rank].size(); ++index) {
      if (pooled.find(all[rank][index])) continue;
      pooled.add(all[rank][index]);
      origins_.push_back({rank, index});
    }
  }
  names_.assign(pooled.names().begin(), pooled.names().end());
  own_indices_.reserve(own.size());
  for (const std::string& name : own) own_indices_.push_back(pooled.find(name).value());
}

std::string FoundNames::place(std::size_t index) const {
  const Origin& origin = origins_[index];
  return ask(peers_, origin.rank, [&] { return own_place_(first_sights_[origin.index]); });
}

std::string FoundNames::place_to_refuse(std::size_t index) const {
  const Origin& origin = origins_[index];
  defer_to(peers_, origin.rank);
  return own_place_(first_sights_[origin.index]);
}

std::vector<float> code_names(const FoundNames& found, const Column& column, Use use, Dataset& dataset) {
  const bool for_model = column.known_names != nullptr, learns = !for_model || use == Use::training;
  const std::vector<std::string> known = for_model ? *column.known_names : std::vector<std::string>();
  const auto codebook = codebook_of(known);
  std::vector<float> codes;
  std::map<std::string, std::size_t> unseen;  // in byte order, with their places among the found names
  for (std::size_t index = 0; index < found.names().size(); ++index) {
    const std::string& name = found.names()[index];
    codes.push_back(code_of(codebook, name));
    if (!std::isnan(codes.back()) || (means_missing(name) && !column.marks_its_nulls)) continue;
    if (for_model && column.role == Role::label) {
      refuse(column.cell_place(found.place_to_refuse(index)), "the model has no class ", in_quotes(name),
             "; use one of ", list_of(known));
    }
    unseen.emplace(name, index);
    if (learns && known.size() + unseen.size() > max_names(column))
      refuse_too_many_names(found.place_to_refuse(index), column);
  }
  if (!unseen.empty()) {
    Schema& schema = dataset.schema;
    if (column.role == Role::feature) schema.categories.resize(schema.features);
    std::vector<std::string>& names =
        column.role == Role::label ? schema.class_names : schema.categories[column.position];
    std::vector<std::string> added;
    for (const auto& [name, index] : unseen) {
      // A model treats all the names that it has not seen alike, and there may be any number of them.
      if (learns || added.empty()) names.push_back(name);
      codes[index] = static_cast<float>(names.size() - 1);
      added.push_back(name);
    }
    if (learns) warn_of_near_twins(found, column, dataset);
    if (!learns) {
      dataset.warnings.push_back(
          join(column.cell_place(found.place(unseen.begin()->second)),
               ": categories that the model has not seen go the way of typical training rows: ", list_of(added)));
    }
  }
  std::vector<float> own_codes;
  own_codes.reserve(found.own_indices().size());
  for (const std::size_t index : found.own_indices()) own_codes.push_back(codes[index]);
  return own_codes;
}

std::string name_of_number(double value) {
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p63;
  return whole ? join(static_cast<std::int64_t>(value)) : join(static_cast<float>(value));
}

bool counts_as_missing(const std::string& name, const Column& column) {
  if (!means_missing(name)) return false;
  return name.empty() || column.known_names == nullptr || std::isnan(code_of(codebook_of(*column.known_names), name));
}

std::size_t max_names(const Column& column) { return column.role == Role::feature ? max_categories : max_classes; }

void refuse_too_many_names(const std::string& place, const Column& column) {
  refuse(column.cell_place(place), "more than the limit of ", max_names(column),
         " different names; leave the column out with --ignore, or merge the rare ones");
}

void forget_unused_categories(const Request& request, Dataset& dataset) {
  std::vector<std::vector<std::string>>& categories = dataset.schema.categories;
  for (std::size_t feature = 0; feature < categories.size(); ++feature) {
    std::vector<std::string>& names = categories[feature];
    if (names.empty()) continue;
    const auto for_each_code = [&](auto visit) {
      for (std::int64_t row = 0; row < dataset.features.rows; ++row) {
        float& cell = dataset.features.data()[row * dataset.features.columns + feature];
        if (!std::isnan(cell)) visit(cell);
      }
    };
    std::vector<char> seen(request.schema != nullptr ? request.schema->categories[feature].size() : 0, 1);
    seen.resize(names.size());
    for_each_code([&](float code) { seen[static_cast<std::size_t>(code)] = 1; });
    const std::vector<std::vector<char>> seen_by_rank = gather_arrays(request.peers(), seen);

    std::vector<float> new_codes(names.size(), missing);
    std::vector<std::string> used;
    for (std::size_t code = 0; code < names.size(); ++code) {
      const auto saw_it = [&](const std::vector<char>& marks) { return marks[code] != 0; };
      if (std::ranges::none_of(seen_by_rank, saw_it)) continue;
      new_codes[code] = static_cast<float>(used.size());
      used.push_back(std::move(names[code]));
    }
    for_each_code([&](float& code) { code = new_codes[static_cast<std::size_t>(code)]; });
    // With no name left the column would pass for numeric, and the same file could not be read for the model.
    if (!used.empty()) names = std::move(used);
  }
}

}  // namespace cli
