// Ruling out, with vector instructions, the splits of a node that cannot be its best.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

template <class C, int N>
concept HasCeiling = requires(const C criterion, Channels<double, N> sums, NodeInfo node) {
  GainCeiling<C>::of(criterion, sums, sums, node);
};

template <class S, class C>
class GainBoundFilter {
  static constexpr int n = S::channels;
  using Doubles = Channels<double, n>;

 public:
  GainBoundFilter(const SplitSearch<S, C>& search, Index node)
      : criterion_(search.criterion),
        info_(search.info(node)),
        totals_(search.nodes[node].totals),
        parent_score_(criterion_.score(search.scales->to_real(totals_), info_).to_double()) {
    for (int c = 0; c < n; ++c) units_[c] = search.scales->channels[c].unit().to_double();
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
  bool passes_any(const Totals<n>* below, int count) const {
    std::uint64_t passed = 0, beyond = 0;
    for_each_split(below, count,
                   [&, bar = bar_](int, bool divides, std::uint64_t too_large, double numerator, double denominator) {
                     passed |= static_cast<std::uint64_t>(divides & !(numerator < bar * denominator));
                     beyond |= too_large;
                   });
    return (passed | beyond >> 52) != 0;
  }

  /// Writes the higher ceiling of the splits at each of those sums.
  void find_ceilings(const Totals<n>* below, int count, double* ceilings) const {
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
  void for_each_split(const Totals<n>* below, int count, Visit visit) const {
    const GainBoundFilter local = *this;
    const Totals<n> missing = totals_ - below[count - 1];
    for (int side = 0; side < (missing == Totals<n>{} ? 1 : 2); ++side) {
      const Totals<n> added = side == 0 ? Totals<n>{} : missing;
      for (int at = 0; at < count; ++at) {
        const Totals<n> totals = below[at] + added;
        const Doubles left = local.in_doubles(totals);
        const auto [numerator, denominator] =
            GainCeiling<C>::of(local.criterion_, left, local.whole_ - left, local.info_);
        const std::int64_t weight = totals[S::weight], all = local.totals_[S::weight];
        const bool divides = (weight > 0) & (weight < all);
        constexpr double slack = 0x1p-900;  // outweighs what underflow can lose
        visit(at, divides, excess(totals), numerator + slack, denominator);
      }
    }
  }

  /// Before AVX-512 no instruction converts 64-bit integers, but smaller ones can be added to a double's own bits.
  Doubles in_doubles(const Totals<n>& totals) const {
    Doubles sums;
    for (int c = 0; c < n; ++c) sums[c] = (std::bit_cast<double>(bits_of(zero) + totals[c]) - zero) * units_[c];
    return sums;
  }

  /// Has one of its top 12 bits set if a sum is too large for that.
  static std::uint64_t excess(const Totals<n>& totals) {
    std::uint64_t bits = 0;
    for (int c = 0; c < n; ++c) bits |= (bits_of(zero) + totals[c]) ^ bits_of(zero);
    return bits;
  }

  C criterion_;
  NodeInfo info_;
  Totals<n> totals_;
  double parent_score_, best_gain_ = 0, bar_ = 0;
  Doubles units_, whole_;
};

}  // namespace hedgerow::inline v1::detail
