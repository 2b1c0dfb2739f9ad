// Ruling out, with vector instructions, the splits of a node that cannot be its best.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

template <class CriterionT, int ChannelCount>
concept HasCeiling = requires(const CriterionT criterion, Channels<double, ChannelCount> sums, NodeInfo node) {
  GainCeiling<CriterionT>::of(criterion, sums, sums, node);
};

template <class StatisticT, class CriterionT>
class GainBoundFilter {
  static constexpr int channels = StatisticT::channels;
  using Doubles = Channels<double, channels>;

 public:
  GainBoundFilter(const SplitSearch<StatisticT, CriterionT>& search, Index node)
      : criterion_(search.criterion),
        info_(search.info(node)),
        totals_(search.nodes[node].totals),
        parent_score_(criterion_.score(search.scales_of(node).to_real(totals_), info_).to_double()) {
    for (int c = 0; c < channels; ++c) units_[c] = search.scales_of(node).channels[c].unit().to_double();
    whole_ = in_doubles(totals_);
    raise_to(0);
  }

  /// Takes note of a split that has been admitted.
  void raise_to(Real gain) {
    best_gain_ = max(best_gain_, gain).to_double();
    if (excess(totals_) >> 52 == 0)
      bar_ = best_gain_ + parent_score_ - (best_gain_ + __builtin_fabs(parent_score_)) * 0x1p-40;
  }

  /// Whether any split may be as good as the best so far. `below` has rising sums of the present values, and ends with
  /// all.
  bool passes_any(const Totals<channels>* below, int count) const {
    std::uint64_t passed = 0, beyond = 0;
    for_each_split(below, count,
                   [&, bar = bar_](int, bool divides, std::uint64_t too_large, double numerator, double denominator) {
                     passed |= static_cast<std::uint64_t>(divides & !(numerator < bar * denominator));
                     beyond |= too_large;
                   });
    return (passed | beyond >> 52) != 0;
  }

  /// Writes the higher ceiling of the splits at each of those sums.
  void find_ceilings(const Totals<channels>* below, int count, double* ceilings) const {
    std::fill_n(ceilings, count, 0);
    for_each_split(
        below, count, [ceilings](int at, bool divides, std::uint64_t too_large, double numerator, double denominator) {
          const Real ceiling = pick(divides, pick(too_large >> 52 == 0, numerator / denominator, infinity), 0);
          ceilings[at] = std::bit_cast<double>(max(bits_of(ceiling), bits_of(ceilings[at])));  // a NaN is highest
        });
  }

  bool passes(double ceiling) const { return !(ceiling < bar_); }

 private:
  static constexpr double zero = 0x1.8p52;

  /// Calls `visit` without a branch. Its ceiling means nothing if a side is empty or a sum is too large.
  template <class Visit>
  void for_each_split(const Totals<channels>* below, int count, Visit visit) const {
    const GainBoundFilter local = *this;
    const Totals<channels> missing = totals_ - below[count - 1];
    for (int side = 0; side < (missing == Totals<channels>{} ? 1 : 2); ++side) {
      const Totals<channels> added = side == 0 ? Totals<channels>{} : missing;
      for (int at = 0; at < count; ++at) {
        const Totals<channels> totals = below[at] + added;
        const Doubles left = local.in_doubles(totals);
        const auto [numerator, denominator] =
            GainCeiling<CriterionT>::of(local.criterion_, left, local.whole_ - left, local.info_);
        const std::int64_t weight = totals[StatisticT::weight], all = local.totals_[StatisticT::weight];
        const bool divides = (weight > 0) & (weight < all);
        constexpr double slack = 0x1p-900;  // outweighs what underflow can lose
        visit(at, divides, excess(totals), numerator + slack, denominator);
      }
    }
  }

  /// Before AVX-512 no instruction converts 64-bit integers, but smaller ones can be added to a double's own bits.
  Doubles in_doubles(const Totals<channels>& totals) const {
    Doubles sums;
    for (int c = 0; c < channels; ++c) sums[c] = (std::bit_cast<double>(bits_of(zero) + totals[c]) - zero) * units_[c];
    return sums;
  }

  /// Has one of its top 12 bits set if a sum is too large for that.
  static std::uint64_t excess(const Totals<channels>& totals) {
    std::uint64_t bits = 0;
    for (int c = 0; c < channels; ++c) bits |= (bits_of(zero) + totals[c]) ^ bits_of(zero);
    return bits;
  }

  CriterionT criterion_;
  NodeInfo info_;
  Totals<channels> totals_;
  double parent_score_, best_gain_ = 0, bar_ = 0;
  Doubles units_, whole_;
};

}  // namespace hedgerow::inline v1::detail
