// A growing array of plain items in host memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <vector>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

/// For the library's own types, of which a trainer has dozens. A std::vector would compile about eighty functions for
/// each, where these share those of one.
template <class T>
class HostArray {
 public:
  using value_type = T;

  HostArray() = default;
  explicit HostArray(std::size_t count) { resize(count); }

  constexpr std::size_t size() const { return bytes_.size() / sizeof(T); }
  bool empty() const { return bytes_.empty(); }

  T* data() { return reinterpret_cast<T*>(bytes_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(bytes_.data()); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size(); }
  const T* end() const { return data() + size(); }

  // Through the bytes, so that a build that checks a vector's bounds checks these.
  T& operator[](std::size_t at) { return reinterpret_cast<T&>(bytes_[at * sizeof(T)]); }
  const T& operator[](std::size_t at) const { return reinterpret_cast<const T&>(bytes_[at * sizeof(T)]); }
  T& back() { return (*this)[size() - 1]; }

  void push_back(T item) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignof(std::max_align_t));
    bytes_.resize(bytes_.size() + sizeof(T));
    std::memcpy(&bytes_[bytes_.size() - sizeof(T)], &item, sizeof(T));
  }

  void pop_back() { bytes_.resize(bytes_.size() - sizeof(T)); }
  void clear() { bytes_.clear(); }

  void resize(std::size_t count) {
    [[maybe_unused]] const std::size_t before = size();
    bytes_.resize(count * sizeof(T));
    if constexpr (!std::is_trivially_default_constructible_v<T>) {  // the others are zeros already
      for (std::size_t at = before; at < count; ++at) (*this)[at] = T();
    }
  }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace hedgerow::inline v1::detail
