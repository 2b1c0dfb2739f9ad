// The verdict on narrowing for the rows of all ranks.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/data/narrowing_check.hpp>

namespace hedgerow::inline v1::detail {

/// The most that a rank sends in one call, which bounds the memory.
inline constexpr Index most_narrowing_words = Index{1} << 17;

/// Collective. Adds to `all` the counts of these features on every rank, as tables.
template <Backend BackendT>
void sum_tables(const Team<BackendT>& team, const NarrowingCheck& mine, const std::vector<Index>& features,
                NarrowingCheck& all) {
  constexpr Index group = most_narrowing_words / ValueHash::cells;
  for (Index first = 0; first < length(features); first += group) {
    const Index count = min(group, length(features) - first);
    std::vector<std::int64_t> sums(count * ValueHash::cells);
    for (Index at = 0; at < count; ++at) {
      if (const ValueCounts* counts = mine.find(features[first + at])) counts->add_to(&sums[at * ValueHash::cells]);
    }
    team.all_reduce({sums.data(), sums.size()}, Reduction::sum, Memory::host);
    for (Index at = 0; at < count; ++at) all[features[first + at]].add_cells(&sums[at * ValueHash::cells]);
  }
}

/// Collective. Adds to `all` every rank's listed rows, which are two words each: the feature and the hash.
template <Backend BackendT>
void gather_lists(const Team<BackendT>& team, const std::vector<std::int64_t>& words, NarrowingCheck& all) {
  const Index longest = team.all_reduce(length(words), Reduction::max);
  for (Index first = 0; first < longest; first += most_narrowing_words) {
    std::vector<std::int64_t> part(min(most_narrowing_words, longest - first));
    for (Index at = 0; at < length(part); ++at) part[at] = first + at < length(words) ? words[first + at] : -1;
    const std::vector<std::int64_t> gathered = team.all_gather(part);
    for (Index at = 0; at < length(gathered); at += 2) {
      if (gathered[at] >= 0) all[gathered[at]].add(ValueHash{gathered[at + 1]});
    }
  }
}

/// Collective. Raises the same InputError on every rank if the rule refuses a feature of all their rows together.
template <Backend BackendT>
void verify_narrowing(const Team<BackendT>& team, const NarrowingCheck& mine, int max_bin,
                      std::span<const std::string> names) {
  if (team.alone()) return mine.verify(max_bin, names);
  // For each feature, the ranks on which narrowing changes it, and then the words that its lists would take.
  const Index features = team.all_reduce(mine.features(), Reduction::max);
  std::vector<std::int64_t> totals(2 * features), tabulated, words;
  for (Index feature = 0; feature < features; ++feature) {
    const ValueCounts* counts = mine.find(feature);
    if (counts == nullptr) continue;
    totals[2 * feature] = counts->changed() ? 1 : 0;
    totals[2 * feature + 1] = 2 * length(counts->listed()) + length(counts->cells());
  }
  team.all_reduce({totals.data(), totals.size()}, Reduction::sum, Memory::host);
  for (Index feature = 0; feature < features; ++feature) {
    if (totals[2 * feature] == 0) continue;
    if (totals[2 * feature + 1] >= ValueHash::cells) {
      tabulated.push_back(feature);
    } else if (const ValueCounts* counts = mine.find(feature)) {
      for (const ValueHash hash : counts->listed()) words.insert(words.end(), {feature, hash.bits});
    }
  }
  NarrowingCheck all;
  sum_tables(team, mine, tabulated, all);
  gather_lists(team, words, all);
  team.on_all([&] { all.verify(max_bin, names); });
}

}  // namespace hedgerow::inline v1::detail
