// The primitives on one GPU and one stream. Nothing calls CUDA until a Cuda is constructed.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include <cub/device/device_radix_sort.cuh>

#include <hedgerow/backend/detail/counted_memory.hpp>
#include <hedgerow/backend/detail/cuda/choose_ordinal.hpp>
#include <hedgerow/backend/detail/cuda/launcher.cuh>
#include <hedgerow/backend/detail/cuda/memory_pool.cuh>
#include <hedgerow/backend/detail/cuda/plain_allocator.cuh>
#include <hedgerow/backend/detail/cuda/small_transfers.cuh>
#include <hedgerow/backend/detail/cuda/thread_block.cuh>
#include <hedgerow/backend/detail/cuda/timeline.cuh>
#include <hedgerow/backend/detail/cuda/uploader.cuh>
#include <hedgerow/backend/detail/storage.hpp>
#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/core/device.hpp>

namespace hedgerow::inline v1 {
namespace detail {

inline int choose_gpu(std::optional<int> requested) {
  int visible = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&visible); status != cudaSuccess) {
    cudaGetLastError();
    throw InputError(join("device ", Device{"cuda", "", requested}.name(), " cannot be used: ",
                          cudaGetErrorString(status), ". Check that there is a GPU and a driver, or use device=cpu"));
  }
  return choose_ordinal(requested, visible, [](const char* name) { return std::getenv(name); });
}

inline AnyAllocator<cudaStream_t> default_allocator(int ordinal, const cudaDeviceProp& card) {
  if (card.memoryPoolsSupported == 0) return PlainAllocator();
  return MemoryPool::on_gpu(ordinal);
}

inline void check_attributes(const cudaPointerAttributes& found, Memory claimed, int ordinal, std::string_view what) {
  const bool on_gpu = found.type == cudaMemoryTypeDevice;
  require(!on_gpu || found.device == ordinal, what, ": the data is on cuda:", found.device,
          " but the context is on cuda:", ordinal, ". Move the data, or use device=cuda:", found.device);
  require(!on_gpu || claimed == Memory::device, what, ": the view says host memory but points to cuda:", ordinal,
          ". Give it Memory::device");
  require(found.type != cudaMemoryTypeUnregistered || claimed == Memory::host, what,
          ": the view says device memory but points to the host's. Give it Memory::host");
}

}  // namespace detail

/// Each call binds this GPU for its own duration, so any thread may make it and finds its own CUDA state unchanged.
class Cuda {
 public:
  /// What a CUDA context is made with.
  struct Options {
    std::optional<int> ordinal = {};          ///< As in Device.
    std::optional<cudaStream_t> stream = {};  ///< To borrow for the context's life, instead of creating one.
    /// Any Allocator. Without one, the context has its own pool, if the card has pools.
    std::optional<AnyAllocator<cudaStream_t>> allocator = {};
    /// Tunes the kernels as for a card whose blocks have only so much shared memory. It never changes a result.
    std::optional<Index> shared_bytes = {};
  };

  static constexpr Memory memory = Memory::device;

  /// For the parameters `device` and `nthread`.
  static Options options_for(const Device& device, int /*threads*/) {
    require(device.backend == "cuda" && device.kind.empty(), "device='", device.name(),
            "' is not a device of the backend Cuda: write cuda, or cuda:N with N from 0");
    return Options{.ordinal = device.ordinal};
  }

  /// Keep the result while making CUDA calls of your own.
  [[nodiscard]] auto bind() const { return detail::Binding(driver_, primary_); }

  /// Opens the GPU. One that is absent is an InputError.
  explicit Cuda(const Options& options) : ordinal_(detail::choose_gpu(options.ordinal)), owns_stream_(!options.stream) {
    const detail::Binding restore(driver_, driver_.current());
    detail::check_cuda(cudaSetDevice(ordinal_), "opening the GPU");
    primary_ = driver_.current();
    detail::check_cuda(cudaGetDeviceProperties(&properties_, ordinal_), "reading the GPU's properties");
    shared_bytes_ = static_cast<Index>(properties_.sharedMemPerBlockOptin);
    if (options.shared_bytes) {
      require(*options.shared_bytes >= 48 << 10, "shared_bytes=", *options.shared_bytes,
              " is less than any card has: use 49152 or more");
      shared_bytes_ = detail::min(shared_bytes_, *options.shared_bytes);
    }
    if (!owns_stream_) {
      stream_ = *options.stream;
      CUcontext owner = nullptr;
      require(driver_.context_of_stream(stream_, &owner) == CUDA_SUCCESS && owner == primary_,
              "the lent stream does not belong to cuda:", ordinal_, ". Give the ordinal of the stream's GPU");
    }
    allocator_.emplace(options.allocator ? *options.allocator : detail::default_allocator(ordinal_, properties_));
    if (owns_stream_)
      detail::check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    uploader_.emplace(ordinal_, stream_);
  }
  Cuda(const Cuda&) = delete;
  Cuda& operator=(const Cuda&) = delete;
  ~Cuda() {
    const auto binding = bind();
    uploader_.reset();
    allocator_.reset();  // it may call CUDA as it ends
    if (owns_stream_) cudaStreamDestroy(stream_);
  }

  int ordinal() const { return ordinal_; }         ///< Of the GPU, among those that the process sees.
  cudaStream_t stream() const { return stream_; }  ///< All work is queued on it.
  const cudaDeviceProp& properties() const { return properties_; }
  Index shared_bytes() const { return shared_bytes_; }  ///< The most that a block may use.
  std::string description() const { return join("cuda:", ordinal_, " (", properties_.name, ")"); }
  MemoryUse memory_use() const { return allocator_->use(); }

  /// What the allocator says. One that does not is taken to have the whole card, since a pool may hold most of it.
  std::size_t free_bytes() const {
    const auto binding = bind();
    return allocator_->free_bytes().value_or(properties_.totalGlobalMem -
                                             detail::min(properties_.totalGlobalMem, memory_use().current));
  }

  /// Raises an InputError if the pointer is on another GPU, or not in the memory that is claimed.
  void check_placement(const void* data, Memory claimed, std::string_view what) const {
    const auto binding = bind();
    detail::check_attributes(detail::attributes_of(data), claimed, ordinal_, what);
  }

  /// Whether a kernel on this GPU can read the address. Components ask at every level of a tree, so it remembers the
  /// regions that it has found on the GPU.
  bool can_read(const void* data) {
    const std::uintptr_t region = reinterpret_cast<std::uintptr_t>(data) >> 21;  // the driver maps 2 MiB at a time
    std::atomic<std::uintptr_t>& known = readable_regions_[region % std::size(readable_regions_)];
    if (region != 0 && known.load(std::memory_order_relaxed) == region) return true;
    const auto binding = bind();
    const cudaPointerAttributes found = detail::attributes_of(data);
    if (found.type != cudaMemoryTypeDevice) return found.type != cudaMemoryTypeUnregistered;
    if (found.device == ordinal_) known.store(region, std::memory_order_relaxed);
    return found.device == ordinal_;
  }

  void* allocate(std::size_t bytes) {
    const auto binding = bind();
    return allocator_->allocate(bytes, stream_);
  }

  void deallocate(void* pointer, std::size_t bytes) {
    const auto binding = bind();
    allocator_->deallocate(pointer, bytes, stream_);
  }

  void copy(const void* from, std::size_t bytes, void* to) {
    const auto binding = bind();
    if (detail::ShortUpload::suits(from, bytes, to))
      return launch(Shape{.awaits = true}, detail::upload_kernel<detail::ShortUpload>, detail::ShortUpload(from, bytes),
                    static_cast<std::uint32_t*>(to));
    if (uploader_->try_copy(to, from, bytes)) return;
    detail::check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying");
  }

  void synchronize() {
    const auto binding = bind();
    detail::check_cuda(cudaStreamSynchronize(stream_), "running kernels");
  }

  /// @cond the library's own
  using Shape = detail::LaunchShape;

  /// The same in every process that has this GPU.
  std::string memory_name() const { return {properties_.uuid.bytes, sizeof properties_.uuid.bytes}; }

  /// A copy to the host, as DeviceContext describes. Blocks.
  void download(const void* from, std::size_t bytes, void* to, detail::FunctionRef<> meanwhile) {
    const auto binding = bind();
    const bool whole_words = (reinterpret_cast<std::uintptr_t>(from) | bytes) % 4 == 0;
    if (bytes > 0 && bytes <= detail::DownloadStaging::bytes && whole_words && can_read(from)) {
      if (detail::DownloadStaging staging; staging.borrow()) {
        const detail::Event delivered;
        const detail::CopyWord words{static_cast<const std::uint32_t*>(from),
                                     static_cast<std::uint32_t*>(staging.on_device())};
        for_each_share(static_cast<Index>(bytes / 4), detail::EachItem<detail::CopyWord>{words}, 0);
        delivered.record(stream_);
        meanwhile();
        delivered.wait();
        std::memcpy(to, staging.on_host(), bytes);
        return;
      }
    }
    if (bytes > 0) copy(from, bytes, to);
    synchronize();
    meanwhile();
  }

  template <class... Parameters>
  void launch(Shape shape, void (*kernel)(Parameters...), std::type_identity_t<Parameters>... arguments) {
    const auto binding = bind();
    if (shape.shared_bytes > static_cast<std::size_t>(shared_bytes_)) {
      throw DeviceError(join("a kernel needs ", shape.shared_bytes, " bytes of shared memory, of ", shared_bytes_));
    }
    void* pointers[] = {static_cast<void*>(&arguments)...};
    launcher_.launch(shape, reinterpret_cast<const void*>(kernel), pointers, stream_, properties_);
  }

  /// How many blocks of a kernel the GPU can run at once.
  template <class... Parameters>
  Index resident_blocks(void (*kernel)(Parameters...), int threads, std::size_t shared_bytes) {
    const auto binding = bind();
    const int each = launcher_.occupancy(reinterpret_cast<const void*>(kernel), threads, shared_bytes);
    return Index{properties_.multiProcessorCount} * detail::max(each, 1);
  }
  /// @endcond

  template <class Functor>
  void for_each_share(Index count, const Functor& functor, Index /*grain*/) {
    // A short loop is spread over the multiprocessors, a warp to each.
    const bool is_short = count <= Index{properties_.multiProcessorCount} * detail::warp_size;
    const Shape shape = is_short ? Shape{detail::divide_up(count, detail::warp_size), detail::warp_size, 0, true}
                                 : Shape{.blocks = blocks_for(count), .awaits = true};
    launch(shape, detail::share_kernel<Functor>, count, functor);
  }

  template <class ValueT, class Map, class Combine>
  void reduce(Index count, const Map& map, Combine combine, const ValueT& identity, ValueT* out) {
    // Combining a block's large values costs as much as several items, so each thread takes more of them.
    const Index per_thread = sizeof(ValueT) > 32 ? 8 : 1;
    const Index blocks = detail::max(blocks_for(count / per_thread),
                                     detail::min<Index>(blocks_for(count), properties_.multiProcessorCount));
    if (blocks == 1)
      return launch(Shape{.awaits = true}, detail::reduce_kernel<ValueT, Map, Combine>, count, map, combine, identity,
                    out);
    const Scratch<ValueT> partials(*this, blocks);
    launch(Shape{.blocks = blocks, .awaits = true}, detail::reduce_kernel<ValueT, Map, Combine>, count, map, combine,
           identity, partials.data);
    launch(Shape{.awaits = true}, detail::reduce_kernel<ValueT, detail::Load<ValueT>, Combine>, blocks, {partials.data},
           combine, identity, out);
  }

  template <class ValueT, class Map>
  void exclusive_scan(Index count, const Map& map, ValueT* out) {
    constexpr Index span = Index{16} * detail::block_threads;
    const Index blocks = detail::divide_up(count, span);
    if (blocks <= 1)
      return launch(Shape{.awaits = true}, detail::scan_kernel<ValueT, Map>, count, span, map, nullptr, out, nullptr);
    const Scratch<ValueT> totals(*this, blocks), starts(*this, blocks + 1);
    launch(Shape{.blocks = blocks, .awaits = true}, detail::scan_kernel<ValueT, Map>, count, span, map, nullptr,
           nullptr, totals.data);
    exclusive_scan(blocks, detail::Load<ValueT>{totals.data}, starts.data);
    launch(Shape{.blocks = blocks, .awaits = true}, detail::scan_kernel<ValueT, Map>, count, span, map, starts.data,
           out, nullptr);
  }

  template <class Key, class Value>
  void sort(std::span<Key> keys, std::span<Value> values) {
    const auto binding = bind();
    const Index count = detail::length(keys);
    const Scratch<Key> other_keys(*this, count);
    const Scratch<Value> other_values(*this, count);
    cub::DoubleBuffer<Key> key_pair(keys.data(), other_keys.data);
    cub::DoubleBuffer<Value> value_pair(values.data(), other_values.data);
    std::size_t bytes = 0;
    const auto run = [&](void* storage) {
      constexpr int bits = 8 * sizeof(Key);
      detail::check_cuda(cub::DeviceRadixSort::SortPairs(storage, bytes, key_pair, value_pair, count, 0, bits, stream_),
                         "sorting");
    };
    run(nullptr);  // asks for the size
    run(Scratch<std::byte>(*this, static_cast<Index>(bytes)).data);
    if (key_pair.Current() != keys.data()) copy(key_pair.Current(), keys.size_bytes(), keys.data());
    if (value_pair.Current() != values.data()) copy(value_pair.Current(), values.size_bytes(), values.data());
  }

  /// A group is a block. The rest of its shared memory is for the scans, and for the cache.
  GroupLimits group_limits() const {
    return {shared_bytes_ / 3 / Index{sizeof(Index)}, Index{2} * properties_.multiProcessorCount};
  }

  template <class Job>
  void for_each_group(Index count, const Job& job, GroupShape shape) {
    launch(Shape{count, shape.lanes, shape.own_room * sizeof(Index), true}, detail::group_kernel<Job>, job,
           shape.overlaps);
  }

  // The host compiler sees these too, and never calls them.

  template <class ValueT>
  HEDGEROW_HOST_DEVICE static ValueT atomic_add([[maybe_unused]] ValueT* at, ValueT value) {
#ifdef __CUDA_ARCH__
    using Bits = Word<std::make_unsigned_t<ValueT>>;
    value = static_cast<ValueT>(atomicAdd(reinterpret_cast<Bits*>(at), static_cast<Bits>(value)));
#endif
    return value;
  }

  // A bound seldom moves, and loads of one address run side by side where atomics queue.

  template <class ValueT>
  HEDGEROW_HOST_DEVICE static void atomic_min([[maybe_unused]] ValueT* at, [[maybe_unused]] ValueT value) {
#ifdef __CUDA_ARCH__
    if (value < detail::load_now(at)) atomicMin(reinterpret_cast<Word<ValueT>*>(at), value);
#endif
  }

  template <class ValueT>
  HEDGEROW_HOST_DEVICE static void atomic_max([[maybe_unused]] ValueT* at, [[maybe_unused]] ValueT value) {
#ifdef __CUDA_ARCH__
    if (value > detail::load_now(at)) atomicMax(reinterpret_cast<Word<ValueT>*>(at), value);
#endif
  }

 private:
  /// CUDA spells 64 bits `long long`.
  template <class ValueT>
  using Word = std::conditional_t<sizeof(ValueT) == 4, ValueT,
                                  std::conditional_t<std::is_signed_v<ValueT>, long long, unsigned long long>>;

  template <class ValueT>
  using Scratch = detail::Scratch<ValueT, Cuda>;

  /// No more blocks than can be resident at once: each thread loops.
  Index blocks_for(Index count) const {
    const Index resident = Index{properties_.multiProcessorCount} * properties_.maxThreadsPerMultiProcessor;
    return detail::max<Index>(1, detail::divide_up(detail::min(count, resident), detail::block_threads));
  }

  int ordinal_;  // first, since choosing it gives the clearest error where there is no driver
  detail::Driver driver_;
  CUcontext primary_ = nullptr;
  cudaDeviceProp properties_{};
  Index shared_bytes_ = 0;
  detail::Launcher launcher_;
  std::atomic<std::uintptr_t> readable_regions_[61] = {};
  bool owns_stream_;
  cudaStream_t stream_ = nullptr;
  std::optional<detail::CountedMemory<cudaStream_t>> allocator_;
  std::optional<detail::Uploader> uploader_;
};

}  // namespace hedgerow::inline v1
