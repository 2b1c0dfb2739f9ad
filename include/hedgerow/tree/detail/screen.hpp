// Ruling out, with vector instructions, the splits of a node that cannot be its best.
#pragma once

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
    const Totals<n> missing = totals_ - below[codes - 1];
    const Screen local = *this;
    std::uint64_t passed = 0;
    for (int code = 0; code < codes; ++code) passed |= local.passes(below[code]);
    if (missing == Totals<n>{}) return passed != 0;
    for (int code = 0; code < codes; ++code) passed |= local.passes(below[code] + missing);
    return passed != 0;
  }

  /// Zero if the split with these sums on its left is sure to be worse.
  std::uint64_t passes(const Totals<n>& left) const {
    const auto [numerator, denominator] = ceiling(left);
    const bool divides = (left[S::weight] > 0) & (left[S::weight] < totals_[S::weight]);
    return out_of_range(left) | static_cast<std::uint64_t>(divides & !(numerator + 0x1p-900 < bar_ * denominator));
  }

  std::pair<double, double> ceiling(const Totals<n>& totals) const {
    const Doubles left = in_doubles(totals);
    return GainCeiling<C>::of(criterion_, left, whole_ - left, info_);
  }

 private:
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
