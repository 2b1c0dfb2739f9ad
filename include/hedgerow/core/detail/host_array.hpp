// A growing array in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include <hedgerow/core/detail/indices.hpp>

namespace hedgerow::inline v1::detail {

/// The part of a HostArray that does not depend on the type of its items.
struct HostRoom {
  /// Moves `count` items to memory that holds none.
  using Relocate = void (*)(void* from, std::size_t count, void* to);

  HostRoom() = default;
  HostRoom(HostRoom&& other) noexcept { swap(other); }
  ~HostRoom() { ::operator delete(data); }

  void swap(HostRoom& other) noexcept {
    std::swap(data, other.data);
    std::swap(size, other.size);
    std::swap(capacity, other.capacity);
  }

  /// Without `relocate`, the items move as bytes.
  void reserve(std::size_t count, std::size_t item_bytes, Relocate relocate = nullptr) {
    if (count <= capacity) return;
    count = max(count, 2 * capacity);
    if (count > PTRDIFF_MAX / item_bytes) throw std::bad_alloc();
    void* larger = ::operator new(count * item_bytes);
    if (relocate != nullptr) relocate(data, size, larger);
    if (relocate == nullptr && size > 0) std::memcpy(larger, data, size * item_bytes);
    ::operator delete(data);
    data = larger;
    capacity = count;
  }

  void* data = nullptr;
  std::size_t size = 0, capacity = 0;
};

/// For the library's own types, of which a trainer has dozens: a std::vector would compile about eighty functions for
/// each. It can be moved but not copied. No argument may refer to one of its items.
template <class ValueT>
class HostArray {
 public:
  using value_type = ValueT;

  HostArray() = default;
  explicit HostArray(std::size_t count) { resize(count); }
  HostArray(HostArray&&) noexcept = default;
  HostArray& operator=(HostArray&& other) noexcept {
    HostArray(std::move(other)).room_.swap(room_);
    return *this;
  }
  ~HostArray() {
    if constexpr (!std::is_trivially_copyable_v<ValueT>) clear();
  }

  constexpr std::size_t size() const { return room_.size; }
  bool empty() const { return room_.size == 0; }

  ValueT* data() { return static_cast<ValueT*>(room_.data); }
  const ValueT* data() const { return static_cast<const ValueT*>(room_.data); }
  ValueT* begin() { return data(); }
  const ValueT* begin() const { return data(); }
  ValueT* end() { return data() + room_.size; }
  const ValueT* end() const { return data() + room_.size; }

  ValueT& operator[](std::size_t at) { return data()[in_bounds(at, room_.size)]; }
  const ValueT& operator[](std::size_t at) const { return data()[in_bounds(at, room_.size)]; }
  ValueT& back() { return (*this)[room_.size - 1]; }

  void push_back(ValueT item) {
    new (static_cast<void*>(room_for(room_.size + 1))) ValueT(static_cast<ValueT&&>(item));
    ++room_.size;
  }

  template <class... Arguments>
  ValueT& emplace_back(Arguments&&... arguments) {
    auto* item = new (room_for(room_.size + 1)) ValueT(std::forward<Arguments>(arguments)...);
    ++room_.size;
    return *item;
  }

  void pop_back() { data()[--room_.size].~ValueT(); }

  void clear() {
    while (room_.size > 0) data()[--room_.size].~ValueT();
  }

  void resize(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<ValueT>);
    room_for(count);
    for (std::size_t at = room_.size; at < count; ++at) new (data() + at) ValueT();
    room_.size = count;
  }

 private:
  /// Returns the place after the last item.
  ValueT* room_for(std::size_t count) {
    static_assert(alignof(ValueT) <= alignof(std::max_align_t));
    if constexpr (std::is_trivially_copyable_v<ValueT>) {
      room_.reserve(count, sizeof(ValueT));
    } else {
      room_.reserve(count, sizeof(ValueT), relocate);
    }
    return static_cast<ValueT*>(room_.data) + room_.size;
  }

  static void relocate(void* from, std::size_t count, void* to) noexcept {
    for (std::size_t at = 0; at < count; ++at) {
      new (static_cast<ValueT*>(to) + at) ValueT(std::move(static_cast<ValueT*>(from)[at]));
      static_cast<ValueT*>(from)[at].~ValueT();
    }
  }

  HostRoom room_;
};

}  // namespace hedgerow::inline v1::detail
