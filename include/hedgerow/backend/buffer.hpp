// Arrays in a backend's memory.
#pragma once

#include <span>
#include <type_traits>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <class Items, class T>
concept ItemsOf = std::is_same_v<typename Items::value_type, T>;

}  // namespace detail

/// Owns an array in a backend's memory. It starts uninitialised. It can be moved, but never copies itself.
template <class T, Backend B>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "a Buffer moves its items as bytes: use a trivially copyable type");

 public:
  /// The context must outlive it.
  explicit Buffer(DeviceContext<B>& context, Index size = 0) : storage_(context.backend(), sizeof(T), size) {}

  /// A copy of host memory, such as a std::vector. Blocks.
  template <detail::ItemsOf<T> Items>
  Buffer(DeviceContext<B>& context, const Items& items) : Buffer(context, static_cast<Index>(items.size())) {
    if (storage_.size > 0) context.backend().copy(items.data(), sizeof(T) * storage_.size, storage_.data);
    context.synchronize();
  }

  Index size() const { return storage_.size; }          ///< How many items it has.
  Index capacity() const { return storage_.capacity; }  ///< How many it has room for.
  ///@{
  /// The items, in backend memory.
  T* data() { return static_cast<T*>(storage_.data); }
  const T* data() const { return static_cast<const T*>(storage_.data); }
  std::span<T> span() { return {data(), static_cast<std::size_t>(storage_.size)}; }
  std::span<const T> span() const { return {data(), static_cast<std::size_t>(storage_.size)}; }
  ///@}

  /// Changes the size. It keeps the memory if that is large enough, and otherwise the contents are lost.
  void reset(Index size) { storage_.reset(size); }

  /// The same, but keeps the contents.
  void extend(Index size) { storage_.extend(size); }

  /// Exchanges everything, without a copy.
  void swap(Buffer& other) noexcept { storage_.swap(other.storage_); }

 private:
  detail::Storage<B> storage_;
};

template <Backend B, class Items>
Buffer(DeviceContext<B>&, const Items&) -> Buffer<typename Items::value_type, B>;

namespace detail {

/// Sets the items from `first` on. Unlike the context's, it needs no std::span of their type.
template <class T, Backend B>
void fill(DeviceContext<B>& context, Buffer<T, B>& items, const std::type_identity_t<T>& value, Index first = 0) {
  context.for_each(items.size() - first, Fill<T>{items.data() + first, value}, Fill<T>::grain);
}

/// Blocks.
template <class T, Backend B>
HostArray<T> download(DeviceContext<B>& context, const T* items, Index count) {
  HostArray<T> result(count);
  context.copy(items, count, result.data());
  context.synchronize();
  return result;
}

template <class T, Backend B>
HostArray<T> download(DeviceContext<B>& context, const Buffer<T, B>& items) {
  return download(context, items.data(), items.size());
}

}  // namespace detail

}  // namespace hedgerow::inline v1
