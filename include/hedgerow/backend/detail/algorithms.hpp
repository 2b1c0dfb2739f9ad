// Reductions that are built from the primitives.
#pragma once

#include <optional>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/backend/detail/exact_sums.hpp>

namespace hedgerow::inline v1::detail {

template <class Predicate>
struct ItemIf {
  Predicate holds;
  Index otherwise;
  HEDGEROW_HOST_DEVICE Index operator()(Index item) const { return holds(item) ? item : otherwise; }
};

/// The first item for which the predicate holds. Blocks.
template <Backend BackendT, class Predicate>
std::optional<Index> find_first(DeviceContext<BackendT>& context, Index count, const Predicate& holds) {
  const Index found = context.reduce(count, ItemIf<Predicate>{holds, count}, Minimum{}, count);
  return found < count ? std::optional(found) : std::nullopt;
}

}  // namespace hedgerow::inline v1::detail
