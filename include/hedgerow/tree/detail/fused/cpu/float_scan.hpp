// The search of a narrow node by NewtonGain, with a filter in float. A vector holds twice as many floats as doubles.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <hedgerow/tree/detail/fused/cpu/packed_sums.hpp>
#include <hedgerow/tree/detail/split/float_ceiling.hpp>

namespace hedgerow::inline v1::detail {

/// The features of one node, in turn. A feature's split is left out if the node has a better one.
template <class StatisticT>
class FloatScan {
 public:
  FloatScan(const SplitSearch<StatisticT, NewtonGain>& search, Index node, Vectors vectors)
      : search_(search),
        node_(node),
        vectors_(vectors),
        whole_(PackedSums::pack(search.nodes[node].totals)),
        ceiling_(search, node) {}

  /// It is to be called in a loop that is vectorised.
  Split<2> operator()(Index feature, PackedSums sums) {
    const int count = PackedSums::padded(search_.layout.features[feature].codes);
    std::int32_t passed = 0;
    for_each_split(sums, count, [&, bar = ceiling_.bar()](int, bool divides, float numerator, float denominator) {
      passed |= static_cast<std::int32_t>(divides & (numerator >= bar * denominator));
    });
    return passed != 0 ? try_those_that_pass(feature, sums, count) : Split<2>{};
  }

 private:
  /// Calls `visit` without a branch, for the threshold after each code and each side of the missing values.
  template <class Visit>
  void for_each_split(PackedSums sums, int count, Visit visit) const {
    const std::int32_t gradient = PackedSums::gradient_in(whole_), hessian = PackedSums::hessian_in(whole_);
    const std::int32_t least = ceiling_.least_weight();
    const std::uint64_t missing = whole_ - sums.words[count - 1];
    if (hessian - least < least || missing == whole_) return;
    const FloatCeiling ceiling = ceiling_;
    for (std::uint64_t added = 0;; added = missing) {
      for (int at = 0; at < (count & -PackedSums::lanes); ++at) {
        const std::uint64_t word = sums.words[at] + added;
        const std::int32_t left_sum = PackedSums::gradient_in(word), weight = PackedSums::hessian_in(word);
        const FloatCeiling::Fraction of = ceiling.of(left_sum, weight, gradient - left_sum, hessian - weight);
        visit(at, min(weight, hessian - weight) >= least, of.numerator, of.denominator);
      }
      if (added == missing) return;
    }
  }

  /// The most promising split is tried first, which raises the bar for the others. Ceilings are compared by their bits,
  /// which are in the same order. The lowest byte of `highest` holds the complement of the code that has it.
  [[gnu::noinline]] Split<2> try_those_that_pass(Index feature, PackedSums sums, int count) {
    constexpr std::int32_t code_mask = 255;
    alignas(64) std::int32_t ceilings[code_mask + 1];
    const std::int32_t highest = vectorised(vectors_, [&] {
      std::int32_t most = 0;
      for (int at = 0; at < (count & -PackedSums::lanes); ++at) ceilings[at] = -1;
      for_each_split(sums, count, [&](int at, bool divides, float numerator, float denominator) {
        const auto ceiling =
            std::bit_cast<std::int32_t>(numerator / denominator) | -static_cast<std::int32_t>(!divides);
        ceilings[at] = max(ceilings[at], ceiling);
        most = max(most, (ceiling | code_mask) - at);
      });
      return most;
    });

    const Totals<2> present = PackedSums::unpack(sums.words[count - 1]);
    const auto try_at = [&](BestSplitTracker<StatisticT, NewtonGain>& by, int code) {
      // After an empty cell, a threshold would divide the rows as the one before does.
      if (code > 0 && sums.words[code] == sums.words[code - 1]) return;
      by.consider_threshold(code, PackedSums::unpack(sums.words[code]), present);
      ceiling_.raise_to(by.best().gain);
    };
    BestSplitTracker<StatisticT, NewtonGain> in_order = search_.tracker(node_, feature), trial = in_order;
    try_at(trial, ~highest & code_mask);
    const auto [first, last] = vectorised(vectors_, [&, bar = std::bit_cast<std::int32_t>(ceiling_.bar())] {
      std::int32_t low = code_mask, high = 0;
      for (int at = 0; at < (count & -PackedSums::lanes); ++at) {
        const std::int32_t fails = -static_cast<std::int32_t>(ceilings[at] < bar);
        low = min(low, (at | fails) & code_mask);
        high = max(high, at | fails);
      }
      return std::pair{low, high};
    });
    for (int code = first; code <= last; ++code) {
      if (ceilings[code] >= std::bit_cast<std::int32_t>(ceiling_.bar())) try_at(in_order, code);
    }
    return in_order.best();
  }

  const SplitSearch<StatisticT, NewtonGain>& search_;
  Index node_;
  Vectors vectors_;
  std::uint64_t whole_;
  FloatCeiling ceiling_;
};

}  // namespace hedgerow::inline v1::detail
