// A part that is made later than its owner, or dropped earlier.
#pragma once

#include <utility>

namespace hedgerow::inline v1::detail {

/// Owns one object or none. A std::optional or std::unique_ptr would compile about forty functions for each type.
template <class T>
class Box {
 public:
  Box() = default;
  Box(Box&& other) noexcept : held_(other.release()) {}
  template <class Derived>
  Box(Box<Derived>&& other) noexcept : held_(other.release()) {}
  Box& operator=(Box&& other) noexcept {
    T* taken = other.release();
    reset();
    held_ = taken;
    return *this;
  }
  ~Box() { delete held_; }

  template <class Made = T, class... Arguments>
  T& emplace(Arguments&&... arguments) {
    reset();
    held_ = new Made(std::forward<Arguments>(arguments)...);
    return *held_;
  }

  void reset() { delete release(); }

  T* release() {
    T* held = held_;
    held_ = nullptr;
    return held;
  }

  explicit operator bool() const { return held_ != nullptr; }
  T& operator*() const { return *held_; }
  T* operator->() const { return held_; }

 private:
  T* held_ = nullptr;
};

}  // namespace hedgerow::inline v1::detail
