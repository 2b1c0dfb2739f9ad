// A parallel, stable sort of unsigned keys.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include <hedgerow/backend/detail/storage.hpp>
#include <hedgerow/core/detail/indices.hpp>

namespace hedgerow::inline v1::detail {

/// Least significant digit first, passing over bits that no two keys differ in. Each worker counts and then moves its
/// own part of the items. `cpu` supplies memory and `for_each_task`.
template <class Cpu, class Key, class Value>
void radix_sort(Cpu& cpu, std::span<Key> keys, std::span<Value> values) {
  constexpr int digit_bits = 10;
  constexpr Index digits = Index{1} << digit_bits;
  const Index count = length(keys), parts = std::clamp<Index>(count / 16384, 1, cpu.workers());
  const Scratch<Key, Cpu> other_keys(cpu, count);
  const Scratch<Value, Cpu> other_values(cpu, count);
  const Scratch<Index, Cpu> places(cpu, parts * digits);

  Key differing = 0;
  for (const Key key : keys) differing |= key ^ keys[0];
  struct Side {
    Key* keys;
    Value* values;
  };
  Side from{keys.data(), values.data()}, to{other_keys.data, other_values.data};
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(Key{digits - 1} << shift);
    const auto for_each_item = [&](auto visit) {
      cpu.for_each_task(parts, [&, shift](Index part, int) {
        const Key* source = from.keys;
        Index* own = places.data + part * digits;
        for (Index i = count * part / parts, end = count * (part + 1) / parts; i < end; ++i) {
          visit(own[source[i] >> shift & (digits - 1)], i);
        }
      });
    };
    std::memset(places.data, 0, parts * digits * sizeof(Index));
    for_each_item([](Index& place, Index) { ++place; });
    for (Index digit = 0, next = 0; digit < digits; ++digit) {
      for (Index part = 0; part < parts; ++part) {
        const Index found = std::exchange(places.data[part * digits + digit], next);
        next += found;
      }
    }
    for_each_item([from, to](Index& place, Index i) {
      const Index at = place++;
      to.keys[at] = from.keys[i];
      to.values[at] = from.values[i];
    });
    std::swap(from, to);
  }
  if (from.keys == keys.data()) return;
  std::memcpy(keys.data(), from.keys, count * sizeof(Key));
  std::memcpy(values.data(), from.values, count * sizeof(Value));
}

}  // namespace hedgerow::inline v1::detail
