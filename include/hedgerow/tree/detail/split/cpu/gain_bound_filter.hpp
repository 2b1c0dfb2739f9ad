// Ruling out, with vector instructions, the splits of a node that cannot be its best.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <utility>

#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

template <class CriterionT, int ChannelCount>
concept HasCeiling = requires(const CriterionT criterion, Channels<double, ChannelCount> sums, NodeInfo node) {
  GainCeiling<CriterionT>::of(criterion, sums, sums, node);
};

/// For some splits of one feature, the sums of the present values that go left. Each channel has an array of its own.
template <int ChannelCount>
struct LeftSums {
  static constexpr int lanes = 8;  ///< The arrays are read in whole vectors of so many.

  std::int64_t* sums;
  Index stride;
  int count = 0;
  Totals<ChannelCount> present = {};

  /// For a criterion that has no ceiling, and so is asked itself.
  int source = 0;
  const Key* cuts = nullptr;
  const std::uint16_t* codes = nullptr;

  Totals<ChannelCount> operator[](int at) const {
    return [&]<int... Channel>(std::integer_sequence<int, Channel...>) {
      return Totals<ChannelCount>{{sums[Channel * stride + at]...}};
    }(std::make_integer_sequence<int, ChannelCount>());
  }

  void set(Index at, const Totals<ChannelCount>& totals) const {
    [&]<int... Channel>(std::integer_sequence<int, Channel...>) {
      ((sums[Channel * stride + at] = totals[Channel]), ...);
    }(std::make_integer_sequence<int, ChannelCount>());
  }

  /// Fills the last vector.
  void pad() const {
    for (int at = count; at < count + lanes; ++at) set(at, present);
  }

  int padded() const { return (count + lanes - 1) & -lanes; }
  Key cut(int at) const { return cuts[codes[at]]; }
};

/// A split's *ceiling* is at least its gain plus the *base*. That is the parent's score if the criterion has a
/// GainCeiling. Otherwise it is zero, and the ceiling is the gain.
template <class StatisticT, class CriterionT>
class GainBoundFilter {
  static constexpr int channels = StatisticT::channels;
  static constexpr bool has_ceiling = HasCeiling<CriterionT, channels>;
  using Doubles = Channels<double, channels>;

 public:
  GainBoundFilter(const SplitSearch<StatisticT, CriterionT>& search, Index node)
      : criterion_(search.criterion),
        info_(search.info(node)),
        totals_(search.nodes[node].totals),
        parent_score_(criterion_.score(search.scales_of(node).to_real(totals_), info_).to_double()) {
    for (int c = 0; c < channels; ++c) units_[c] = search.scales_of(node).channels[c].unit().to_double();
    whole_ = in_doubles(totals_);
    if constexpr (std::same_as<CriterionT, NewtonGain> && StatisticT::weight == 1) {
      const Real least = clamp(info_.regularisation.min_child_weight / units_[1] * (1 - 0x1p-40), 1, 0x1p61);
      least_weight_ = static_cast<std::int64_t>(least.to_double());
    }
    raise_to(0);
  }

  /// Whether the node is heavy enough for two children.
  bool may_split() const { return totals_[StatisticT::weight] >= 2 * least_weight_; }

  /// Takes note of a split that has been admitted.
  void raise_to(Real gain) {
    best_gain_ = max(best_gain_, gain).to_double();
    if (excess(totals_) >> 52 != 0) return;
    const double rounding = (best_gain_ + __builtin_fabs(parent_score_)) * 0x1p-40;
    bar_ = has_ceiling ? best_gain_ + parent_score_ - rounding : max(best_gain_ - rounding, 0x1p-1074).to_double();
  }

  /// Whether any split may be as good as the best so far. `left` is read as LeftSums are.
  template <class Left>
  bool passes_any(const Left& left) const {
    std::uint64_t passed = 0, beyond = 0;
    for_each_split(left, [&, bar = bar_](int, bool divides, std::uint64_t too_large, const Quotient& ceiling) {
      passed |= static_cast<std::uint64_t>(divides & !(ceiling.numerator < bar * ceiling.denominator));
      beyond |= too_large;
    });
    return (passed | beyond >> 52) != 0;
  }

  /// Writes the higher ceiling of the two splits at each of those sums. Returns the place of about the highest.
  int find_ceilings(const LeftSums<channels>& left, double* ceilings) const {
    constexpr std::uint64_t place_mask = 0xffff;
    std::fill_n(ceilings, left.padded(), 0);
    std::uint64_t highest = 0;
    for_each_split(left, [&](int at, bool divides, std::uint64_t too_large, const Quotient& of) {
      const Real ceiling = pick(divides, pick(too_large >> 52 == 0, of.numerator / of.denominator, infinity), 0);
      const std::uint64_t bits = max(bits_of(ceiling), bits_of(ceilings[at]));  // a NaN is highest
      ceilings[at] = std::bit_cast<double>(bits);
      highest = max(highest, (bits & ~place_mask) | static_cast<std::uint64_t>(at));
    });
    return min(static_cast<int>(highest & place_mask), left.count - 1);
  }

  bool passes(double ceiling) const { return !(ceiling < bar_); }

  /// For one split, by a criterion that has a ceiling.
  bool passes(const Totals<channels>& left) const {
    if (min(left[StatisticT::weight], totals_[StatisticT::weight] - left[StatisticT::weight]) < least_weight_)
      return false;
    const Quotient ceiling = ceiling_of(left);
    return !(ceiling.numerator < bar_ * ceiling.denominator) || excess(left) >> 52 != 0;
  }

 private:
  static constexpr double bias = 0x1.8p52;  // adding a small integer to its bits adds that to its value

  /// Calls `visit` without a branch. Its ceiling means nothing if a side is too light or a sum is too large.
  template <class Left, class Visit>
  void for_each_split(const Left& sums, Visit visit) const {
    GainBoundFilter local = *this;
    if constexpr (!has_ceiling) {
      // A gain is likely to branch on these. Given as constants, they let the compiler drop those branches.
      if (!info_.bounded() && info_.regularisation.max_delta_step == 0) {
        local.info_.lowest = -infinity, local.info_.highest = infinity, local.info_.regularisation.max_delta_step = 0;
        return visit_splits(local, sums, visit);
      }
    }
    visit_splits(local, sums, visit);
  }

  /// It takes copies, which no store can alias.
  template <class Left, class Visit>
  static void visit_splits(const GainBoundFilter local, const Left sums, Visit visit) {
    const Totals<channels> missing = local.totals_ - sums.present;
    const bool has_missing = !(missing == Totals<channels>{});
    const std::int64_t least = local.least_weight_, most = local.totals_[StatisticT::weight] - least;
    for (int side = 0; side < (has_missing ? 2 : 1); ++side) {
      const Totals<channels> added = side == 0 ? Totals<channels>{} : missing;
      for (int at = 0, end = sums.padded(); at < end; ++at) {
        const Totals<channels> totals = sums[at] + added;
        const std::int64_t weight = totals[StatisticT::weight];
        const bool divides = (weight >= least) & (weight <= most);
        if constexpr (has_ceiling) {
          visit(at, divides, excess(totals), local.ceiling_of(totals));
        } else {
          const bool missing_left = (side == 1) | (!has_missing & (weight >= most + least - weight));
          const Real gain = local.gain_at(sums, at, local.in_doubles(totals), divides, missing_left);
          visit(at, divides, excess(totals), Quotient{pick(gain > 0, gain, 0).to_double(), 1});
        }
      }
    }
  }

  Quotient ceiling_of(const Totals<channels>& totals) const {
    const Doubles left = in_doubles(totals);
    const Quotient ceiling = GainCeiling<CriterionT>::of(criterion_, left, whole_ - left, info_);
    constexpr double slack = 0x1p-900;  // outweighs what underflow can lose
    return {ceiling.numerator + slack, ceiling.denominator};
  }

  /// A criterion is promised children with weight, so it is given the node's halves in place of any others.
  template <class Left>
  Real gain_at(const Left& sums, int at, const Doubles& left, bool divides, bool missing_left) const {
    Candidate<channels> candidate{{}, {}, parent_score_, sums.source, value_of(sums.cut(at)), missing_left};
    [&]<int... Channel>(std::integer_sequence<int, Channel...>) {
      ((candidate.left[Channel] = pick(divides, left[Channel], whole_[Channel] / 2)), ...);
      ((candidate.right[Channel] = whole_[Channel] - candidate.left[Channel]), ...);
    }(std::make_integer_sequence<int, channels>());
    return criterion_.gain(candidate, info_);
  }

  /// Before AVX-512 no instruction converts 64-bit integers, but smaller ones can be added to a double's own bits.
  Doubles in_doubles(const Totals<channels>& totals) const {
    Doubles sums;
    for (int c = 0; c < channels; ++c) sums[c] = (std::bit_cast<double>(bits_of(bias) + totals[c]) - bias) * units_[c];
    return sums;
  }

  /// Has one of its top 12 bits set if a sum is too large for `in_doubles`.
  static std::uint64_t excess(const Totals<channels>& totals) {
    std::uint64_t bits = 0;
    for (int c = 0; c < channels; ++c) bits |= (bits_of(bias) + totals[c]) ^ bits_of(bias);
    return bits;
  }

  CriterionT criterion_;
  NodeInfo info_;
  Totals<channels> totals_;
  std::int64_t least_weight_ = 1;  // of a child
  double parent_score_, best_gain_ = 0, bar_ = 0;
  Doubles units_, whole_;
};

}  // namespace hedgerow::inline v1::detail
