#include "files/codes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "files/agreement.hpp"
#include "files/cell.hpp"
#include "files/encoding.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"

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

class Codebook {
 public:
  explicit Codebook(const std::vector<std::string>& names) {
    for (std::size_t code = 0; code < names.size(); ++code) {
      exact_.emplace(names[code], static_cast<float>(code));
      plain_.emplace(plain_form(names[code]), static_cast<float>(code));
    }
  }

  float code(std::string_view name) const {
    if (const auto entry = exact_.find(name); entry != exact_.end()) return entry->second;
    const auto entry = plain_.find(plain_form(name));
    return entry == plain_.end() ? missing : entry->second;
  }

 private:
  std::map<std::string_view, float> exact_;
  std::map<std::string_view, float> plain_;
};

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

const std::vector<std::string>& learn_names(const FoundNames& found, const Column& column, Dataset& dataset) {
  std::set<std::string> sorted;
  for (std::size_t index = 0; index < found.names().size(); ++index) {
    if (!means_missing(found.names()[index])) sorted.insert(found.names()[index]);
    if (sorted.size() > max_levels) refuse_too_many_names(found.place_to_refuse(index), column);
  }
  warn_of_near_twins(found, column, dataset);

  Schema& schema = dataset.schema;
  if (column.role == Role::feature) schema.categories.resize(schema.features);
  std::vector<std::string>& names =
      column.role == Role::label ? schema.class_names : schema.categories[column.position];
  names.assign(sorted.begin(), sorted.end());
  return names;
}

}  // namespace

std::vector<float> code_names(const FoundNames& found, const Column& column, Dataset& dataset) {
  std::vector<float> codes;
  if (column.known_names == nullptr && std::ranges::all_of(found.names(), means_missing)) {
    codes.assign(found.own_indices().size(), missing);
    return codes;
  }
  const std::vector<std::string>& names =
      column.known_names ? *column.known_names : learn_names(found, column, dataset);
  const Codebook codebook(names);

  std::set<std::string> unseen;
  std::string first_place;
  for (const std::string& name : found.names()) {
    const float code = codebook.code(name);
    if (std::isnan(code) && !means_missing(name)) {
      if (column.role == Role::label) {
        refuse(column.cell_place(found.place_to_refuse(codes.size())), "the model has no class ", in_quotes(name),
               "; use one of ", list_of(names));
      }
      if (unseen.empty()) first_place = column.cell_place(found.place(codes.size()));
      unseen.insert(name);
    }
    codes.push_back(code);
  }
  if (!unseen.empty()) {
    dataset.warnings.push_back(join(first_place, ": categories that the model has not seen count as missing: ",
                                    list_of(std::vector(unseen.begin(), unseen.end()))));
  }
  std::vector<float> own_codes;
  own_codes.reserve(found.own_indices().size());
  for (const std::size_t index : found.own_indices()) own_codes.push_back(codes[index]);
  return own_codes;
}

bool counts_as_missing(const std::string& name, const Column& column) {
  if (!means_missing(name)) return false;
  return name.empty() || column.known_names == nullptr || std::isnan(Codebook(*column.known_names).code(name));
}

void refuse_too_many_names(const std::string& place, const Column& column) {
  refuse(column.cell_place(place), "more than the limit of ", max_levels,
         " different names; leave the column out with --ignore, or merge the rare ones");
}

void forget_unused_categories(const Peers& peers, Dataset& dataset) {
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
    std::vector<char> seen(names.size());
    for_each_code([&](float code) { seen[static_cast<std::size_t>(code)] = 1; });
    const std::vector<std::vector<char>> seen_by_rank = gather_arrays(peers, seen);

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
