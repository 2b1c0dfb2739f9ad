// Bins for the means of a feature's categories.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1::detail {

/// The bin whose categories lie furthest from their mean, by weight, is cut there, until there are enough. Quantiles
/// would instead hide a few extreme categories among many ordinary ones.
class MeanBins {
 public:
  /// With as many bins as a numeric feature has, trees would tell a category's folds apart, and learn their labels.
  static constexpr Index count = 32;

  /// A key is a mean's, and an item its category's weight, which is positive.
  explicit MeanBins(HostArray<Keyed> means) : means_(std::move(means)) {
    sort_by_key(means_);
    HostArray<Bin> bins;
    bins.push_back(bin_of(0, length(means_)));
    const auto narrower = [](const Bin& a, const Bin& b) { return a.deviation < b.deviation; };
    while (length(bins) < count) {
      Bin* widest = std::max_element(bins.begin(), bins.end(), narrower);
      const Bin whole = *widest;
      if (!(whole.deviation > 0)) break;
      *widest = bin_of(whole.begin, whole.cut);
      bins.push_back(bin_of(whole.cut, whole.end));
      // Midway, so that the folds of a heavy category seldom fall on both sides.
      const float middle = ((mean_at(whole.cut - 1) + mean_at(whole.cut)) / 2).to_float();
      cuts_.push_back({max<Index>(key_of(middle), means_[whole.cut - 1].key + 1), 0});
    }
    sort_by_key(cuts_);
  }

  std::uint8_t operator()(float mean) const {
    const Index key = key_of(mean);
    return static_cast<std::uint8_t>(partition_point(0, length(cuts_), [&](Index at) { return cuts_[at].key <= key; }));
  }

 private:
  /// A range of the means.
  struct Bin {
    Index begin, cut, end;
    Real deviation = 0;  // the weighted sum of the distances from the centre, below the cut
  };

  Real mean_at(Index at) const { return value_of(static_cast<Key>(means_[at].key)); }

  Real weight_at(Index at) const { return static_cast<double>(means_[at].item); }

  Bin bin_of(Index begin, Index end) const {
    Bin bin{begin, begin, end};
    if (begin == end) return bin;
    Real sum = 0, weight = 0;
    for (Index at = begin; at < end; ++at) {
      sum += mean_at(at) * weight_at(at);
      weight += weight_at(at);
    }
    const Real centre = clamp(sum / weight, mean_at(begin), mean_at(end - 1));
    for (; mean_at(bin.cut) < centre; ++bin.cut) bin.deviation += (centre - mean_at(bin.cut)) * weight_at(bin.cut);
    return bin;
  }

  HostArray<Keyed> means_, cuts_;
};

}  // namespace hedgerow::inline v1::detail
