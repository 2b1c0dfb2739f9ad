// A backend written outside the library, with the primitives and nothing else. It takes the items backwards, and says
// that its memory is a device's, so the library must copy to and from it as it would for a GPU.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <new>
#include <span>
#include <utility>

#include <hedgerow/backend/backend.hpp>

struct MinimalBackend {
  struct Options {};
  static constexpr hedgerow::Memory memory = hedgerow::Memory::device;

  explicit MinimalBackend(Options) {}

  /// The garbage shows up any reliance on cleared memory.
  void* allocate(std::size_t bytes) { return std::memset(::operator new(bytes, std::align_val_t{64}), 0xa5, bytes); }
  void deallocate(void* pointer, std::size_t) { ::operator delete(pointer, std::align_val_t{64}); }
  void copy(const void* from, std::size_t bytes, void* to) { std::memcpy(to, from, bytes); }
  void synchronize() {}

  template <class Functor>
  void for_each_share(hedgerow::Index count, const Functor& functor, hedgerow::Index) {
    constexpr hedgerow::Index lanes = 7;
    for (hedgerow::Index lane = std::min(lanes, count); lane-- > 0;) functor(hedgerow::Share{lane, count, lanes});
  }

  template <class T, class Map, class Combine>
  void reduce(hedgerow::Index count, const Map& map, Combine combine, T total, T* out) {
    while (count-- > 0) total = combine(map(count), total);
    *out = total;
  }

  template <class T, class Map>
  void exclusive_scan(hedgerow::Index count, const Map& map, T* out) {
    *out = T{};
    for (hedgerow::Index item = 0; item < count; ++item) out[item + 1] = out[item] + map(item);
  }

  template <class Key, class Value>
  void sort(std::span<Key> keys, std::span<Value> values) {
    std::multimap<Key, Value> sorted;
    for (std::size_t i = 0; i < keys.size(); ++i) sorted.emplace(keys[i], values[i]);
    for (std::size_t i = 0; const auto& [key, value] : sorted) {
      keys[i] = key;
      values[i++] = value;
    }
  }

  template <class T>
  HEDGEROW_HOST_DEVICE static T atomic_add(T* at, T value) {
    return std::exchange(*at, *at + value);
  }
  template <class T>
  HEDGEROW_HOST_DEVICE static void atomic_min(T* at, T value) {
    *at = std::min(*at, value);
  }
  template <class T>
  HEDGEROW_HOST_DEVICE static void atomic_max(T* at, T value) {
    *at = std::max(*at, value);
  }
};
