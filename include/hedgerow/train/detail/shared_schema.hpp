// What the ranks must settle about their rows before they can train on them. Everything here is collective.
#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include <hedgerow/data/detail/checked_data.hpp>

namespace hedgerow::inline v1::detail {

/// A feature keeps its list if every rank that `has_say` gives the same. Otherwise it gets all their names, in byte
/// order.
template <Backend B>
Categories merge_categories(const Team<B>& team, const Categories& mine, bool has_say, Index features) {
  std::vector<std::string> texts;  // for each categorical feature its number, its count of names and those names
  for (Index feature = 0; feature < length(mine); ++feature) {
    if (mine[feature].empty()) continue;
    texts.insert(texts.end(), {join(feature), join(mine[feature].size())});
    texts.insert(texts.end(), mine[feature].begin(), mine[feature].end());
  }
  const Index speakers = team.all_reduce(has_say || !texts.empty() ? 1 : 0, Reduction::sum);
  std::map<Index, Categories> lists_of_feature;
  for (const std::vector<std::string>& theirs : team.all_gather_texts(texts)) {
    for (auto next = theirs.begin(); next != theirs.end();) {
      const Index feature = std::stoll(next[0]), count = std::stoll(next[1]);
      lists_of_feature[feature].emplace_back(next + 2, next + 2 + count);
      next += 2 + count;
    }
  }
  Categories merged(lists_of_feature.empty() ? 0 : features);
  for (const auto& [feature, lists] : lists_of_feature) {
    merged[feature] = lists[0];
    if (std::ranges::count(lists, lists[0]) == speakers) continue;
    std::set<std::string> names;
    for (const std::vector<std::string>& list : lists) names.insert(list.begin(), list.end());
    merged[feature].assign(names.begin(), names.end());
  }
  return merged;
}

/// Also makes the rows read by it. A rank with no rows need not know the features, and takes the others' word. One with
/// sparse rows and no names need not know of features beyond its last.
template <Backend B>
Schema agree_on_schema(const Team<B>& team, CheckedData<B>& rows, const Dataset& data) {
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
  team.on_all([&] { check_schema(schema.features, schema.feature_names, schema.categories); });
  team.agree([&] { rows.read_by(schema, data.categories); });
  return schema;
}

/// Raises an InputError if two ranks have rows of one group. Each rank gathers the ids of all groups.
template <Backend B>
void check_groups_apart(const Team<B>& team, std::vector<Index> ids, std::string_view data_name) {
  if (team.alone()) return;
  const std::vector<Index> counts = team.all_gather({length(ids)});
  ids.resize(std::ranges::max(counts));
  const std::vector<Index> all = team.all_gather(ids);
  std::vector<std::pair<Index, Index>> owners;
  for (Index rank = 0; rank < length(counts); ++rank) {
    for (Index at = 0; at < counts[rank]; ++at) owners.emplace_back(all[rank * length(ids) + at], rank);
  }
  std::ranges::sort(owners);
  const auto twice = std::ranges::adjacent_find(owners, {}, [](const auto& owner) { return owner.first; });
  team.on_all([&] {
    if (twice == owners.end()) return;
    throw InputError(join("in the '", data_name, "' data, group ", twice->first, " has rows on rank ", twice->second,
                          " and on rank ", twice[1].second, ": give each group to one rank, and each its own id"));
  });
}

/// Checks that the ranks have the same kinds of target, and tells each where its rows lie among the others'.
template <Backend B>
void place_among_ranks(const Team<B>& team, TargetColumns<B>& columns, std::string_view data_name) {
  const Index mine = columns.targets().rows();
  std::vector<std::string> widths;
  for (const auto& [what, width] : columns.shape().parts()) {
    if (mine > 0) widths.push_back(join(width, " of ", what));
  }
  team.agree_on(widths, join("columns of the '", data_name, "' data"));
  check_groups_apart(team, columns.group_ids(), data_name);
  const std::vector<Index> rows = team.all_gather({mine});
  columns.place(std::accumulate(rows.begin(), rows.begin() + team.collective().rank(), Index{0}),
                team.all_reduce(columns.shape().labels, Reduction::max));
}

}  // namespace hedgerow::inline v1::detail
