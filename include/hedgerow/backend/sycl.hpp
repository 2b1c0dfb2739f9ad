// The primitives on one SYCL queue. It needs a SYCL compiler. Nothing opens a device until a Sycl is constructed.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <sycl/sycl.hpp>

#include <hedgerow/backend/detail/block_cache.hpp>
#include <hedgerow/backend/detail/counted_memory.hpp>
#include <hedgerow/backend/detail/free_memory.hpp>
#include <hedgerow/backend/detail/sycl/device.hpp>
#include <hedgerow/backend/detail/sycl/host_block.hpp>
#include <hedgerow/backend/detail/sycl/kernels.hpp>
#include <hedgerow/backend/group_primitives.hpp>
#include <hedgerow/core/device.hpp>

namespace hedgerow::inline v1 {

/// A GPU or a CPU that a SYCL runtime drives. Its memory is the device's, even on a CPU.
class Sycl {
 public:
  /// What a SYCL context is made with.
  struct Options {
    std::optional<sycl::info::device_type> kind = {};  ///< Without one, the runtime's choice: a GPU if there is any.
    std::optional<int> ordinal = {};                   ///< Among the devices of that kind, as in Device.
    std::optional<sycl::queue> queue = {};             ///< An in-order queue to work on. It decides the device.
    /// Any Allocator of device memory. It gets a block back only when no work uses it.
    std::optional<AnyAllocator<sycl::queue&>> allocator = {};
    /// Gives a CPU the wide work-groups and the small local memory of a GPU. It is slow, and never changes a result.
    bool as_gpu = false;
  };

  static constexpr Memory memory = Memory::device;

  /// For the parameters `device` and `nthread`.
  static Options options_for(const Device& device, int /*threads*/) {
    require(device.backend == "sycl" && (device.kind.empty() || device.kind == "cpu" || device.kind == "gpu"),
            "device='", device.name(),
            "' is not a device of the backend Sycl: write sycl, sycl:cpu, sycl:gpu, or sycl:gpu:N with N from 0");
    Options options{.ordinal = device.ordinal};
    if (!device.kind.empty())
      options.kind = device.kind == "cpu" ? sycl::info::device_type::cpu : sycl::info::device_type::gpu;
    return options;
  }

  /// Opens the device. One that is absent, or that lacks doubles or 64-bit atomics, is an InputError.
  explicit Sycl(const Options& options)
      : queue_(queue_of(options)),
        allocator_(options.allocator ? *options.allocator : OwnAllocator(detail::SyclMemory{queue_})),
        is_allocator_lent_(options.allocator.has_value()),
        tuned_for_cpu_(queue_.get_device().is_cpu() && !options.as_gpu) {
    const sycl::device device = queue_.get_device();
    detail::check_aspects(description(), {device.has(sycl::aspect::fp64), device.has(sycl::aspect::atomic64),
                                          device.has(sycl::aspect::usm_device_allocations)});
    const auto local_bytes = static_cast<Index>(device.get_info<sycl::info::device::local_mem_size>());
    const auto widest = static_cast<Index>(std::bit_floor(device.get_info<sycl::info::device::max_work_group_size>()));
    const Index units = device.get_info<sycl::info::device::max_compute_units>();
    // A job may have three quarters of the local memory, in items of 8 bytes. The rest is for the scans.
    limits_.own_room = (tuned_for_cpu_ ? local_bytes : detail::min<Index>(local_bytes, 64 << 10)) * 3 / 4 / 8;
    // An Intel GPU counts each of a core's eight engines as a unit, so this is two groups for each core.
    limits_.at_once = device.is_cpu() ? units : detail::divide_up(units, 4);
    lanes_ = detail::min<Index>(widest, tuned_for_cpu_ ? detail::Tuning::vector_lanes : detail::WorkGroup::most_lanes);
  }
  Sycl(const Sycl&) = delete;
  Sycl& operator=(const Sycl&) = delete;
  ~Sycl() { detail::wait_quietly(queue_); }

  sycl::queue& queue() { return queue_; }  ///< All work is put on it.
  std::string description() const { return detail::describe(queue_.get_device()); }
  MemoryUse memory_use() const { return allocator_.use(); }

  /// What the allocator says. Otherwise a CPU has what the host has free, and a GPU all that this context has not
  /// taken.
  std::size_t free_bytes() const {
    if (const std::optional<std::size_t> known = allocator_.free_bytes()) return *known;
    if (queue_.get_device().is_cpu()) return detail::free_host_bytes();
    const std::size_t all = queue_.get_device().get_info<sycl::info::device::global_mem_size>();
    return all - detail::min(all, memory_use().current);
  }

  /// Raises an InputError if the pointer is not in the memory that is claimed.
  void check_placement(const void* data, Memory claimed, std::string_view what) const {
    require(claimed == Memory::device || kind_of(data) != sycl::usm::alloc::device, what,
            ": the view says host memory but points to a SYCL device's. Give it Memory::device");
    require(claimed == Memory::host || can_read(data), what, ": the view says device memory, but ", description(),
            " cannot read it. Give it Memory::host, or allocate it for that device in the queue's context");
  }

  /// Whether a kernel can read the address.
  bool can_read(const void* data) const {
    const sycl::usm::alloc kind = kind_of(data);
    if (kind != sycl::usm::alloc::device) return kind != sycl::usm::alloc::unknown;
    return sycl::get_pointer_device(data, queue_.get_context()) == queue_.get_device();
  }

  void* allocate(std::size_t bytes) {
    return detail::check_sycl("allocating", [&, this] { return allocator_.allocate(bytes, queue_); });
  }

  void deallocate(void* pointer, std::size_t bytes) {
    if (is_allocator_lent_) detail::wait_quietly(queue_);
    allocator_.deallocate(pointer, bytes, queue_);
  }

  /// As on CUDA, a source in ordinary host memory has been read when this returns.
  void copy(const void* from, std::size_t bytes, void* to) {
    detail::check_sycl("copying", [&, this] { queue_.memcpy(to, from, bytes); });
    if (kind_of(from) == sycl::usm::alloc::unknown) synchronize();
  }

  void synchronize() {
    detail::check_sycl("running kernels", [this] { queue_.wait_and_throw(); });
  }

  /// @cond the library's own
  /// The device's place among all that the runtime lists. Ranks on one host divide the free memory if theirs are equal.
  std::string memory_name() const {
    const std::vector<sycl::device> all = sycl::device::get_devices();
    return join("sycl:", std::find(all.begin(), all.end(), queue_.get_device()) - all.begin());
  }
  /// @endcond

  /// A CPU runs a work-group's lanes as vectors, which suits only items that are little work.
  template <class Functor>
  void for_each_share(Index count, const Functor& functor, Index grain) {
    const Index lanes = tuned_for_cpu_ && grain < detail::Tuning::simple_items_per_task ? 1 : lanes_;
    launch(groups_for(count, tuned_for_cpu_ ? grain : lanes), lanes, 0, detail::ShareKernel<Functor>{functor, count});
  }

  template <class ValueT, class Map, class Combine>
  void reduce(Index count, const Map& map, Combine combine, const ValueT& identity, ValueT* out) {
    constexpr Index value_room = detail::divide_up(sizeof(ValueT), 8);
    const auto lanes = detail::min<Index>(lanes_, std::bit_floor<std::uint64_t>(limits_.own_room / value_room));
    const auto run = [&]<class Items>(Index groups, Index items, const Items& read, ValueT* results) {
      launch(groups, lanes, lanes * value_room,
             detail::ReduceKernel<ValueT, Items, Combine>{read, combine, identity, items, results});
    };
    const Index groups = groups_for(count, detail::Tuning::simple_items_per_task);
    if (groups == 1) return run(1, count, map, out);
    const detail::Scratch<ValueT, Sycl> partials(*this, groups);
    run(groups, count, map, partials.data);
    run(1, groups, detail::Load<ValueT>{partials.data}, out);
  }

  template <class ValueT, class Map>
  void exclusive_scan(Index count, const Map& map, ValueT* out) {
    scan_on_groups(*this, count, map, out);
  }

  template <class Key, class Value>
  void sort(std::span<Key> keys, std::span<Value> values) {
    sort_on_groups(*this, keys, values);
  }

  GroupLimits group_limits() const { return limits_; }

  /// One core of a CPU runs a whole work-group, so there more lanes would only add barriers and atomics.
  template <class Job>
  void for_each_group(Index count, const Job& job, GroupShape shape) {
    if (tuned_for_cpu_) return launch(count, 1, shape.own_room, detail::GroupKernel<Job, SingleThread>{job});
    launch(count, detail::min<Index>(shape.lanes, lanes_), shape.own_room,
           detail::GroupKernel<Job, detail::WorkGroup>{job});
  }

  template <class ValueT>
  static ValueT atomic_add(ValueT* at, ValueT value) {
    return detail::atomic_in<sycl::memory_scope::device>(*at).fetch_add(value);
  }

  // A bound seldom moves, and loads of one address run side by side where atomics queue.

  template <class ValueT>
  static void atomic_min(ValueT* at, ValueT value) {
    if (const auto bound = detail::atomic_in<sycl::memory_scope::device>(*at); value < bound) bound.fetch_min(value);
  }

  template <class ValueT>
  static void atomic_max(ValueT* at, ValueT value) {
    if (const auto bound = detail::atomic_in<sycl::memory_scope::device>(*at); value > bound) bound.fetch_max(value);
  }

 private:
  using OwnAllocator = detail::BlockCache<detail::SyclMemory, sycl::queue&>;

  static sycl::queue queue_of(const Options& options) {
    if (!options.queue)
      return detail::check_sycl("opening the device",
                                [&] { return detail::open_queue(options.kind, options.ordinal); });
    require(!options.kind && !options.ordinal, "a lent queue decides the device: leave out the kind and the ordinal");
    require(options.queue->is_in_order(), "the lent queue may reorder its work: make it with the property in_order");
    return *options.queue;
  }

  sycl::usm::alloc kind_of(const void* data) const { return sycl::get_pointer_type(data, queue_.get_context()); }

  Index groups_for(Index count, Index least_items) const {
    return std::clamp<Index>(count / detail::max<Index>(least_items, 1), 1,
                             detail::Tuning::ranges_per_thread * limits_.at_once);
  }

  template <class Kernel>
  void launch(Index groups, Index lanes, Index room, const Kernel& kernel) {
    const auto describe_kernel = [&](sycl::handler& handler) {
      const detail::LocalMemory local(static_cast<std::size_t>(room / 2 + 1), handler);
      const sycl::nd_range<1> range(static_cast<std::size_t>(groups * lanes), static_cast<std::size_t>(lanes));
      handler.parallel_for(range, detail::WithLocalMemory<Kernel>{kernel, local});
    };
    detail::check_sycl("launching a kernel", [&, this] { queue_.submit(describe_kernel); });
  }

  sycl::queue queue_;
  detail::CountedMemory<sycl::queue&> allocator_;
  bool is_allocator_lent_, tuned_for_cpu_;
  GroupLimits limits_;
  Index lanes_ = 1;  // the most in a work-group
};

}  // namespace hedgerow::inline v1
