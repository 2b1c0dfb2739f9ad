// Features with so few codes that four of them can share a histogram of 256 cells, and so one addition for each row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/data/bin_layout.hpp>

namespace hedgerow::inline v1::detail {

/// A joint code has a digit for each of up to four features, of which the first is the lowest.
class JointCodes {
 public:
  /// Whether it can serve each four of a group of eight, and would save additions.
  static bool suit(std::span<const FeatureBins> group) {
    return length(group) > 4 && JointCodes(group, 0).codes_ <= 256 && JointCodes(group, 4).codes_ <= 256;
  }

  /// Turns the joint cells, which are in the place of the first feature of each four, into every feature's own.
  static void separate(std::span<const FeatureBins> group, std::uint64_t* cells, Index feature_cells) {
    for (Index first = 0; first < length(group); first += 4) {
      std::uint64_t* joint = cells + first * feature_cells;
      // Summing over the highest digit leaves the joint cells of the other features.
      Index codes = JointCodes(group, first).codes_;
      for (Index k = lesser<Index>(3, length(group) - first - 1); k > 0; --k) {
        codes /= group[first + k].codes;
        for (Index digit = 0; digit < group[first + k].codes; ++digit) {
          std::uint64_t total = 0;
          for (Index rest = 0; rest < codes; ++rest) {
            const std::uint64_t cell = std::exchange(joint[digit * codes + rest], 0);
            total += cell;
            joint[rest] += cell;
          }
          joint[k * feature_cells + digit] = total;
        }
      }
    }
  }

  JointCodes(std::span<const FeatureBins> group, Index first) {
    for (Index k = 0; k < 4 && first + k < length(group); ++k) {
      places_ |= static_cast<std::uint32_t>(codes_) << 8 * (3 - k);
      codes_ *= group[first + k].codes;
    }
  }

  /// From a byte for each feature. The product's top byte is the sum of each code times its place.
  std::uint32_t operator()(std::uint32_t four) const { return four * places_ >> 24; }

 private:
  Index codes_ = 1;
  std::uint32_t places_ = 0;
};

}  // namespace hedgerow::inline v1::detail
