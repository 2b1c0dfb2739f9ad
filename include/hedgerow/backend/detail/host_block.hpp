// Host memory for what a device has no room for.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include <hedgerow/backend/context.hpp>

namespace hedgerow::inline v1::detail {

/// It starts uninitialised, and is aligned as backend memory is.
template <class BackendT>
class port::HostBlock {
 public:
  HostBlock(DeviceContext<BackendT>&, Index bytes)
      : bytes_(static_cast<std::byte*>(::operator new(bytes, alignment, std::nothrow))) {}

  /// Null if the memory could not be had.
  std::byte* on_host() const { return bytes_.get(); }

  /// Where functors find it, or null if they cannot.
  const std::byte* for_functors() const { return BackendT::memory == Memory::host ? on_host() : nullptr; }

 private:
  static constexpr std::align_val_t alignment{64};

  struct Free {
    void operator()(std::byte* bytes) const { ::operator delete(bytes, alignment); }
  };

  std::unique_ptr<std::byte, Free> bytes_;
};

}  // namespace hedgerow::inline v1::detail
