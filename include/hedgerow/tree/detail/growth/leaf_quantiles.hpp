// An exact weighted quantile of the residuals in each leaf, over all ranks.
//
// It is a radix selection on the residuals' order-preserving keys. Each pass sums the weight for each value of the next
// digit, among the rows whose earlier digits match the answer's. That shows the answer's next digit. The weights are
// integers, so the result does not depend on the order of the rows, and no row is sorted or leaves its rank.
#pragma once

#include <cstdint>
#include <vector>

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/tree/stages/leaves.hpp>

namespace hedgerow::inline v1::detail {

/// How far the search in one leaf has come.
struct Selection {
  std::int64_t digits;  // of the answer, so far
  std::int64_t weight;  // that must still be passed among the rows with those digits. 0 if the answer is zero
};

/// The digit of a pass is `bits` wide, and has `shift` bits below it.
struct Digit {
  int shift, bits;

  HEDGEROW_HOST_DEVICE Index values() const { return Index{1} << bits; }
  HEDGEROW_HOST_DEVICE bool is_first() const { return shift + bits == 32; }
};

struct WeightKey {
  TreeRows rows;
  HEDGEROW_HOST_DEVICE Index operator()(Index row) const { return key_of(rows.weight(row)); }
};

/// Threads spread over several copies of the counters, since most rows have the same few first digits.
template <class BackendT>
struct CountDigits {
  TreeRows rows;
  FixedPoint scale;
  Digit digit;
  const Selection* selections;
  std::int64_t* counters;
  Index copies, copy_size;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    std::int64_t* copy = counters + RandomKey(share.begin).below(copies) * copy_size;
    for (Index row = share.begin; row < share.end; row += share.step) {
      const Index leaf = rows.leaves[row];
      const Index key = key_of(clamp(rows.residual(row), -largest_float, largest_float).to_float());
      if (key >> (digit.shift + digit.bits) != selections[leaf].digits || !(rows.weight(row) > 0)) continue;
      const std::int64_t weight = scale.round_weight(rows.weight(row));
      BackendT::atomic_add(copy + leaf * digit.values() + ((key >> digit.shift) & (digit.values() - 1)), weight);
    }
  }
};

struct AddCopies {
  std::int64_t* counters;
  Index copies, copy_size;

  HEDGEROW_HOST_DEVICE void operator()(Index at) const {
    for (Index copy = 1; copy < copies; ++copy) counters[at] += counters[copy * copy_size + at];
  }
};

struct SelectDigit {
  Real alpha;
  Digit digit;
  const std::int64_t* counters;
  Selection* selections;

  HEDGEROW_HOST_DEVICE void operator()(Index leaf) const {
    const std::int64_t* weights = counters + leaf * digit.values();
    std::int64_t weight = digit.is_first() ? weight_to_pass(weights) : selections[leaf].weight;
    Index value = 0;
    while (weights[value] < weight) weight -= weights[value++];
    selections[leaf] = Selection{selections[leaf].digits << digit.bits | value, weight};
  }

  /// If the share ends exactly between two residuals, any value between them is as good. The one nearer to zero is
  /// taken, since always taking the lower would drag small leaves down. A key's first bit is its sign.
  HEDGEROW_HOST_DEVICE std::int64_t weight_to_pass(const std::int64_t* weights) const {
    std::int64_t negative = 0, total = 0;
    for (Index value = 0; value < digit.values(); ++value) {
      total += weights[value];
      if (value < digit.values() / 2) negative = total;
    }
    const Real share = alpha * static_cast<double>(total);
    const std::int64_t whole = min(static_cast<std::int64_t>(share.to_double()), total);
    const bool between = !(share > static_cast<double>(whole)) || whole == total;
    if (between && whole == negative) return 0;
    return between && whole > negative ? whole : whole + 1;
  }
};

/// One for each of the tree's nodes, which is 0 where there are no rows. Collective. Blocks.
template <Backend BackendT>
std::vector<double> leaf_quantiles(const Team<BackendT>& team, const TreeRows& rows, Index nodes, Real alpha) {
  DeviceContext<BackendT>& context = team.context();
  const Index heaviest =
      team.all_reduce(context.reduce(rows.count(), WeightKey{rows}, Maximum{}, Index{key_of(0)}), Reduction::max);
  const FixedPoint scale = FixedPoint::fitting(0, value_of(static_cast<Key>(heaviest)));
  const int bits = nodes <= 4096 ? 8 : 4;  // which keeps the counters few
  const Index copy_size = nodes << bits, copies = max<Index>(1, min<Index>(rows.count() / (4 * copy_size), 16));

  Buffer<Selection, BackendT> selections(context, nodes);
  Buffer<std::int64_t, BackendT> counters(context, copies * copy_size);
  fill(context, selections, Selection{});
  for (Digit digit{32 - bits, bits}; digit.shift >= 0; digit.shift -= bits) {
    context.fill(counters.span(), 0);
    context.for_each_share(
        rows.count(), CountDigits<BackendT>{rows, scale, digit, selections.data(), counters.data(), copies, copy_size});
    context.for_each(copy_size, AddCopies{counters.data(), copies, copy_size});
    team.all_reduce(counters.span().first(copy_size), Reduction::sum, BackendT::memory);
    context.for_each(nodes, SelectDigit{alpha, digit, counters.data(), selections.data()}, 64);
  }

  std::vector<double> quantiles;
  for (const Selection found : download(context, selections))
    quantiles.push_back(found.weight == 0 ? 0 : value_of(static_cast<Key>(found.digits)));
  team.confirm();
  return quantiles;
}

}  // namespace hedgerow::inline v1::detail
