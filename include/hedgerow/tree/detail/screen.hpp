// Ruling out, with vector instructions, the splits of a node that cannot be its best.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <hedgerow/tree/detail/split_search.hpp>

namespace hedgerow::inline v1::detail {

template <class C, int N>
concept HasCeiling = requires(const C criterion, Channels<double, N> sums, NodeInfo node) {
  GainCeiling<C>::of(criterion, sums, sums, node);
};

template <class S, class C>
class Screen {
  static constexpr int n = S::channels;
  using Doubles = Channels<double, n>;

 public:
  Screen(const SplitSearch<S, C>& search, Index node)
      : criterion_(search.criterion),
        info_(search.nodes[node].info(search.regularisation)),
        totals_(search.nodes[node].totals),
        parent_score_(criterion_.score(search.scales->to_real(totals_), info_).to_double()) {
    for (int c = 0; c < n; ++c) units_[c] = search.scales->channels[c].unit().to_double();
    whole_ = in_doubles(totals_);
    raise_to(0);
  }

  /// Takes note of a split that has been admitted.
  void raise_to(Real gain) {
    best_gain_ = greater(best_gain_, gain.to_double());
    if (out_of_range(totals_) == 0)
      bar_ = best_gain_ + parent_score_ - (best_gain_ + __builtin_fabs(parent_score_)) * 0x1p-40;
  }

  /// Whether any split may be as good as the best so far. `below` has the sum of the present values up to each code.
  bool passes_any(const Totals<n>* below, int codes) const {
    std::uint64_t passed = 0;
    for_each_split(below, codes, [&passed, bar = bar_](int, double numerator, double denominator) {
      passed |= static_cast<std::uint64_t>(!(numerator < bar * denominator));
    });
    return passed != 0;
  }

  /// Writes, for each code, the higher ceiling of the splits after it.
  void find_ceilings(const Totals<n>* below, int codes, double* ceilings) const {
    std::fill_n(ceilings, codes, 0);
    for_each_split(below, codes, [ceilings](int code, double numerator, double denominator) {
      const double ceiling = numerator / denominator;
      ceilings[code] = std::bit_cast<double>(greater(bits_of(ceiling), bits_of(ceilings[code])));  // a NaN is highest
    });
  }

  bool passes(double ceiling) const { return !(ceiling < bar_); }

 private:
  /// Calls `visit(code, numerator, denominator)` without a branch. A split with an empty side has a ceiling of zero,
  /// and one whose sums are too large for `in_doubles` an infinite one.
  template <class Visit>
  void for_each_split(const Totals<n>* below, int codes, Visit visit) const {
    const Screen local = *this;
    const Totals<n> missing = totals_ - below[codes - 1];
    for (int side = 0; side < (missing == Totals<n>{} ? 1 : 2); ++side) {
      const Totals<n> added = side == 0 ? Totals<n>{} : missing;
      for (int code = 0; code < codes; ++code) {
        const Totals<n> totals = below[code] + added;
        const Doubles left = local.in_doubles(totals);
        const auto [numerator, denominator] =
            GainCeiling<C>::of(local.criterion_, left, local.whole_ - left, local.info_);
        const bool divides = (totals[S::weight] > 0) & (totals[S::weight] < local.totals_[S::weight]);
        visit(code, pick(divides, numerator + 0x1p-900, 0),  // which outweighs what underflow can lose
              pick(divides, pick(out_of_range(totals) == 0, denominator, 0), 1));
      }
    }
  }

  static double pick(bool first, double a, double b) {
    const std::uint64_t mask = 0 - static_cast<std::uint64_t>(first);
    return std::bit_cast<double>((bits_of(a) & mask) | (bits_of(b) & ~mask));
  }

  /// Before AVX-512 no instruction converts 64-bit integers, but smaller ones can be added to a double's own bits.
  Doubles in_doubles(const Totals<n>& totals) const {
    constexpr double zero = 0x1.8p52;
    Doubles sums;
    for (int c = 0; c < n; ++c)
      sums[c] = (std::bit_cast<double>(std::bit_cast<std::uint64_t>(zero) + totals[c]) - zero) * units_[c];
    return sums;
  }

  static std::uint64_t out_of_range(const Totals<n>& totals) {
    std::uint64_t bits = 0;
    for (int c = 0; c < n; ++c) bits |= (totals[c] + (std::uint64_t{1} << 51)) >> 52;
    return bits;
  }

  C criterion_;
  NodeInfo info_;
  Totals<n> totals_;
  double parent_score_, best_gain_ = 0, bar_ = 0;
  Doubles units_, whole_;
};

}  // namespace hedgerow::inline v1::detail
