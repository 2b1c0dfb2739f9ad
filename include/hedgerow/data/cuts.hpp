// Where each feature's bins begin.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <hedgerow/core/errors.hpp>
#include <hedgerow/core/keys.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1 {

/// A value's code is the number of its feature's cuts that are not above it; code 0 is for missing values. The first
/// cut of every feature is the lowest float, so every present value has a bin, and a split at that cut separates the
/// missing values from all others with a finite threshold.
class Cuts {
 public:
  static constexpr int most_bins = 65535;

  /// Appends a feature, given the cuts after its first.
  void add_feature(std::span<const float> cuts) {
    detail::require(detail::length(cuts) < most_bins, "feature ", features(), " has ", cuts.size() + 1,
                    " bins: the most is ", most_bins);
    float previous = -detail::largest_float;
    for (const float cut : cuts) {
      detail::require(is_finite(cut) && detail::key_of(cut) > detail::key_of(previous), "feature ", features(),
                      " has the cut ", cut, " after ", previous, ": cuts must be finite and ascending");
      previous = cut;
    }
    values_.push_back(-detail::largest_float);
    values_.insert(values_.end(), cuts.begin(), cuts.end());
    offsets_.push_back(detail::length(values_));
  }

  Index features() const { return detail::length(offsets_) - 1; }

  /// The lowest value of each of the feature's bins.
  std::span<const float> operator[](Index feature) const {
    return std::span(values_).subspan(offsets_[feature], offsets_[feature + 1] - offsets_[feature]);
  }

  bool operator==(const Cuts&) const = default;

 private:
  std::vector<Index> offsets_ = {0};
  std::vector<float> values_;
};

}  // namespace hedgerow::inline v1
