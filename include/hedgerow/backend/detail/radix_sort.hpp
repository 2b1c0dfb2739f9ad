// A parallel, stable sort of unsigned keys.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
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
  const Scratch<std::array<Index, digits>, Cpu> places(cpu, parts);

  Key differing = 0;
  for (const Key key : keys) differing |= key ^ keys[0];
  std::pair from{keys.data(), values.data()}, to{other_keys.data, other_values.data};
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(Key{digits - 1} << shift);
    const auto for_each_item = [&](auto visit) {
      cpu.for_each_task(parts, [&, shift](Index part, int) {
        const Key* source = from.first;
        for (Index i = count * part / parts, end = count * (part + 1) / parts; i < end; ++i) {
          visit(places.data[part][source[i] >> shift & (digits - 1)], i);
        }
      });
    };
    std::fill_n(places.data, parts, std::array<Index, digits>{});
    for_each_item([](Index& place, Index) { ++place; });
    for (Index digit = 0, next = 0; digit < digits; ++digit) {
      for (Index part = 0; part < parts; ++part) {
        const Index found = std::exchange(places.data[part][digit], next);
        next += found;
      }
    }
    for_each_item([from, to](Index& place, Index i) {
      const Index at = place++;
      to.first[at] = from.first[i];
      to.second[at] = from.second[i];
    });
    std::swap(from, to);
  }
  if (from.first == keys.data()) return;
  std::copy_n(from.first, count, keys.data());
  std::copy_n(from.second, count, values.data());
}

}  // namespace hedgerow::inline v1::detail
