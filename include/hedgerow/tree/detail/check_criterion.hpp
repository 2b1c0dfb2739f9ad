// Faults of a criterion that its concept cannot see.
#pragma once

#include <concepts>
#include <type_traits>

#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/tree/criterion.hpp>

namespace hedgerow::inline v1::detail {

template <class CriterionT, int ChannelCount>
concept HasSortKey =
    requires(const CriterionT criterion, Sums<ChannelCount> sums, NodeInfo node) { criterion.sort_key(sums, node); };

// Each gives a pointer to the class that declares the method, which may be a template on the channels. Overloads
// cannot be looked into, and are taken for the criterion's own.

template <class CriterionT, int ChannelCount>
auto owner_of_score(int) -> decltype(declaring_class(&CriterionT::score));
template <class CriterionT, int ChannelCount>
auto owner_of_score(long) -> decltype(declaring_class(&CriterionT::template score<ChannelCount>));
template <class CriterionT, int ChannelCount>
CriterionT* owner_of_score(...);

template <class CriterionT, int ChannelCount>
auto owner_of_gain(int) -> decltype(declaring_class(&CriterionT::gain));
template <class CriterionT, int ChannelCount>
auto owner_of_gain(long) -> decltype(declaring_class(&CriterionT::template gain<ChannelCount>));
template <class CriterionT, int ChannelCount>
CriterionT* owner_of_gain(...);

/// Whether `gain` comes from a base of the class that declares `score`, and so cannot know of that one.
template <class CriterionT, int ChannelCount, class Score = decltype(owner_of_score<CriterionT, ChannelCount>(0)),
          class Gain = decltype(owner_of_gain<CriterionT, ChannelCount>(0))>
inline constexpr bool has_stale_gain = !std::is_same_v<Score, Gain> && std::is_convertible_v<Score, Gain>;

template <class CriterionT, int ChannelCount>
constexpr void check_criterion() {
  static_assert(!has_stale_gain<CriterionT, ChannelCount>,
                "this criterion overrides score but inherits gain, which would use the base's formula. Override gain "
                "too, as score(left) + score(right) - parent_score");
  static_assert(HasSortKey<CriterionT, ChannelCount> || !declares_sort_key<CriterionT>,
                "a member of this name must be: Real sort_key(const Sums<channels>&, const NodeInfo&) const");
}

/// See `name_call`.
template <int ChannelCount, class CriterionT>
HEDGEROW_DEVICE_ONLY void name_criterion_calls(const CriterionT& criterion) {
  const Candidate<ChannelCount> candidate{};
  const NodeInfo node{};
  static_cast<void>(criterion.score(candidate.left, node));
  static_cast<void>(criterion.leaf_value(candidate.left, node));
  static_cast<void>(criterion.admits(candidate, criterion.gain(candidate, node), node));
  if constexpr (HasSortKey<CriterionT, ChannelCount>) static_cast<void>(criterion.sort_key(candidate.left, node));
}

}  // namespace hedgerow::inline v1::detail
