// A SYCL work-group as a group of threads.
#pragma once

#include <cstdint>

#include <sycl/sycl.hpp>

#include <hedgerow/backend/thread_groups.hpp>

namespace hedgerow::inline v1::detail {

/// It orders nothing but itself. The cell may be in global or in local memory.
template <sycl::memory_scope Scope, class ValueT>
auto atomic_in(ValueT& cell) {
  return sycl::atomic_ref<ValueT, sycl::memory_order::relaxed, Scope>(cell);
}

struct WorkGroup {
  static constexpr bool is_single = false;
  static constexpr int most_lanes = 256, least_sub_group_lanes = 4;

  Index* memory;

  static int lanes() { return static_cast<int>(item().get_local_range(0)); }
  Index lane() const { return static_cast<Index>(item().get_local_id(0)); }

  /// Within each sub-group by shuffles, and then over their totals in local memory.
  template <class ValueT, class Combine>
  Scanned<ValueT> scan(ValueT through, Combine combine) const {
    struct Room {
      alignas(ValueT) std::int64_t words[most_lanes / least_sub_group_lanes * sizeof(ValueT) / 8];
    };
    Room& room = *sycl::ext::oneapi::group_local_memory_for_overwrite<Room>(item().get_group());
    auto* const of_sub_groups = reinterpret_cast<ValueT*>(room.words);
    const sycl::sub_group sub_group = item().get_sub_group();
    const std::uint32_t place = sub_group.get_local_linear_id(), size = sub_group.get_local_linear_range();
    for (std::uint32_t distance = 1; distance < size; distance *= 2) {
      const ValueT lower = sycl::shift_group_right(sub_group, through, distance);
      if (place >= distance) through = combine(lower, through);
    }
    if (place == size - 1) of_sub_groups[sub_group.get_group_linear_id()] = through;
    const ValueT before_in_sub_group = sycl::shift_group_right(sub_group, through, 1);
    wait();
    Scanned<ValueT> scanned{};
    for (std::uint32_t other = 0; other < sub_group.get_group_linear_range(); ++other) {
      if (other == sub_group.get_group_linear_id()) scanned.before = scanned.total;
      scanned.total = combine(scanned.total, of_sub_groups[other]);
    }
    if (place > 0) scanned.before = combine(scanned.before, before_in_sub_group);
    wait();
    return scanned;
  }

  bool any(bool holds) const {
    wait();
    return sycl::any_of_group(item().get_group(), holds);
  }

  void set_bits(std::uint32_t& word, std::uint32_t bits) const { atomic_in<scope>(word).fetch_or(bits); }

  void add(std::int64_t& sum, std::int64_t value) const {
    add_in_halves(sum, value,
                  [](std::uint32_t& half, std::uint32_t more) { return atomic_in<scope>(half).fetch_add(more); });
  }

  std::uint32_t count(std::uint32_t& counter) const { return atomic_in<scope>(counter).fetch_add(1); }
  Index* own_memory() const { return memory; }
  void wait() const { sycl::group_barrier(item().get_group()); }

 private:
  static constexpr sycl::memory_scope scope = sycl::memory_scope::work_group;

  static sycl::nd_item<1> item() { return sycl::ext::oneapi::this_work_item::get_nd_item<1>(); }
};

}  // namespace hedgerow::inline v1::detail
