// A context that works with what it is lent: an allocator, and CUDA's stream, SYCL's queue or OpenMP's threads.
#include <atomic>
#include <cstdio>
#include <functional>
#include <new>

#include "instances.hpp"
#include "table.hpp"

std::atomic<std::size_t> bytes_lent, bytes_returned;

#ifdef __CUDACC__

struct StreamAllocator {
  void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* pointer = nullptr;
    if (cudaMallocAsync(&pointer, bytes, stream) != cudaSuccess) return nullptr;
    bytes_lent += bytes;
    return pointer;
  }

  void deallocate(void* pointer, std::size_t bytes, cudaStream_t stream) {
    cudaFreeAsync(pointer, stream);
    bytes_returned += bytes;
  }
};

class Resources {
 public:
  Resources() { cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); }
  Resources(const Resources&) = delete;
  ~Resources() { cudaStreamDestroy(stream_); }

  hr::Cuda::Options options() const { return {.stream = stream_, .allocator = StreamAllocator{}}; }
  bool used_by(const hr::Cuda& gpu) const { return gpu.stream() == stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

#elif defined(SYCL_LANGUAGE_VERSION)

struct QueueAllocator {
  void* allocate(std::size_t bytes, sycl::queue& queue) {
    void* pointer = sycl::aligned_alloc_device(64, bytes, queue);
    if (pointer != nullptr) bytes_lent += bytes;
    return pointer;
  }

  void deallocate(void* pointer, std::size_t bytes, sycl::queue& queue) {
    sycl::free(pointer, queue);
    bytes_returned += bytes;
  }
};

class Resources {
 public:
  hr::Sycl::Options options() const { return {.queue = queue_, .allocator = QueueAllocator{}}; }
  bool used_by(hr::Sycl& device) const { return device.queue() == queue_; }

 private:
  sycl::queue queue_{sycl::property::queue::in_order{}};
};

#else

struct AlignedAllocator {
  void* allocate(std::size_t bytes) {
    void* pointer = ::operator new(bytes, std::align_val_t{64});
    bytes_lent += bytes;
    return pointer;
  }

  void deallocate(void* pointer, std::size_t bytes) {
    ::operator delete(pointer, std::align_val_t{64});
    bytes_returned += bytes;
  }
};

struct OpenMp {
  std::atomic<int>* loops;

  int size() const { return 4; }

  void run(int count, const std::function<void(int)>& job) const {
    ++*loops;
#pragma omp parallel for num_threads(count)
    for (int worker = 0; worker < count; ++worker) job(worker);
  }
};

class Resources {
 public:
  hr::Cpu::Options options() { return {.executor = OpenMp{&loops_}, .allocator = AlignedAllocator{}}; }
  bool used_by(const hr::Cpu&) const { return loops_ > 0; }

 private:
  std::atomic<int> loops_ = 0;
};

#endif

int main() {
  const Table table(0, 20000);
  const auto fit = [&](hr::DeviceContext<Backend>& context) {
    return hr::HistTrainer{context, hr::SquaredError{}}.fit(table.dataset(), 10);
  };
  Resources resources;
  hr::DeviceContext<Backend> usual, borrowing(resources.options());
  std::printf("the same model: %d\n", fit(usual) == fit(borrowing));
  std::printf("on our stream, queue or threads: %d\n", resources.used_by(borrowing.backend()));
  std::printf("in our memory, all returned: %d\n", bytes_lent > table.x.size() && bytes_lent == bytes_returned);
}

//> the same model: 1
//> on our stream, queue or threads: 1
//> in our memory, all returned: 1
