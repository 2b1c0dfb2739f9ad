// The primitives on CPU threads.
#pragma once

#include <atomic>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <span>
#include <string>

#include <sys/mman.h>

#include <hedgerow/backend/detail/counted_memory.hpp>
#include <hedgerow/backend/detail/cpu/radix_sort.hpp>
#include <hedgerow/backend/detail/cpu/thread_pool.hpp>
#include <hedgerow/backend/detail/free_memory.hpp>
#include <hedgerow/backend/detail/functors.hpp>
#include <hedgerow/backend/executor.hpp>
#include <hedgerow/backend/vectors.hpp>
#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/core/detail/tuning.hpp>
#include <hedgerow/core/device.hpp>

namespace hedgerow::inline v1 {
namespace detail {

struct HostAllocator {
  static constexpr std::align_val_t cache_line{64};

  void* allocate(std::size_t bytes) {
    void* pointer = ::operator new(bytes, cache_line, std::nothrow);
#ifdef MADV_HUGEPAGE
    // Rows and cuts are read at random, where small pages miss the TLB. Linux may give large ones only on request.
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (void* whole = pointer; whole != nullptr && std::align(huge_page, huge_page, whole, bytes) != nullptr) {
      madvise(whole, bytes / huge_page * huge_page, MADV_HUGEPAGE);
    }
#endif
    return pointer;
  }

  void deallocate(void* pointer, std::size_t) { ::operator delete(pointer, cache_line); }
};

}  // namespace detail

/// Every primitive has finished when it returns.
class Cpu {
 public:
  /// What a CPU context is made with.
  struct Options {
    int threads = 0;                               ///< Of its own pool; 0 is the usable cores, up to OMP_NUM_THREADS.
    std::optional<AnyExecutor> executor = {};      ///< Any Executor, to use instead of that pool.
    std::optional<AnyAllocator<>> allocator = {};  ///< Any Allocator, to use instead of aligned `new`.
    Vectors vectors = Vectors::avx512;  ///< The widest to use, if the CPU has them. It never changes a result.
  };

  static constexpr Memory memory = Memory::host;

  /// For the parameters `device` and `nthread`.
  static Options options_for(const Device& device, int threads) {
    require(device == Device{}, "device='", device.name(), "' is not a device of the backend Cpu: write cpu");
    return Options{.threads = threads};
  }

  /// Starts its threads, unless it is lent an executor.
  explicit Cpu(const Options& options)
      : executor_(executor_of(options)),
        allocator_(options.allocator.value_or(detail::HostAllocator{})),
        vectors_(detail::min(options.vectors, detail::widest_vectors())) {
    require(workers() > 0, "the executor has ", workers(), " workers: it needs at least one");
  }

  int workers() const { return executor_.size(); }  ///< How many threads may work at once.
  Vectors vectors() const { return vectors_; }      ///< The widest instructions that it uses.
  std::string description() const { return join("cpu (", workers(), workers() > 1 ? " threads)" : " thread)"); }
  MemoryUse memory_use() const { return allocator_.use(); }

  /// What the allocator says, or else what the machine, the control groups and the process's limits leave.
  std::size_t free_bytes() const {
    const std::optional<std::size_t> known = allocator_.free_bytes();
    return known ? *known : detail::free_host_bytes();
  }

  void* allocate(std::size_t bytes) { return allocator_.allocate(bytes); }
  void deallocate(void* pointer, std::size_t bytes) { allocator_.deallocate(pointer, bytes); }
  void copy(const void* from, std::size_t bytes, void* to) { std::memcpy(to, from, bytes); }
  void synchronize() {}

  /// @cond the library's own
  /// Calls `run(task, worker)` for each task, in order of starting. No two running calls have the same worker, so a
  /// worker can own scratch memory. The first exception ends the loop, and is raised here once all calls have returned.
  void for_each_task(Index tasks, detail::FunctionRef<Index, int> run) {
    if (tasks == 1) return run(0, 0);
    std::atomic<Index> next = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
    const auto take_tasks = [&](int worker) {
      try {
        for (Index task = next++; task < tasks && !failed; task = next++) run(task, worker);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    };
    executor_.run(static_cast<int>(detail::min<Index>(tasks, workers())), detail::FunctionRef<int>(take_tasks));
    if (failure) std::rethrow_exception(failure);
  }
  /// @endcond

  template <class Functor>
  void for_each_share(Index count, const Functor& functor, Index grain) {
    for_each_range(count, grain, &functor, run_range<Functor>);
  }

  template <class ValueT, class Map, class Combine>
  void reduce(Index count, const Map& map, Combine combine, const ValueT& identity, ValueT* out) {
    std::mutex mutex;
    ValueT total = identity;
    const auto add_share = [&](Share share) {
      ValueT sum = identity;
      const auto add_up = [&map, &sum, combine, begin = share.begin, end = share.end] {
        const Map local = map;
        ValueT partial = sum;
        for (Index item = begin; item < end; ++item) partial = combine(partial, local(item));
        sum = partial;
      };
      if constexpr (detail::Vectorises<Map>) {
        detail::vectorised(vectors_, add_up);
      } else {
        add_up();
      }
      const std::lock_guard lock(mutex);
      total = combine(total, sum);
    };
    for_each_share(count, add_share, detail::Tuning::simple_items_per_task);
    *out = total;
  }

  template <class ValueT, class Map>
  void exclusive_scan(Index count, const Map& map, ValueT* out) {
    out[0] = ValueT{};
    for (Index item = 0; item < count; ++item) out[item + 1] = out[item] + map(item);
  }

  template <class Key, class Value>
  void sort(std::span<Key> keys, std::span<Value> values) {
    detail::radix_sort(*this, keys, values);
  }

  // A device pass compiles these too, and never calls them.

  template <class ValueT>
  HEDGEROW_HOST_DEVICE static ValueT atomic_add([[maybe_unused]] ValueT* at, ValueT value) {
#ifndef HEDGEROW_DEVICE_PASS
    value = std::atomic_ref(*at).fetch_add(value, std::memory_order_relaxed);
#endif
    return value;
  }

  template <class ValueT>
  HEDGEROW_HOST_DEVICE static void atomic_min(ValueT* at, ValueT value) {
    improve<false>(at, value);
  }

  template <class ValueT>
  HEDGEROW_HOST_DEVICE static void atomic_max(ValueT* at, ValueT value) {
    improve<true>(at, value);
  }

 private:
  static AnyExecutor executor_of(const Options& options) {
    require(options.threads >= 0 && options.threads <= 4096, "nthread=", options.threads,
            " is out of range: use 1 to 4096, or 0 for every core");
    if (options.executor) return *options.executor;
    return detail::ThreadPool(options.threads == 0 ? default_threads() : options.threads);
  }

  template <class Functor>
  static void run_range(const void* erased, [[maybe_unused]] Vectors vectors, Index begin, Index end) {
    const Functor& functor = *static_cast<const Functor*>(erased);
    if constexpr (detail::Vectorises<Functor>) {
      detail::vectorised(vectors, [&functor, begin, end] { functor(Share{begin, end, 1}); });
    } else {
      functor(Share{begin, end, 1});
    }
  }

  void for_each_range(Index count, Index grain, const void* functor, void (*run)(const void*, Vectors, Index, Index)) {
    const Index size = detail::max(grain, detail::divide_up(count, detail::Tuning::ranges_per_thread * workers()));
    for_each_task(detail::divide_up(count, size),
                  [&](Index task, int) { run(functor, vectors_, task * size, detail::min(count, (task + 1) * size)); });
  }

  template <bool Raise, class ValueT>
  HEDGEROW_HOST_DEVICE static void improve([[maybe_unused]] ValueT* at, [[maybe_unused]] ValueT value) {
#ifndef HEDGEROW_DEVICE_PASS
    const std::atomic_ref cell(*at);
    ValueT seen = cell.load(std::memory_order_relaxed);
    while ((Raise ? seen < value : value < seen) && !cell.compare_exchange_weak(seen, value)) {
    }
#endif
  }

  AnyExecutor executor_;
  detail::CountedMemory<> allocator_;
  Vectors vectors_;
};

}  // namespace hedgerow::inline v1
