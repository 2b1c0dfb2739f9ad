// Exact sums over a backend's items. Threads add their digits to shared cells with atomics.
#pragma once

#include <cstdint>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/exact_sum.hpp>

namespace hedgerow::inline v1::detail {

/// Threads spread their totals over several copies, since atomics on one address queue. A prime number of them are all
/// reached by the shares of any loop.
inline constexpr Index exact_sum_copies = 61;

/// The cells of several sums in backend memory, and their copies.
template <class BackendT>
struct SumCells {
  std::int64_t* cells;
  Index sums, copies;

  /// The copy that a share of a loop adds to.
  HEDGEROW_HOST_DEVICE std::int64_t* of(Index sum, Share share) const {
    return cells + (share.begin % copies * sums + sum) * ExactSum::cell_count;
  }

  HEDGEROW_HOST_DEVICE static void add(std::int64_t* cell, std::int64_t digit) {
    if (digit != 0) BackendT::atomic_add(cell, digit);
  }

  HEDGEROW_HOST_DEVICE static void add_term(std::int64_t* copy, Real value) {
    if (!is_finite(value)) {
      add(copy + ExactTerm::plus_infinity, is_nan(value) || value > 0 ? 1 : 0);
      add(copy + ExactTerm::minus_infinity, is_nan(value) || value < 0 ? 1 : 0);
      return;
    }
    const ExactTerm term(value);
    for (int digit = 0; digit < ExactTerm::size; ++digit) add(copy + term.first_cell + digit, term.digits[digit]);
  }
};

/// Calls `add(cells)`, which queues the additions to so many sums. Blocks.
template <Backend BackendT, class Add>
HostArray<ExactSum> collect_sums(DeviceContext<BackendT>& context, Index sums, const Add& add) {
  const Index copies = sums <= 64 ? exact_sum_copies : 7;  // many sums spread the atomics by themselves
  Buffer<std::int64_t, BackendT> cells(context, copies * sums * ExactSum::cell_count);
  context.fill(cells.span(), 0);
  add(SumCells<BackendT>{cells.data(), sums, copies});
  const HostArray<std::int64_t> found = download(context, cells);
  HostArray<ExactSum> totals(sums);
  for (Index sum = 0; sum < sums; ++sum) {
    const auto total = totals[sum].cells();
    for (Index at = sum; at < copies * sums; at += sums) {
      for (int cell = 0; cell < ExactSum::cell_count; ++cell) {
        // A copy's cell may be nearly full, so its high half is carried. The last digit's stays small.
        const std::int64_t more = found[at * ExactSum::cell_count + cell];
        const std::int64_t high = cell + 1 < ExactTerm::plus_infinity ? more / (std::int64_t{1} << 32) : 0;
        total[cell] += more - high * (std::int64_t{1} << 32);
        if (high != 0) total[cell + 1] += high;
      }
    }
  }
  return totals;
}

/// A CPU's thread keeps a whole sum in its cache.
template <class BackendT, class Term>
struct SumShare {
  Term term;
  SumCells<BackendT> cells;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    ExactSum sum;
    for (Index item = share.begin; item < share.end; item += share.step) sum.add(term(item));
    std::int64_t* copy = cells.of(0, share);
    for (const std::int64_t cell : sum.cells()) cells.add(copy++, cell);
  }
};

/// A GPU has no room for that. Its thread keeps in registers the few cells around its first term, which take every term
/// that is within a factor of 2^32 of that one.
template <class BackendT, class Term>
struct SumShareInWindow {
  static constexpr int starts = 3, width = starts + ExactTerm::size - 1;

  Term term;
  SumCells<BackendT> cells;
  Index count;

  /// The loop is over lanes, each of which takes several items, since its atomics cost more than a term.
  HEDGEROW_HOST_DEVICE Index lanes() const { return divide_up(count, 8); }

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    std::int64_t* copy = cells.of(0, share);
    std::int64_t window[width] = {};
    int first_cell = -width;  // no term fits until the window is placed
    const auto flush = [&] {
      for (int cell = 0; cell < width && first_cell >= 0; ++cell) cells.add(copy + first_cell + cell, window[cell]);
      for (std::int64_t& cell : window) cell = 0;
    };
    const auto add = [&](Real value) {
      if (!is_finite(value)) return cells.add_term(copy, value);
      if (value == 0) return;
      const ExactTerm next(value);
      if (next.first_cell < first_cell || next.first_cell >= first_cell + starts) {
        flush();
        first_cell = min(max(next.first_cell - 1, 0), ExactTerm::plus_infinity - width);
      }
      for (int start = 0; start < starts; ++start) {  // only constant indices keep an array in registers
        if (next.first_cell != first_cell + start) continue;
        for (int digit = 0; digit < ExactTerm::size; ++digit) window[start + digit] += next.digits[digit];
      }
    };
    for (Index lane = share.begin; lane < share.end; lane += share.step) {
      for (Index item = lane; item < count; item += lanes()) add(term(item));
    }
    flush();
  }
  HEDGEROW_DEVICE_ONLY void name_calls() const { name_call(term, Index{}); }
};

/// The sum of `term(item)`. Blocks.
template <Backend BackendT, class Term>
ExactSum exact_sum(DeviceContext<BackendT>& context, Index count, const Term& term) {
  const auto add_terms = [&](SumCells<BackendT> cells) {
    if constexpr (BackendT::memory == Memory::host) {
      context.for_each_share(count, SumShare<BackendT, Term>{term, cells});
    } else {
      const SumShareInWindow<BackendT, Term> sum{term, cells, count};
      context.for_each_share(sum.lanes(), sum);
    }
  };
  return collect_sums(context, 1, add_terms)[0];
}

}  // namespace hedgerow::inline v1::detail
