// The curve that true and false positives trace as the threshold falls, and the areas under it.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/core/fixed_point.hpp>
#include <hedgerow/metric/detail/relevance.hpp>

namespace hedgerow::inline v1::detail {

/// The weight of the rows that share a score, and of those above them. Taking ties as one step hides their order.
struct CurveStep {
  std::uint64_t positives_above = 0, negatives_above = 0, positives = 0, negatives = 0;

  HEDGEROW_HOST_DEVICE Unsigned128 twice_roc_area() const {
    return Unsigned128{negatives} * (2 * positives_above + positives);
  }

  /// The integral of precision over true positives. Both kinds of positive grow linearly along a step, so precision
  /// does not.
  HEDGEROW_HOST_DEVICE Real precision_area() const {
    if (positives == 0) return 0;
    const Real found = static_cast<double>(positives), taken = static_cast<double>(positives + negatives);
    const Real above = static_cast<double>(positives_above + negatives_above), share = found / taken;
    if (above == 0) return share * found;
    return share * (found + (static_cast<double>(positives_above) - above * share) * log1p(taken / above));
  }
};

template <class KeyT>
struct Curve {
  const KeyT* keys;  // sorted
  RangeSums positives, negatives;

  /// The step that ends at the place, on the curve of the group's rows. It is empty in the middle of a tie.
  HEDGEROW_HOST_DEVICE CurveStep step(RowGroup group, Index place) const {
    const KeyT key = keys[place];
    if (place + 1 < group.end && keys[place + 1] == key) return {};
    const bool tied = place > group.begin && keys[place - 1] == key;
    const Index first = tied ? partition_point(group.begin, place, [&](Index i) { return keys[i] != key; }) : place;
    return {positives(group.begin, first), negatives(group.begin, first), positives(first, place + 1),
            negatives(first, place + 1)};
  }
};

struct RocAreaAt {
  Curve<Key> curve;
  RowGroup all;
  HEDGEROW_HOST_DEVICE Unsigned128 operator()(Index place) const { return curve.step(all, place).twice_roc_area(); }
};

struct PrecisionAreaAt {
  Curve<Key> curve;
  RowGroup all;
  HEDGEROW_HOST_DEVICE Real operator()(Index place) const { return curve.step(all, place).precision_area(); }
};

struct NegatedWeightKey {
  Targets targets;
  HEDGEROW_HOST_DEVICE Index operator()(Index row) const { return -Index{key_of(targets.weight(row))}; }
};

/// Packs the positive and the negative part of a row's weight into the halves of the value that is sorted with it.
struct KeyByScore {
  Evaluation rows;
  Index output;
  FixedPoint scale;
  Key* keys;
  std::int64_t* parts;

  HEDGEROW_HOST_DEVICE Real truth(Index row) const {
    const MatrixView<const float>& labels = rows.targets.labels;
    if (labels.columns == rows.predictions.columns) return labels(row, output);
    return labels(row, 0) == static_cast<float>(output) ? 1 : 0;
  }

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Real weight = rows.targets.weight(row), positive = weight == 0 ? 0 : weight * truth(row);
    keys[row] = descending_key(rows.predictions(row, output));
    parts[row] = std::int64_t{scale.round_weight(positive)} << 32 | scale.round_weight(weight - positive);
  }
};

struct PartOfWeight {
  const std::int64_t* parts;
  int shift;
  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index place) const { return parts[place] >> shift & 0xffffffff; }
};

/// An area from 0 to 1. It means nothing unless there is weight on both sides.
struct CurveArea {
  Real area = 0, positives = 0, negatives = 0;
};

enum class CurveKind { roc, precision_recall };

/// Curves over the rows of all ranks. Each rank gathers them all, and so finds the same area.
template <Backend BackendT>
class GlobalCurves {
 public:
  /// Collective, as is `area`. Both block.
  GlobalCurves(const Team<BackendT>& team, const Evaluation& rows)
      : team_(team), rows_(rows), keys_(team.context()), parts_(team.context()) {
    const Index mine = rows.targets.rows();
    const std::vector<Index> counts = team.all_gather({mine});
    first_ = std::accumulate(counts.begin(), counts.begin() + team.collective().rank(), Index{0});
    parts_.reset(std::accumulate(counts.begin(), counts.end(), Index{0}));
    keys_.reset(round_up(parts_.size(), 2));  // ranks add them up in pairs
    Index heaviest = key_of(mine > 0 ? 1 : 0);
    if (!rows.targets.weights.empty())
      heaviest = -team.context().reduce(mine, NegatedWeightKey{rows.targets}, Minimum{}, -Index{key_of(0)});
    scale_ = FixedPoint::fitting(0, value_of(static_cast<Key>(team.all_reduce(heaviest, Reduction::max))));
  }

  CurveArea area(CurveKind kind, Index output) {
    DeviceContext<BackendT>& context = team_.context();
    gather_and_sort(output);
    const RowGroup all{0, 0, parts_.size()};
    const RunningTotals<BackendT> positives(context, all.end, PartOfWeight{parts_.data(), 32});
    const RunningTotals<BackendT> negatives(context, all.end, PartOfWeight{parts_.data(), 0});
    const Curve<Key> curve{keys_.data(), positives.sums(), negatives.sums()};
    const std::uint64_t good = context.download(curve.positives.totals + all.end);
    const std::uint64_t bad = context.download(curve.negatives.totals + all.end);
    CurveArea result{0, static_cast<double>(good), static_cast<double>(bad)};
    if (good == 0 || bad == 0) return result;
    if (kind == CurveKind::roc) {
      const Unsigned128 twice = context.reduce(all.end, RocAreaAt{curve, all}, Plus{}, Unsigned128{0});
      result.area = Real(twice.to_double()) / (Unsigned128{good} * bad * 2).to_double();
    } else {
      result.area = exact_sum(context, all.end, PrecisionAreaAt{curve, all}).value() / result.positives;
    }
    return result;
  }

 private:
  /// Each rank fills its own slots and leaves the others zero, so a sum gathers them without leaving the backend.
  void gather_and_sort(Index output) {
    DeviceContext<BackendT>& context = team_.context();
    if (!team_.alone()) {
      context.fill(keys_.span(), 0);
      context.fill(parts_.span(), 0);
    }
    context.for_each(rows_.targets.rows(),
                     KeyByScore{rows_, output, scale_, keys_.data() + first_, parts_.data() + first_});
    team_.all_reduce(std::span<std::int64_t>(reinterpret_cast<std::int64_t*>(keys_.data()), keys_.span().size() / 2),
                     Reduction::sum, BackendT::memory);
    team_.all_reduce(parts_.span(), Reduction::sum, BackendT::memory);
    context.sort(keys_.span().first(parts_.span().size()), parts_.span());
  }

  Team<BackendT> team_;
  Evaluation rows_;
  Index first_ = 0;
  FixedPoint scale_;
  Buffer<Key, BackendT> keys_;
  Buffer<std::int64_t, BackendT> parts_;
};

}  // namespace hedgerow::inline v1::detail
