// Arrays in a backend's memory.
#pragma once

#include <span>
#include <type_traits>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <class Items, class ValueT>
concept ItemsOf = std::is_same_v<typename Items::value_type, ValueT>;

}  // namespace detail

/// Owns an array in a backend's memory. It starts uninitialised. It can be moved, but never copies itself.
template <class ValueT, Backend BackendT>
class Buffer {
  static_assert(std::is_trivially_copyable_v<ValueT>,
                "a Buffer moves its items as bytes: use a trivially copyable type");

 public:
  /// The context must outlive it.
  explicit Buffer(DeviceContext<BackendT>& context, Index size = 0)
      : storage_(context.backend(), sizeof(ValueT), size) {}

  /// A copy of host memory, such as a std::vector. Blocks.
  template <detail::ItemsOf<ValueT> Items>
  Buffer(DeviceContext<BackendT>& context, const Items& items) : Buffer(context, static_cast<Index>(items.size())) {
    if (storage_.size > 0) context.backend().copy(items.data(), sizeof(ValueT) * storage_.size, storage_.data);
    context.synchronize();
  }

  Index size() const { return storage_.size; }
  Index capacity() const { return storage_.capacity; }
  /// The host can read these only if the backend is the CPU. Use `context.download(buffer.span())`.
  ValueT* data() { return static_cast<ValueT*>(storage_.data); }
  const ValueT* data() const { return static_cast<const ValueT*>(storage_.data); }
  std::span<ValueT> span() { return {data(), static_cast<std::size_t>(storage_.size)}; }
  std::span<const ValueT> span() const { return {data(), static_cast<std::size_t>(storage_.size)}; }

  /// Changes the size. It keeps the memory if that is large enough, and otherwise the contents are lost.
  void reset(Index size) { storage_.reset(size); }

  /// Resizes, keeping the contents.
  void extend(Index size) { storage_.extend(size); }

  void swap(Buffer& other) noexcept { storage_.swap(other.storage_); }

 private:
  detail::Storage<BackendT> storage_;
};

template <Backend BackendT, class Items>
Buffer(DeviceContext<BackendT>&, const Items&) -> Buffer<typename Items::value_type, BackendT>;

namespace detail {

/// Sets the items from `first` on. Unlike the context's, it needs no std::span of their type.
template <class ValueT, Backend BackendT>
void fill(DeviceContext<BackendT>& context, Buffer<ValueT, BackendT>& items, const std::type_identity_t<ValueT>& value,
          Index first = 0) {
  context.for_each(items.size() - first, Fill<ValueT>{items.data() + first, value}, Fill<ValueT>::grain);
}

/// Blocks.
template <class ValueT, Backend BackendT>
HostArray<ValueT> download(DeviceContext<BackendT>& context, const ValueT* items, Index count) {
  HostArray<ValueT> result(count);
  context.download(items, count, result.data());
  return result;
}

template <class ValueT, Backend BackendT>
HostArray<ValueT> download(DeviceContext<BackendT>& context, const Buffer<ValueT, BackendT>& items) {
  return download(context, items.data(), items.size());
}

}  // namespace detail

}  // namespace hedgerow::inline v1
