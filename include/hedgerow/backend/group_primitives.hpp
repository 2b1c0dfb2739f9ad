// A prefix sum and a sort on groups of threads, for a backend whose platform does not bring its own.
#pragma once

#include <bit>
#include <span>
#include <utility>

#include <hedgerow/backend/detail/group/radix_sort.hpp>
#include <hedgerow/backend/detail/group/scan.hpp>
#include <hedgerow/backend/detail/storage.hpp>

namespace hedgerow::inline v1 {

/// As a Backend's `exclusive_scan`. Each group adds up a part of the items, and then scans it from the total before.
template <class BackendT, class ValueT, class Map>
void scan_on_groups(BackendT& backend, Index count, const Map& map, ValueT* out) {
  using detail::Load;
  using detail::ScanPart;
  const Index parts = detail::parts_for(count, backend.group_limits());
  if (parts == 1) return backend.for_each_group(1, ScanPart<ValueT, Map>{map, count, 1, nullptr, out, nullptr}, {});
  const detail::Scratch<ValueT, BackendT> totals(backend, parts), starts(backend, parts + 1);
  backend.for_each_group(parts, ScanPart<ValueT, Map>{map, count, parts, nullptr, nullptr, totals.data}, {});
  backend.for_each_group(1, ScanPart<ValueT, Load<ValueT>>{{totals.data}, parts, 1, nullptr, starts.data, nullptr}, {});
  backend.for_each_group(parts, ScanPart<ValueT, Map>{map, count, parts, starts.data, out, nullptr}, {});
}

/// As a Backend's `sort`. It is a radix sort from the lowest digit, which passes over bits that no two keys differ in.
/// It blocks.
template <class BackendT, class Key, class Value>
void sort_on_groups(BackendT& backend, std::span<Key> keys, std::span<Value> values) {
  using Pass = detail::RadixPass<Key, Value>;
  if (keys.size() < 2) return;
  const Index count = detail::length(keys), parts = detail::parts_for(count, backend.group_limits());
  const detail::Scratch<Key, BackendT> other_keys(backend, count);
  const detail::Scratch<Value, BackendT> other_values(backend, count);
  const detail::Scratch<Index, BackendT> counts(backend, parts * Pass::digits),
      places(backend, parts * Pass::digits + 1);

  Key differing = 0;
  backend.reduce(count, detail::DifferenceFromFirst<Key>{keys.data()}, detail::BitwiseOr{}, Key{0}, other_keys.data);
  backend.copy(other_keys.data, sizeof(Key), &differing);
  backend.synchronize();

  Pass pass{{keys.data(), values.data()}, {other_keys.data, other_values.data}, count, parts, counts.data};
  for (; differing != 0; std::swap(pass.from, pass.to)) {
    pass.shift = std::countr_zero(differing);
    differing &= static_cast<Key>(~(Key{Pass::digits - 1} << pass.shift));
    pass.places = nullptr;
    backend.for_each_group(parts, pass, Pass::shape());
    backend.exclusive_scan(parts * Pass::digits, detail::Load<Index>{counts.data}, places.data);
    pass.places = places.data;
    backend.for_each_group(parts, pass, Pass::shape());
  }
  if (pass.from.keys == keys.data()) return;
  backend.copy(pass.from.keys, keys.size_bytes(), keys.data());
  backend.copy(pass.from.values, values.size_bytes(), values.data());
}

}  // namespace hedgerow::inline v1
