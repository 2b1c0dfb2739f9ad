// Groups of threads that share memory and wait for one another, which a backend may offer beside the primitives.
#pragma once

#include <concepts>
#include <cstdint>

#include <hedgerow/backend/backend.hpp>

namespace hedgerow::inline v1 {

/// Values combined over some lanes of a group, starting from a value-initialised one.
template <class ValueT>
struct Scanned {
  ValueT before;  ///< Over the lanes below this one.
  ValueT total;   ///< Over all.
};

/// The least group, and the model for any other. A group's threads are called its *lanes*. Every lane makes the same
/// calls of `scan`, `any` and `wait`.
struct SingleThread {
  static constexpr bool is_single = true;  ///< False for any other kind of group.

  Index* memory = nullptr;  ///< What `own_memory` gives.

  HEDGEROW_HOST_DEVICE static constexpr int lanes() { return 1; }  ///< How many there are.
  HEDGEROW_HOST_DEVICE Index lane() const { return 0; }            ///< The number of this one.

  /// Combines the lanes' values in order. A value is made of 64-bit words. It also waits.
  template <class ValueT, class Combine>
  HEDGEROW_HOST_DEVICE Scanned<ValueT> scan(const ValueT& mine, Combine) const {
    return {ValueT{}, mine};
  }

  /// Whether it holds for any lane. It also waits.
  HEDGEROW_HOST_DEVICE bool any(bool holds) const { return holds; }

  /// These three change the group's own memory or the backend's, where other lanes may do the same meanwhile.
  HEDGEROW_HOST_DEVICE void set_bits(std::uint32_t& word, std::uint32_t bits) const { word |= bits; }
  HEDGEROW_HOST_DEVICE void add(std::int64_t& sum, std::int64_t value) const { sum += value; }
  /// Adds one, and returns what was there.
  HEDGEROW_HOST_DEVICE std::uint32_t count(std::uint32_t& counter) const { return counter++; }

  /// The `own_room` of its shape, uninitialised and aligned to 16 bytes.
  HEDGEROW_HOST_DEVICE Index* own_memory() const { return memory; }

  /// Afterwards each lane sees what the others have written.
  HEDGEROW_HOST_DEVICE void wait() const {}
};

/// What a loop asks of its groups.
struct GroupShape {
  static constexpr int fewest_lanes = 128;  ///< That a loop asks for.
  static constexpr int most_lanes = 512;

  int lanes = 256;     ///< A power of two. A backend may give fewer.
  Index own_room = 0;  ///< Of memory that is close to the group, in items of 8 bytes, and within the GroupLimits.
  Index grain = 1;     ///< As in a `for_each`.

  /// Whether it may run beside the loop before it, since neither touches what the other writes.
  bool overlaps = false;
};

/// What a device's groups can have.
struct GroupLimits {
  Index own_room = 0;  ///< The most for a GroupShape. It is at least 2,048.
  Index at_once = 1;   ///< About how many groups run at a time, if each takes all of that.
};

namespace detail {

/// A group's `add` where only atomics of 32 bits are quick. `add_half` returns what was there, which shows whether the
/// low half has wrapped, and so whether to carry. The sum is right once all lanes have finished adding.
template <class AddHalf>
HEDGEROW_DEVICE_ONLY void add_in_halves(std::int64_t& sum, std::int64_t value, AddHalf add_half) {
  auto* const halves = reinterpret_cast<std::uint32_t*>(&sum);
  const auto low = static_cast<std::uint32_t>(value);
  const std::uint32_t carry = add_half(halves[0], low) > ~low ? 1 : 0;
  add_half(halves[1], static_cast<std::uint32_t>(value >> 32) + carry);
}

}  // namespace detail

// clang-format off
/// A backend with groups of threads. It then sums histograms in the groups' own memory, and partitions rows and searches
/// for splits by group. On any other backend, a group is a SingleThread without memory.
///
///     GroupLimits group_limits() const;
///     // Calls job(group, item) on every lane of a group, for each item of a count that is not 0.
///     void for_each_group(Index count, const Job& job, GroupShape shape);
template <class BackendT>
concept HasThreadGroups =
  requires(BackendT b) { { b.group_limits() } -> std::same_as<GroupLimits>; } &&
  requires(BackendT b, Index count, detail::AnyFunctor job) { b.for_each_group(count, job, GroupShape{}); };
// clang-format on

}  // namespace hedgerow::inline v1
