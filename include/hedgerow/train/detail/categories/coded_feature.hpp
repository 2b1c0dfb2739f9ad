// How the page holds a categorical feature, where that is not by the model's own codes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/input/name_order.hpp>
#include <hedgerow/data/detail/input/recoder.hpp>

namespace hedgerow::inline v1::detail {

/// A numeric column of the page that stands for a categorical feature.
struct CategoryStatistic {
  Index column = 0;
  HostArray<std::uint8_t> bins;  // as in a Recoding

  Index bin_of(Index code) const { return bins[code * (RowFolds::count + 1) + RowFolds::none]; }
};

/// The page's codes follow the byte order of the names, so that no tie depends on how a table lists them. The last code
/// is shared: by the names that the model lacks, and by the rarest if a page cannot tell all apart.
struct CodedFeature {
  static constexpr Index most_own_codes = Cuts::most_bins - 1;

  /// `rows` are each category's, and are needed only if there are too many.
  CodedFeature(Index number, const NameOrder& order, std::span<const std::int64_t> rows)
      : feature(number), code_of(order.size() + 1) {
    HostArray<bool> is_rare(order.size());
    if (order.size() > most_own_codes) {
      HostArray<Keyed> commonest;
      for (Index rank = 0; rank < order.size(); ++rank) commonest.push_back({-rows[order[rank]], rank});
      sort_by_key(commonest);
      for (Index at = most_own_codes; at < order.size(); ++at) is_rare[order[commonest[at].item]] = true;
    }
    for (Index rank = 0; rank < order.size(); ++rank) {
      if (is_rare[order[rank]]) continue;
      code_of[order[rank]] = static_cast<std::int32_t>(category_of.size());
      category_of.push_back(static_cast<std::int32_t>(order[rank]));
    }
    for (std::int32_t category = 0; category < order.size(); ++category) {
      if (!is_rare[category]) continue;
      code_of[category] = shared_code();
      rare.push_back(category);
    }
    code_of.back() = shared_code();
  }

  std::int32_t shared_code() const { return static_cast<std::int32_t>(category_of.size()); }
  Index codes() const { return length(category_of) + 1; }
  Index categories() const { return length(code_of) - 1; }

  /// Whether each category has a code to itself, and the trees split on those.
  bool only_reordered() const { return rare.empty() && statistics.empty(); }

  bool changes_nothing() const { return only_reordered() && std::is_sorted(category_of.begin(), category_of.end()); }

  /// Which of the statistics a column of the page holds, or their number if it holds none of them.
  Index statistic_in(Index column) const {
    if (column == feature) return 0;
    const Index count = length(statistics);
    if (count < 2 || column < statistics[1].column) return count;
    return min(column - statistics[1].column + 1, count);
  }

  Index feature;
  HostArray<std::int32_t> code_of;      // each category, and then the names that the model lacks
  HostArray<std::int32_t> category_of;  // each code but the shared one
  HostArray<std::int32_t> rare;         // the categories of the shared code, ascending
  /// If there are any, the first takes the feature's place in the page, and the others are adjacent after the table's.
  HostArray<CategoryStatistic> statistics;
};

}  // namespace hedgerow::inline v1::detail
