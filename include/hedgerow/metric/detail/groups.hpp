// Groups of rows that are ranked against each other: their rules, and sums over them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

/// A range of rows. Sorting moves rows only within their group, so it is also the range of their places.
struct RowGroup {
  Index number = 0, begin = 0, end = 0;

  HEDGEROW_HOST_DEVICE static RowGroup numbered(std::span<const Index> starts, Index number) {
    return {number, starts[number], starts[number + 1]};
  }

  HEDGEROW_HOST_DEVICE static RowGroup holding(std::span<const Index> starts, Index row) {
    return numbered(starts, partition_point(1, length(starts), [&](Index i) { return starts[i] <= row; }) - 1);
  }

  HEDGEROW_HOST_DEVICE Index size() const { return end - begin; }
};

struct ChangesWeightInGroup {
  Targets targets;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const {
    return row > 0 && targets.weights[row] != targets.weights[row - 1] &&
           RowGroup::holding(targets.group_starts, row).begin != row;
  }
};

/// Raises an InputError unless `user` can rank this rank's rows. Blocks.
template <Backend BackendT>
void check_groups(DeviceContext<BackendT>& context, const Targets& targets, std::string_view user) {
  require(targets.labels.columns == 1, user, " ranks by one label, but there are ", targets.labels.columns);
  require(targets.rows() == 0 || targets.groups() > 0, user,
          " compares the rows of each group, but there are no groups: give each row its group, such as a query's id");
  require(targets.groups() <= Index{1} << 32, "there are ", targets.groups(),
          " groups on one rank, where 2^32 is the most: use more ranks");
  const auto row = find_first(context, length(targets.weights), ChangesWeightInGroup{targets});
  if (!row) return;
  const auto weights = context.download(targets.weights.subspan(*row - 1, 2));
  throw InputError(join("row ", *row, " (counting from 0) has the weight ", weights[1], ", but the row before it has ",
                        weights[0], ": ", user, " weighs whole groups, so give all of a group's rows the same weight"));
}

/// Sums of integer terms over ranges of places. One scan serves all groups, however uneven. Its totals may wrap around,
/// which leaves their differences right.
struct RangeSums {
  const std::uint64_t* totals;
  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index begin, Index end) const { return totals[end] - totals[begin]; }
  HEDGEROW_HOST_DEVICE Real real(Index begin, Index end) const { return static_cast<double>((*this)(begin, end)); }
};

template <Backend BackendT>
class RunningTotals {
 public:
  template <class Term>
  RunningTotals(DeviceContext<BackendT>& context, Index count, const Term& term) : totals_(context, count + 1) {
    context.exclusive_scan(count, term, totals_.data());
  }

  RangeSums sums() const { return RangeSums{totals_.data()}; }

 private:
  Buffer<std::uint64_t, BackendT> totals_;
};

template <class Term>
struct SumTopOfGroup {
  std::span<const Index> starts;
  Index top;
  Term term;
  std::uint64_t* sums;

  HEDGEROW_HOST_DEVICE void operator()(Index number) const {
    const RowGroup group = RowGroup::numbered(starts, number);
    std::uint64_t sum = 0;
    for (Index place = group.begin; place < group.begin + min(top, group.size()); ++place) sum += term(place);
    sums[number] = sum;
  }
};

struct SumWholeGroup {
  std::span<const Index> starts;
  RangeSums terms;
  std::uint64_t* sums;
  HEDGEROW_HOST_DEVICE void operator()(Index number) const { sums[number] = terms(starts[number], starts[number + 1]); }
};

/// Each group's sum of an integer `term(place)`, which is zero below the group's `top` places.
template <Backend BackendT, class Term>
Buffer<std::uint64_t, BackendT> sum_top_places(DeviceContext<BackendT>& context, const Targets& targets, Index top,
                                               const Term& term) {
  Buffer<std::uint64_t, BackendT> sums(context, targets.groups());
  if (top <= Tuning::most_places_for_thread) {
    context.for_each(sums.size(), SumTopOfGroup<Term>{targets.group_starts, top, term, sums.data()}, 64);
  } else {
    const RunningTotals<BackendT> totals(context, targets.rows(), term);
    context.for_each(sums.size(), SumWholeGroup{targets.group_starts, totals.sums(), sums.data()});
  }
  return sums;
}

/// The finest power of two at which a sum of at most `bound` stays below 2^62. Each group has its own, so that none
/// affects another's rounding.
HEDGEROW_HOST_DEVICE inline Real scale_for_sum(Real bound) { return power_of_two(61 - exponent_of(bound)); }

/// For magnitudes below 2^62. A CPU converts it in two halves, since AVX2 has no vectors of a wider conversion.
HEDGEROW_HOST_DEVICE inline std::int64_t whole_part(Real value) {
#ifdef HEDGEROW_DEVICE_PASS
  return static_cast<std::int64_t>(value.to_double());
#else
  const auto high = static_cast<std::int32_t>(value.to_double() * 0x1p-31);
  return high * (std::int64_t{1} << 31) + static_cast<std::int32_t>(value.to_double() - high * 0x1p31);
#endif
}

template <class Term>
struct WeightedGroup {
  Targets targets;
  Term term;
  HEDGEROW_HOST_DEVICE Real operator()(Index number) const {
    const RowGroup group = RowGroup::numbered(targets.group_starts, number);
    const Real weight = targets.weight(group.begin);
    return weight == 0 ? 0 : weight * term(group);
  }
};

struct AnyGroup {
  HEDGEROW_HOST_DEVICE Real operator()(RowGroup) const { return 1; }
};

template <class Predicate>
struct OneIfGroup {
  Targets targets;
  Predicate holds;
  HEDGEROW_HOST_DEVICE Index operator()(Index number) const {
    const RowGroup group = RowGroup::numbered(targets.group_starts, number);
    return targets.weight(group.begin) > 0 && holds(group) != 0 ? 1 : 0;
  }
};

/// The sum of each group's weight times `term(group)`. Collective, as are the next two. Blocks.
template <Backend BackendT, class Term>
Real sum_over_groups(const Team<BackendT>& team, const Targets& targets, const Term& term) {
  return team.sum(targets.groups(), WeightedGroup<Term>{targets, term});
}

/// The weights of all groups.
template <Backend BackendT>
Real total_group_weight(const Team<BackendT>& team, const Targets& targets) {
  return sum_of_weights(team, targets, targets.groups(), WeightedGroup<AnyGroup>{targets, AnyGroup{}});
}

/// Those of positive weight for which the predicate holds.
template <Backend BackendT, class Predicate>
Real count_groups(const Team<BackendT>& team, const Targets& targets, const Predicate& holds) {
  const Index mine = team.context().reduce(targets.groups(), OneIfGroup<Predicate>{targets, holds}, Plus{}, Index{0});
  return static_cast<double>(team.all_reduce(mine, Reduction::sum));
}

}  // namespace hedgerow::inline v1::detail
