// The one source of a device, its stream or threads, and its memory.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <hedgerow/backend/allocator.hpp>
#include <hedgerow/backend/detail/free_memory.hpp>
#include <hedgerow/backend/detail/functors.hpp>
#include <hedgerow/backend/detail/hooks.hpp>
#include <hedgerow/backend/detail/storage.hpp>
#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/core/detail/tuning.hpp>
#include <hedgerow/core/messages.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1 {

namespace detail {

// Members that a backend may have beside those of its concept.

template <class BackendT>
concept Binds = requires(BackendT backend) { backend.bind(); };
template <class BackendT>
concept ChecksPlacement = requires(BackendT backend) { backend.check_placement(nullptr, Memory::host, ""); };
template <class BackendT>
concept Downloads = requires(BackendT backend) { backend.download(nullptr, 0, nullptr, do_nothing); };
template <class BackendT>
concept KnowsWhatItReads = requires(BackendT backend) { backend.can_read(nullptr); };

/// A backend that does not say has no limit.
template <class BackendT>
Index free_bytes_of([[maybe_unused]] BackendT& backend) {
  if constexpr (KnowsFreeBytes<BackendT>) {
    return static_cast<Index>(min<std::size_t>(backend.free_bytes(), unlimited_bytes));
  } else {
    return unlimited_bytes;
  }
}

struct [[maybe_unused]] NoBinding {};

/// Arithmetic with known answers, on operands that the compiler cannot see. It finds what no macro reveals.
struct KnownAnswers {
  HEDGEROW_HOST_DEVICE int operator()(Index) const {
    const volatile float subnormal = 0x1p-140F;
    const volatile double tiny = 0x1p-60;
    const bool keeps_subnormals = std::bit_cast<std::uint32_t>(subnormal + subnormal) == 1U << 10;
    const bool rounds_to_nearest = Real(1) + tiny == 1 && Real(1) - tiny == 1;
    const volatile double above_one = 1 + 0x1p-30, below_one = 1 - 0x1p-30, opaque_49 = 49;
    const Real one = opaque_49 / 49, small = tiny;  // the reciprocal of 49 gives less
    const bool keeps_order = one == 1 && (one + small) - one == 0;
    const bool rounds_products = Real(above_one) * below_one - one == 0;
    return keeps_subnormals && rounds_to_nearest && keeps_order && rounds_products ? 0 : 1;
  }
};

}  // namespace detail

/// A device with its threads or stream, and its memory. Components borrow a context, so it must outlive them. Calls
/// take effect in order, and block only where they say so. A *functor* is a named struct with a const call operator
/// that is marked `HEDGEROW_HOST_DEVICE`. It is copied to the device, so it may point only to backend memory.
template <Backend BackendT>
class DeviceContext {
 public:
  static constexpr Memory memory = BackendT::memory;

  /// Blocks.
  explicit DeviceContext(const typename BackendT::Options& options = {}) : backend_(options) {
    // The host has its share of the arithmetic whatever the backend is.
    if (reduce(1, detail::KnownAnswers{}, detail::Plus{}, 0) + detail::KnownAnswers{}(0) != 0) {
      throw DeviceError(
          "this device or its host flushes subnormal numbers, reorders arithmetic or does not round to nearest, so its "
          "models would differ from other devices'. Build and link without -ffast-math, --use_fast_math and -ftz=true, "
          "and give Intel's compiler -fp-model=precise");
    }
  }
  DeviceContext(const DeviceContext&) = delete;
  DeviceContext& operator=(const DeviceContext&) = delete;

  /// For its description, memory use or stream.
  BackendT& backend() { return backend_; }
  operator BackendT&() { return backend_; }

  /// Makes the device current on this thread for as long as the result is kept, on a backend that has such a notion.
  [[nodiscard]] auto bind() {
    if constexpr (detail::Binds<BackendT>) {
      return backend_.bind();
    } else {
      return detail::NoBinding{};
    }
  }

  /// Blocks until all earlier calls have taken effect.
  void synchronize() { backend_.synchronize(); }

  /// Raises an InputError if the backend cannot use `what`, or can tell that it is not where the view says.
  void check_placement(const void* data, Memory place, std::string_view what) {
    require(data != nullptr, what, ": the view has cells but a null pointer");
    if constexpr (detail::ChecksPlacement<BackendT>) {
      backend_.check_placement(data, place, what);
    } else {
      require(place == Memory::host || place == memory, what,
              ": the view is in device memory, which a CPU context never touches. Copy it to the host, or work on "
              "its device, as with device=cuda or device=sycl");
    }
  }

  /// Raises an InputError if the backend can tell that its functors cannot read the memory. Null passes.
  void check_readable([[maybe_unused]] const void* data, [[maybe_unused]] std::string_view what) {
    if constexpr (detail::KnowsWhatItReads<BackendT>) {
      require(data == nullptr || backend_.can_read(data), what,
              " must be in the memory of the context's device, and are not. Copy them there in a Buffer");
    }
  }

  /// Either side may be host memory, which must then stay valid until the next blocking call.
  template <class ValueT>
  void copy(const ValueT* from, Index count, ValueT* to) {
    if (count > 0) backend_.copy(from, static_cast<std::size_t>(count) * sizeof(ValueT), to);
  }

  /// Copies backend memory to the host. Blocks.
  template <class ValueT>
  std::vector<std::remove_const_t<ValueT>> download(std::span<ValueT> items) {
    std::vector<std::remove_const_t<ValueT>> result(items.size());
    download(items.data(), detail::length(items), result.data());
    return result;
  }

  /// Downloads one item. Blocks.
  template <class ValueT>
  ValueT download(const ValueT* item) {
    ValueT result{};
    download(item, 1, &result);
    return result;
  }

  /// Downloads to memory of your own. Blocks.
  template <class ValueT>
  void download(const ValueT* from, Index count, ValueT* to) {
    download(from, count, to, detail::do_nothing);
  }

  /// @cond the library's own
  /// The same, but it also calls `meanwhile`. That queues later work, which keeps a GPU busy and is not waited for.
  template <class ValueT>
  void download(const ValueT* from, Index count, ValueT* to, detail::FunctionRef<> meanwhile) {
    if constexpr (detail::Downloads<BackendT>) {
      backend_.download(from, static_cast<std::size_t>(count) * sizeof(ValueT), to, meanwhile);
    } else {
      copy(from, count, to);
      synchronize();
      meanwhile();
    }
  }
  /// @endcond

  /// Sets every item, in backend memory.
  template <class ValueT>
  void fill(std::span<ValueT> items, const std::type_identity_t<ValueT>& value) {
    for_each(detail::length(items), detail::Fill<ValueT>{items.data(), value}, detail::Fill<ValueT>::grain);
  }

  /// Calls `functor(item)` for each item in [0, count), in parallel. `grain` is the fewest items that are worth another
  /// core, so lower it where one item is much work.
  template <class Functor>
  void for_each(Index count, const Functor& functor, Index grain = default_grain) {
    if (count > 0) backend_.for_each_share(count, detail::EachItem<Functor>{functor}, grain);
  }

  /// Calls `functor(Share)`, for work that keeps state from one item to the next.
  template <class Functor>
  void for_each_share(Index count, const Functor& functor, Index grain = default_grain) {
    if (count > 0) backend_.for_each_share(count, functor, grain);
  }

  /// Combines `map(item)` into `*out` in backend memory. `combine` must be associative and commutative, exactly.
  template <class ValueT, class Map, class Combine>
  void reduce(Index count, const Map& map, Combine combine, const ValueT& identity, ValueT* out) {
    backend_.reduce(count, map, combine, identity, out);
  }

  /// The same, returning the result. Blocks.
  template <class ValueT, class Map, class Combine>
  ValueT reduce(Index count, const Map& map, Combine combine, const ValueT& identity) {
    detail::Storage<BackendT> storage(backend_, sizeof(ValueT), 1);
    auto* out = static_cast<ValueT*>(storage.data);
    ValueT result = identity;
    backend_.reduce(count, map, combine, identity, out);
    download(out, 1, &result);
    return result;
  }

  /// Writes the count + 1 running totals of `map(item)`, from 0.
  template <class ValueT, class Map>
  void exclusive_scan(Index count, const Map& map, ValueT* out) {
    backend_.exclusive_scan(count, map, out);
  }

  /// Sorts both by the keys, keeping the order of equal ones.
  template <std::unsigned_integral Key, class Value>
  void sort(std::span<Key> keys, std::span<Value> values) {
    require(keys.size() == values.size(), "sort: ", keys.size(), " keys but ", values.size(), " values");
    if (keys.size() > 1) backend_.sort(keys, values);
  }

 private:
  static constexpr Index default_grain = detail::Tuning::simple_items_per_task;

  BackendT backend_;
};

}  // namespace hedgerow::inline v1
