// Host memory that a SYCL device's kernels read across the bus.
#pragma once

#include <concepts>
#include <cstddef>

#include <sycl/sycl.hpp>

#include <hedgerow/backend/detail/host_block.hpp>
#include <hedgerow/backend/detail/sycl/device.hpp>

namespace hedgerow::inline v1::detail {

template <std::same_as<Sycl> BackendT>
class HostBlock<BackendT> {
 public:
  HostBlock(DeviceContext<BackendT>& context, Index bytes)
      : queue_(context.backend().queue()),
        bytes_(queue_.get_device().has(sycl::aspect::usm_host_allocations)
                   ? sycl::aligned_alloc_host<std::byte>(64, bytes, queue_)
                   : nullptr) {}
  HostBlock(const HostBlock&) = delete;
  HostBlock& operator=(const HostBlock&) = delete;
  ~HostBlock() {
    wait_quietly(queue_);
    sycl::free(bytes_, queue_);
  }

  std::byte* on_host() const { return bytes_; }
  const std::byte* for_functors() const { return bytes_; }

 private:
  sycl::queue queue_;
  std::byte* bytes_;
};

}  // namespace hedgerow::inline v1::detail
