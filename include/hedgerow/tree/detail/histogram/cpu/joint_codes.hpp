// Features with so few codes that four of them can share a histogram of 256 cells, and so one addition for each row.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/data/bin_layout.hpp>

namespace hedgerow::inline v1::detail {

/// A joint code has a digit for each of up to four features, of which the first is the highest. Its cells take the
/// place of the last one's.
class JointCodes {
 public:
  /// Whether it can serve each four of a group of eight, and would save additions.
  static bool suit(std::span<const FeatureBins> group) {
    return length(group) > 4 && JointCodes(group.first(4)).codes_ <= 256 && JointCodes(group.subspan(4)).codes_ <= 256;
  }

  explicit JointCodes(std::span<const FeatureBins> features) : features_(features) {
    for (Index k = last(); k >= 0; --k) {
      places_ |= static_cast<std::uint32_t>(codes_) << 8 * (3 - k);
      codes_ *= features[k].codes;
    }
  }

  Index last() const { return length(features_) - 1; }

  /// Turns the joint cells into every feature's own. Summing over the highest digit leaves the joint cells of the rest.
  void separate(std::uint64_t* cells, Index feature_cells) const {
    std::uint64_t* joint = cells + last() * feature_cells;
    for (Index k = 0, codes = codes_; k < last(); ++k) {
      codes /= features_[k].codes;
      for (Index digit = 0; digit < features_[k].codes; ++digit) {
        for (Index rest = 0; rest < codes; ++rest) {
          const std::uint64_t cell = std::exchange(joint[digit * codes + rest], 0);
          cells[k * feature_cells + digit] += cell;
          joint[rest] += cell;
        }
      }
    }
  }

  /// From a byte for each feature. The product's top byte is the sum of each code times its place. Its lower
  /// bytes have the same codes times smaller places, so nothing carries.
  std::uint32_t operator()(std::uint32_t four) const { return four * places_ >> 24; }

 private:
  std::span<const FeatureBins> features_;
  Index codes_ = 1;
  std::uint32_t places_ = 0;
};

}  // namespace hedgerow::inline v1::detail
