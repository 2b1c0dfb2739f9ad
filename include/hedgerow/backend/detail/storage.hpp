// The part of a Buffer that does not depend on the type of its items, and so is compiled once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <hedgerow/core/detail/indices.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

/// Freeing is ordered like all else, so this may end before the work that uses it.
template <class BackendT>
struct Storage {
  Storage(BackendT& owner, Index bytes_each, Index count) : backend(&owner), item_bytes(bytes_each) { reset(count); }
  Storage(Storage&& other) noexcept : backend(other.backend), item_bytes(other.item_bytes) { swap(other); }
  Storage& operator=(Storage&& other) noexcept {
    Storage(std::move(other)).swap(*this);
    return *this;
  }
  ~Storage() { release(); }

  void reset(Index count) {
    check(count);
    if (count > capacity) {
      release();
      data = backend->allocate(bytes(count));
      capacity = count;
    }
    size = count;
  }

  void extend(Index count) {
    check(count);
    if (count > capacity) {
      Storage larger(*backend, item_bytes, max(count, capacity + capacity / 2));
      if (size > 0) backend->copy(data, bytes(size), larger.data);
      swap(larger);
    }
    size = count;
  }

  /// Both have items of one size.
  void swap(Storage& other) noexcept {
    std::swap(backend, other.backend);
    std::swap(data, other.data);
    std::swap(size, other.size);
    std::swap(capacity, other.capacity);
  }

  BackendT* backend;
  Index item_bytes;
  void* data = nullptr;
  Index size = 0, capacity = 0;

 private:
  std::size_t bytes(Index count) const { return static_cast<std::size_t>(count * item_bytes); }

  void check(Index count) const {
    Index product = 0;
    require(count >= 0 && !__builtin_mul_overflow(count, item_bytes, &product), "a buffer cannot hold ", count,
            " items");
  }

  void release() noexcept {
    if (data != nullptr) backend->deallocate(data, bytes(capacity));
    data = nullptr;
    size = capacity = 0;
  }
};

/// A primitive's own memory.
template <class ValueT, class BackendT>
struct Scratch {
  Scratch(BackendT& backend, Index count) : storage(backend, sizeof(ValueT), count) {}

  Storage<BackendT> storage;
  ValueT* data = static_cast<ValueT*>(storage.data);
};

}  // namespace hedgerow::inline v1::detail
