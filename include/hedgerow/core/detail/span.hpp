// Borrowed items that follow one another.
#pragma once

#include <cstddef>
#include <type_traits>

#include <hedgerow/core/detail/indices.hpp>

namespace hedgerow::inline v1::detail {

template <class Items, class T>
concept HoldsItems = requires(Items items, T* first) { first = items.data(); };

/// For types that no public function takes a std::span of. Making one of those checks the iterator concepts, which
/// for each type takes as long as compiling twenty functions.
template <class T>
class Span {
 public:
  using value_type = std::remove_const_t<T>;

  Span() = default;
  HEDGEROW_HOST_DEVICE constexpr Span(T* items, std::size_t count) : data_(items), size_(count) {}

  template <std::size_t Count>
  HEDGEROW_HOST_DEVICE constexpr Span(T (&items)[Count]) : data_(items), size_(Count) {}

  /// All of a Buffer, an array, a vector or another span. It is for the host.
  template <HoldsItems<T> Items>
    requires(!std::is_same_v<std::remove_cvref_t<Items>, Span>)
  Span(Items&& items) : data_(items.data()), size_(items.size()) {}

  HEDGEROW_HOST_DEVICE constexpr std::size_t size() const { return size_; }
  HEDGEROW_HOST_DEVICE constexpr bool empty() const { return size_ == 0; }
  HEDGEROW_HOST_DEVICE constexpr T* data() const { return data_; }
  HEDGEROW_HOST_DEVICE constexpr T* begin() const { return data_; }
  HEDGEROW_HOST_DEVICE constexpr T* end() const { return data_ + size_; }
  HEDGEROW_HOST_DEVICE constexpr T& operator[](std::size_t at) const { return data_[in_bounds(at, size_)]; }

  HEDGEROW_HOST_DEVICE constexpr Span subspan(std::size_t first, std::size_t count) const {
    return {data_ + first, in_bounds(count, size_ - in_bounds(first, size_ + 1) + 1)};
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace hedgerow::inline v1::detail
