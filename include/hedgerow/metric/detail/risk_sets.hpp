// The sums in Cox's partial likelihood: for each time, over the rows that are still at risk.
//
// Hazards span too many orders of magnitude for a scan of integers. Instead the rows are sorted by all that their terms
// depend on, and added in a fixed pattern, so the rounding depends on the set of rows alone.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr Index items_per_run = 64;

struct SumWithinRun {
  MatrixView<Real> items;
  HEDGEROW_HOST_DEVICE void operator()(Index run) const {
    const Index end = min((run + 1) * items_per_run, items.rows);
    for (Index at = run * items_per_run + 1; at < end; ++at) items(at, 0) += items(at - 1, 0);
  }
};

/// The last item of each whole run is already complete.
struct AddEarlierRuns {
  MatrixView<Real> items;
  HEDGEROW_HOST_DEVICE void operator()(Index at) const {
    const Index place = at % items_per_run;
    if (at >= items_per_run && place != items_per_run - 1) items(at, 0) += items(at - place - 1, 0);
  }
};

/// Replaces each item of a column by the sum up to it. Unlike a backend's scan, it brackets the sums alike everywhere.
template <Backend BackendT>
void running_sums(DeviceContext<BackendT>& context, const MatrixView<Real>& items) {
  context.for_each(divide_up(items.rows, items_per_run), SumWithinRun{items}, items_per_run);
  if (items.rows <= items_per_run) return;
  running_sums(context, MatrixView<Real>{&items(items_per_run - 1, 0), items.rows / items_per_run, 1,
                                         items.row_stride * items_per_run, 0, items.memory});
  context.for_each(items.rows, AddEarlierRuns{items});
}

/// The rows of positive weight, earliest first. A key holds a row's time, its margin and whether it is an event.
struct RiskView {
  const std::uint64_t* keys;
  const Index* rows;
  Real* totals;  // of the hazards from each place on
  Index size;

  HEDGEROW_HOST_DEVICE std::uint64_t time(Index place) const { return keys[place] >> 33; }
  HEDGEROW_HOST_DEVICE bool is_event(Index place) const { return (keys[place] & 1) != 0; }

  /// Bounded so that the square of a sum of hazards, and its inverse, are finite.
  HEDGEROW_HOST_DEVICE Real margin(Index place) const {
    return clamp(value_of(static_cast<Key>(keys[place] >> 1)), -300, 300);
  }

  /// Rows with the same time are all at risk at it, as in Breslow's method.
  HEDGEROW_HOST_DEVICE Real hazard_at_risk(Index place) const { return totals[first_from(time(place))]; }
  HEDGEROW_HOST_DEVICE Index last_tied(Index place) const { return first_from(time(place) + 1) - 1; }

 private:
  struct IsEarlier {
    const std::uint64_t* keys;
    std::uint64_t moment;
    HEDGEROW_HOST_DEVICE bool operator()(Index place) const { return keys[place] >> 33 < moment; }
  };

  HEDGEROW_HOST_DEVICE Index first_from(std::uint64_t moment) const {
    return partition_point(0, size, IsEarlier{keys, moment});
  }
};

/// Sends the rows of weight zero to the end, and counts the others.
struct WriteRiskKey {
  Targets targets;
  MatrixView<const float> margins;
  std::uint64_t* keys;
  Index* rows;

  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    const float label = targets.labels(row, 0);
    const bool counts = targets.weight(row) > 0;
    const std::uint64_t time = std::bit_cast<Key>(label) & 0x7fffffffU, margin = key_of(margins(row, 0));
    keys[row] = counts ? time << 33 | margin << 1 | (label > 0 ? 1U : 0U) : ~std::uint64_t{0};
    rows[row] = row;
    return counts ? 1 : 0;
  }
};

struct WriteHazard {
  RiskView risks;
  HEDGEROW_HOST_DEVICE void operator()(Index place) const { risks.totals[place] = exp(risks.margin(place)); }
};

template <Backend BackendT>
class RiskSets {
 public:
  /// Collective, only to refuse several ranks on all of them. Blocks.
  RiskSets(std::string_view who, const Team<BackendT>& team, const Targets& targets,
           const MatrixView<const float>& margins)
      : keys_(team.context(), targets.rows()), rows_(team.context(), targets.rows()), totals_(team.context()) {
    team.agree([&] {
      require(team.alone(), who, " compares each row with all later ones, so it cannot run on ",
              team.collective().size(), " ranks: use one, or use survival:aft");
    });
    DeviceContext<BackendT>& context = team.context();
    const Index size =
        context.reduce(targets.rows(), WriteRiskKey{targets, margins, keys_.data(), rows_.data()}, Plus{}, Index{0});
    context.sort(keys_.span(), rows_.span());
    totals_.reset(size);
    context.for_each(size, WriteHazard{view()});
    if (size > 0) running_sums(context, MatrixView<Real>{totals_.data() + size - 1, size, 1, -1, 0, BackendT::memory});
  }

  RiskView view() { return {keys_.data(), rows_.data(), totals_.data(), totals_.size()}; }

 private:
  Buffer<std::uint64_t, BackendT> keys_;
  Buffer<Index, BackendT> rows_;
  Buffer<Real, BackendT> totals_;
};

}  // namespace hedgerow::inline v1::detail
