// Lets several CPU workers add to one histogram.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>

namespace hedgerow::inline v1::detail {

/// A lock covers a few hundred cells, so that many workers pass through a histogram one behind another. It is held for
/// microseconds, which is less than it takes to wake a thread, so nobody sleeps on it.
class CellLocks {
 public:
  /// Calls `add` while no other call for the same `first_cell` runs.
  template <class Add>
  void hold(const void* first_cell, const Add& add) {
    std::atomic_flag& held = locks_->all[reinterpret_cast<std::uintptr_t>(first_cell) % count].held;
    while (held.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    add();
    held.clear(std::memory_order_release);
  }

 private:
  struct alignas(64) Lock {
    std::atomic_flag held;
  };
  static constexpr std::uintptr_t count = 251;  // a prime, which spreads cells of any spacing
  struct Locks {
    Lock all[count];
  };

  std::unique_ptr<Locks> locks_{new Locks};
};

}  // namespace hedgerow::inline v1::detail
