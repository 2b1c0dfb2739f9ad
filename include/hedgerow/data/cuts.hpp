// Where each feature's bins begin.
#pragma once

#include <span>
#include <vector>

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/messages.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1 {

/// A value's code is the number of its feature's cuts that are not above it; code 0 is for missing values. The first
/// cut of a numeric feature is the lowest float, so every present value has a bin, and a split at that cut separates
/// the missing values from all others with a finite threshold.
class Cuts {
 public:
  static constexpr int most_bins = 65535;                 ///< The limit for one feature.
  static constexpr Index most_features = Index{1} << 29;  ///< The limit for a table.

  /// Appends a feature, given the cuts after its first.
  void add_feature(std::span<const float> cuts) {
    require(detail::length(cuts) < most_bins, "feature ", features(), " has ", cuts.size() + 1, " bins: the most is ",
            most_bins);
    float previous = -detail::largest_float;
    for (const float cut : cuts) {
      require(is_finite(cut) && detail::key_of(cut) > detail::key_of(previous), "feature ", features(), " has the cut ",
              cut, " after ", previous, ": cuts must be finite and ascending");
      previous = cut;
    }
    values_.push_back(-detail::largest_float);
    values_.insert(values_.end(), cuts.begin(), cuts.end());
    end_feature(false);
  }

  /// Appends a categorical feature, whose cuts are its codes: 0, 1, 2 and so on.
  void add_categories(int levels) {
    require(levels > 0 && levels <= most_bins, "feature ", features(), " has ", levels, " categories: it needs 1 to ",
            most_bins);
    for (int code = 0; code < levels; ++code) values_.push_back(static_cast<float>(code));
    end_feature(true);
  }

  /// Whether the feature was added by `add_categories`.
  bool categorical(Index feature) const { return categorical_[feature] != 0; }

  Index features() const { return detail::length(offsets_) - 1; }

  Index total_bins() const { return offsets_.back(); }  ///< Of all features, without their codes for missing values.

  /// The lowest value of each of the feature's bins.
  std::span<const float> operator[](Index feature) const {
    return {values_.data() + offsets_[feature], static_cast<std::size_t>(offsets_[feature + 1] - offsets_[feature])};
  }

  bool operator==(const Cuts&) const = default;

  /// @cond the library's own
  void reserve(Index count, Index bins) {
    categorical_.reserve(count);
    offsets_.reserve(count + 1);
    values_.reserve(bins);
  }
  /// @endcond

 private:
  void end_feature(bool categorical) {
    offsets_.push_back(detail::length(values_));
    categorical_.push_back(categorical ? 1 : 0);
  }

  std::vector<int> categorical_;
  std::vector<Index> offsets_ = {0};
  std::vector<float> values_;
};

}  // namespace hedgerow::inline v1
