// What the ranks must settle about their rows before they can train on them. Everything here is collective.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/data/detail/input/checked_data.hpp>

namespace hedgerow::inline v1::detail {

/// The names that a list lacks follow its own, in byte order.
inline std::vector<std::string> with_new_names(const std::vector<std::string>& known,
                                               const std::vector<std::string>& found) {
  const NameOrder of_known(known), order(found);
  std::vector<std::string> names = known;
  for (Index rank = 0; rank < order.size(); ++rank) {
    const std::string& name = found[order[rank]];
    if (!order.repeats(rank) && of_known.place_of(name) == of_known.size()) names.push_back(name);
  }
  return names;
}

/// A feature keeps its list if every rank that `has_say` gives the same. Otherwise it gets all their names, in byte
/// order.
template <Backend BackendT>
Categories merge_categories(const Team<BackendT>& team, const Categories& mine, bool has_say, Index features) {
  std::vector<std::string> texts;  // for each categorical feature its number, its count of names and those names
  for (Index feature = 0; feature < length(mine); ++feature) {
    if (mine[feature].empty()) continue;
    append(texts, {join(feature), join(mine[feature].size())});
    append(texts, mine[feature]);
  }
  const Index speakers = team.all_reduce(has_say || !texts.empty() ? 1 : 0, Reduction::sum);
  const std::vector<std::vector<std::string>> all = team.all_gather_texts(texts);
  bool any = false;
  for (const std::vector<std::string>& theirs : all) any = any || !theirs.empty();
  Categories merged(any ? features : 0);
  HostArray<Index> agreeing(merged.size());
  for (const std::vector<std::string>& theirs : all) {
    for (auto next = theirs.begin(); next != theirs.end();) {
      const Index feature = *parse_number<Index>(next[0]), count = *parse_number<Index>(next[1]);
      const std::vector<std::string> list(next + 2, next + 2 + count);
      if (merged[feature] != list) append(merged[feature], list);
      agreeing[feature] += merged[feature] == list ? 1 : 0;
      next += 2 + count;
    }
  }
  for (Index feature = 0; feature < length(merged); ++feature) {
    if (agreeing[feature] == speakers) continue;
    merged[feature] = with_new_names({}, merged[feature]);
  }
  return merged;
}

/// A model's lists keep their order, since its trees use the codes.
inline Categories extend_categories(const Categories& known, Categories found) {
  if (found.empty()) return known;
  for (Index feature = 0; feature < min(length(known), length(found)); ++feature) {
    if (!known[feature].empty()) found[feature] = with_new_names(known[feature], found[feature]);
  }
  return found;
}

/// Returns the schema that all ranks share, and makes the rows read by it. `known` are the lists of a model to be
/// continued, which also code the rows if no rank has lists of its own. A rank with no rows need not know the features.
/// One with sparse rows and no names need not know of features beyond its last.
template <Backend BackendT>
Schema agree_on_schema(const Team<BackendT>& team, CheckedData<BackendT>& rows, const Dataset& data,
                       const Categories& known) {
  const Index columns = rows.columns();
  Schema schema{team.all_reduce(columns, Reduction::max)};
  team.agree([&] {
    const bool may_be_fewer = rows.sparse() && data.feature_names.empty();
    require(columns < 0 || columns == schema.features || may_be_fewer, "the training data has ", columns,
            " features, but another rank's has ", schema.features);
    const bool own_count = columns > 0 && length(data.categories) == columns;
    check_schema(own_count ? columns : schema.features, data.feature_names, data.categories);
  });
  schema.feature_names = team.agree_on(data.feature_names, "feature names");
  schema.categories = merge_categories(team, data.categories, columns >= 0, schema.features);
  const Categories& own = schema.categories.empty() ? schema.categories : data.categories;
  if (length(known) == schema.features) schema.categories = extend_categories(known, schema.categories);
  team.on_all([&] { check_schema(schema.features, schema.feature_names, schema.categories); });
  team.agree([&] { rows.read_by(schema, own); });
  return schema;
}

/// Raises an InputError if two ranks have rows of one group. Each rank gathers the ids of all groups.
template <Backend BackendT>
void check_groups_apart(const Team<BackendT>& team, std::vector<Index> ids, std::string_view data_name) {
  if (team.alone()) return;
  const std::vector<Index> counts = team.all_gather({length(ids)});
  ids.resize(team.all_reduce(length(ids), Reduction::max));
  const std::vector<Index> all = team.all_gather(ids);
  HostArray<Keyed> owners;
  for (Index rank = 0; rank < length(counts); ++rank) {
    for (Index at = 0; at < counts[rank]; ++at) owners.push_back({all[rank * length(ids) + at], rank});
  }
  const Keyed* twice = repeated_key(owners);
  team.on_all([&] {
    if (twice == nullptr) return;
    throw InputError(join("in the '", data_name, "' data, group ", twice->key, " has rows on rank ", twice->item,
                          " and on rank ", twice[1].item, ": give each group to one rank, and each its own id"));
  });
}

/// Checks that the ranks have the same kinds of target, and tells each where its rows lie among the others'.
template <Backend BackendT>
void place_among_ranks(const Team<BackendT>& team, TargetColumns<BackendT>& columns, std::string_view data_name) {
  const Index mine = columns.targets().rows();
  std::vector<std::string> widths;
  for (int kind = 0; mine > 0 && kind < TargetShape::kinds; ++kind)
    widths.push_back(join(columns.shape()[kind], " of ", TargetShape::names[kind]));
  team.agree_on(widths, join("columns of the '", data_name, "' data"));
  check_groups_apart(team, columns.group_ids(), data_name);
  const Index first_row = sum_of_lower_ranks(team, mine);
  columns.place(first_row, team.all_reduce(columns.shape().labels, Reduction::max));
}

}  // namespace hedgerow::inline v1::detail
