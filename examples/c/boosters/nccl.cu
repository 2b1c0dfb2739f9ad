#include <hedgerow/collective/nccl.cuh>

#include "boosters/factory.hpp"

namespace boosters {

Ranks with_nccl(const hr::AnyCollective& host, std::chrono::milliseconds timeout) {
  return Ranks{host, [=](hr::Cuda& gpu) { return hr::Nccl(gpu, host, hr::CollectiveOptions{timeout}); }};
}

}  // namespace boosters
