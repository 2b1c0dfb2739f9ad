// Reductions that are built from the primitives.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/exact_sum.hpp>

namespace hedgerow::inline v1::detail {

/// Threads spread their totals over several copies, since atomics on one address queue.
inline constexpr Index exact_sum_copies = 61;

template <class BackendT, class Term>
struct SumShare {
  Term term;
  std::int64_t* copies;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    ExactSum sum;
    for (Index item = share.begin; item < share.end; item += share.step) sum.add(term(item));
    std::int64_t* copy = copies + share.begin % exact_sum_copies * ExactSum::cell_count;
    for (const std::int64_t cell : sum.cells()) {
      if (cell != 0) BackendT::atomic_add(copy, cell);
      ++copy;
    }
  }
  HEDGEROW_DETAIL_DEVICE void name_calls() const { name_call(term, Index{}); }
};

/// The sum of `term(item)`. Blocks.
template <Backend BackendT, class Term>
ExactSum exact_sum(DeviceContext<BackendT>& context, Index count, const Term& term) {
  Buffer<std::int64_t, BackendT> copies(context, exact_sum_copies * ExactSum::cell_count);
  context.fill(copies.span(), 0);
  context.for_each_share(count, SumShare<BackendT, Term>{term, copies.data()});
  const std::vector<std::int64_t> found = context.download(copies.span());
  ExactSum total;
  const auto cells = total.cells();
  for (std::size_t i = 0; i < found.size(); ++i) cells[i % cells.size()] += found[i];
  return total;
}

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
