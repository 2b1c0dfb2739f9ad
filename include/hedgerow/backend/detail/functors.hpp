// Small functors, and what any functor may tell a backend about itself.
#pragma once

#include <hedgerow/backend/backend.hpp>

namespace hedgerow::inline v1::detail {

/// Asks a GPU to bring the address into its cache. A CPU finds such streams by itself.
HEDGEROW_HOST_DEVICE inline void fetch_soon([[maybe_unused]] const void* address) {
#ifdef HEDGEROW_DEVICE_PASS
  dialect::prefetch(address);
#endif
}

/// The same for an address that a CPU would not foresee either.
HEDGEROW_HOST_DEVICE inline void fetch_line(const void* address) {
#ifdef HEDGEROW_DEVICE_PASS
  fetch_soon(address);
#else
  __builtin_prefetch(address);
#endif
}

/// A functor's loads cannot pass the stores of its last item, so one that streams may ask for its next beforehand.
template <class Functor>
concept FetchesAhead = requires(const Functor functor, Index item) { functor.fetch_ahead(item); };

/// A functor that is likely to have no branches may set `vectorises`, and a CPU then compiles its loop for each set of
/// vector instructions.
template <class Functor>
concept Vectorises = Functor::vectorises;

template <class Functor>
concept NamesCalls = requires { &Functor::name_calls; };

/// Makes a compile error of a functor or policy that lacks HEDGEROW_HOST_DEVICE. Kernels name this function, and never
/// run it.
///
/// If a host-device function calls a host function, nvcc builds a kernel that does nothing. It only warns of that, and
/// not at all under -isystem. The same call from a device function is always an error. So a functor that wraps a
/// user's code repeats its calls of that code in a device function `name_calls`.
template <class Functor, class... Arguments>
HEDGEROW_DEVICE_ONLY void name_call(const Functor& functor, Arguments... arguments) {
  static_cast<void>(functor(arguments...));
  if constexpr (NamesCalls<Functor>) functor.name_calls();
}

/// Walks a share of a table's cells, numbered row by row, without a division for each.
struct GridWalk {
  HEDGEROW_HOST_DEVICE GridWalk(Share share, Index columns)
      : item(share.begin),
        row(share.begin / columns),
        column(share.begin % columns),
        share_(share),
        columns_(columns),
        row_step_(share.step / columns),
        column_step_(share.step % columns) {}

  HEDGEROW_HOST_DEVICE bool done() const { return item >= share_.end; }

  HEDGEROW_HOST_DEVICE void advance() {
    item += share_.step;
    row += row_step_;
    column += column_step_;
    if (column < columns_) return;
    column -= columns_;
    ++row;
  }

  Index item, row, column;

 private:
  Share share_;
  Index columns_, row_step_, column_step_;
};

template <class ValueT>
struct Load {
  const ValueT* items;
  HEDGEROW_HOST_DEVICE ValueT operator()(Index item) const { return items[item]; }
};

struct Plus {
  template <class ValueT>
  HEDGEROW_HOST_DEVICE ValueT operator()(const ValueT& a, const ValueT& b) const {
    return a + b;
  }
};

struct Maximum {
  template <class ValueT>
  HEDGEROW_HOST_DEVICE ValueT operator()(const ValueT& a, const ValueT& b) const {
    return a < b ? b : a;
  }
};

struct Minimum {
  template <class ValueT>
  HEDGEROW_HOST_DEVICE ValueT operator()(const ValueT& a, const ValueT& b) const {
    return b < a ? b : a;
  }
};

template <class Functor>
struct EachItem {
  static constexpr bool vectorises = Vectorises<Functor>;

  Functor functor;
  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const Functor local = functor;  // no store can alias a local, so its fields stay in registers
    for (Index item = share.begin; item < share.end; item += share.step) {
      if constexpr (FetchesAhead<Functor>) {
        if (item + share.step < share.end) local.fetch_ahead(item + share.step);
      }
      local(item);
    }
  }
  HEDGEROW_DEVICE_ONLY void name_calls() const { name_call(functor, Index{}); }
};

template <class ValueT>
struct Fill {
  static constexpr Index grain = 32768;

  ValueT* items;
  ValueT value;
  HEDGEROW_HOST_DEVICE void operator()(Index item) const { items[item] = value; }
};

}  // namespace hedgerow::inline v1::detail
