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
    if (!ascend(cuts)) refuse(cuts);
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
  std::span<const float> of_all_features() const { return values_; }

  void reserve(Index count, Index bins) {
    categorical_.reserve(count);
    offsets_.reserve(count + 1);
    values_.reserve(bins);
  }
  /// @endcond

 private:
  static bool may_follow(float previous, float cut) {
    const bool rises = detail::key_of(cut) > detail::key_of(previous);
    const bool is_in_range = detail::key_of(cut) <= detail::key_of(detail::largest_float);
    return rises & is_in_range;
  }

  /// Without a branch, since a wide table has millions.
  static bool ascend(std::span<const float> cuts) {
    int faults = cuts.empty() || may_follow(-detail::largest_float, cuts[0]) ? 0 : 1;
    for (std::size_t at = 1; at < cuts.size(); ++at) faults += may_follow(cuts[at - 1], cuts[at]) ? 0 : 1;
    return faults == 0;
  }

  void refuse(std::span<const float> cuts) const {
    for (float previous = -detail::largest_float; const float cut : cuts) {
      require(may_follow(previous, cut), "feature ", features(), " has the cut ", cut, " after ", previous,
              ": cuts must be finite and ascending");
      previous = cut;
    }
  }

  void end_feature(bool categorical) {
    offsets_.push_back(detail::length(values_));
    categorical_.push_back(categorical ? 1 : 0);
  }

  std::vector<int> categorical_;
  std::vector<Index> offsets_ = {0};
  std::vector<float> values_;
};

}  // namespace hedgerow::inline v1
