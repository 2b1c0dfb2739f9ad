// Ranks the distinct names of a column by first sight. Every cell of text is looked up here, and std::unordered_map,
// with a division, a chain of nodes and a call to memcmp for each, took nearly half the time of a table of short names.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace cli {

/// A hash table with linear probing. It views the names, which must outlive it.
class NameRanks {
 public:
  /// In order of rank.
  std::span<const std::string_view> names() const { return names_; }

  std::optional<std::uint32_t> find(std::string_view name) const {
    if (slots_.empty()) return std::nullopt;
    const std::uint64_t hash = hash_of(name);
    for (std::size_t index = home_of(hash); slots_[index].rank != vacant; index = after(index)) {
      const Slot& slot = slots_[index];
      if (slot.hash != hash || names_[slot.rank].size() != name.size()) continue;
      if (name.size() <= sizeof hash || names_[slot.rank] == name) return slot.rank;
    }
    return std::nullopt;
  }

  /// Gives the next rank to a name that is not yet there.
  std::uint32_t add(std::string_view name) {
    const auto rank = static_cast<std::uint32_t>(names_.size());
    names_.push_back(name);
    // Most slots stay vacant, since each further probe is a mispredicted branch.
    if (4 * names_.size() > slots_.size()) {
      slots_.assign(std::max<std::size_t>(8, 2 * slots_.size()), {});
      for (std::uint32_t earlier = 0; earlier < rank; ++earlier) place(earlier);
    }
    place(rank);
    return rank;
  }

 private:
  static constexpr std::uint32_t vacant = UINT32_MAX;

  struct Slot {
    std::uint64_t hash = 0;
    std::uint32_t rank = vacant;
  };

  template <class Word>
  static std::uint64_t load(std::string_view name, std::size_t offset) {
    Word word;
    std::memcpy(&word, &name[offset], sizeof word);
    return word;
  }

  /// Loses nothing, and makes the top bits depend on all the others.
  static std::uint64_t mix(std::uint64_t bits) { return (bits ^ bits >> 32) * 0x9E37'79B9'7F4A'7C15; }

  /// Loads that overlap cover a name without passing its end. Up to 8 bytes fit whole, so two such names of one length
  /// are equal if their hashes are.
  static std::uint64_t hash_of(std::string_view name) {
    using std::uint8_t, std::uint32_t, std::uint64_t;
    const std::size_t size = name.size();
    if (size == 0) return 0;
    if (size < 4) {
      return mix(load<uint8_t>(name, 0) | load<uint8_t>(name, size / 2) << 8 | load<uint8_t>(name, size - 1) << 16);
    }
    if (size <= 8) return mix(load<uint32_t>(name, 0) | load<uint32_t>(name, size - 4) << 32);
    uint64_t hash = size;
    for (std::size_t offset = 0; offset + 8 < size; offset += 8) hash = mix(hash ^ load<uint64_t>(name, offset));
    return mix(hash ^ load<uint64_t>(name, size - 8));
  }

  std::size_t home_of(std::uint64_t hash) const { return hash >> (64 - std::countr_zero(slots_.size())); }
  std::size_t after(std::size_t index) const { return (index + 1) & (slots_.size() - 1); }

  void place(std::uint32_t rank) {
    const std::uint64_t hash = hash_of(names_[rank]);
    std::size_t index = home_of(hash);
    while (slots_[index].rank != vacant) index = after(index);
    slots_[index] = {hash, rank};
  }

  std::vector<std::string_view> names_;
  std::vector<Slot> slots_;  ///< None, or a power of two.
};

}  // namespace cli
