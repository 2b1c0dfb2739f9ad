// The part of hedgerow._nccl that needs nvcc.
#include <hedgerow/collective/nccl.cuh>

#include "ranks.hpp"

namespace binding {

Ranks with_nccl(const hr::AnyCollective& host, std::chrono::milliseconds timeout) {
  return Ranks{host, [=](hr::Cuda& gpu) { return hr::Nccl(gpu, host, hr::CollectiveOptions{timeout}); }};
}

}  // namespace binding
