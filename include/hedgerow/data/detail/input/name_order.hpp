// A list of names in byte order, for looking them up and for choices that must not depend on how they were listed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <hedgerow/core/detail/keyed.hpp>

namespace hedgerow::inline v1::detail {

/// It borrows the names. Equal ones keep their order.
class NameOrder {
 public:
  explicit NameOrder(std::span<const std::string> names) : names_(names) {
    for (Index place = 0; place < length(names); ++place) sorted_.push_back({prefix_of(names[place]), place});
    const auto before = [&](const Keyed& a, const Keyed& b) {
      const int order = a.key == b.key ? names[a.item].compare(names[b.item]) : 0;
      return order != 0 ? order < 0 : a < b;
    };
    if (!std::is_sorted(sorted_.begin(), sorted_.end(), before)) std::sort(sorted_.begin(), sorted_.end(), before);
  }

  Index size() const { return length(sorted_); }

  /// The place in the list of the name that has so many before it.
  Index operator[](Index rank) const { return sorted_[rank].item; }

  /// Whether that name equals the one before it.
  bool repeats(Index rank) const { return rank > 0 && names_[(*this)[rank]] == names_[(*this)[rank - 1]]; }

  /// Where the name first comes in the list, or the list's length.
  Index place_of(std::string_view name) const {
    const Index prefix = prefix_of(name);
    const Index rank = partition_point(0, size(), [&](Index at) {
      return sorted_[at].key != prefix ? sorted_[at].key < prefix : names_[(*this)[at]] < name;
    });
    return rank < size() && names_[(*this)[rank]] == name ? (*this)[rank] : size();
  }

 private:
  /// The first seven bytes as a number, which settles most comparisons without a look at the names.
  static Index prefix_of(std::string_view name) {
    Index prefix = 0;
    for (std::size_t at = 0; at < 7; ++at)
      prefix = prefix << 8 | (at < name.size() ? static_cast<std::uint8_t>(name[at]) : 0);
    return prefix;
  }

  std::span<const std::string> names_;
  HostArray<Keyed> sorted_;
};

}  // namespace hedgerow::inline v1::detail
