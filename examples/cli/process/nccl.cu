// The one part of the command that needs nvcc and NCCL.
#include <hedgerow/collective/nccl.cuh>

#include "process/devices.hpp"

namespace cli {

hedgerow::AnyCollective connect_nccl(hedgerow::Cuda& gpu, const hedgerow::AnyCollective& host,
                                     std::chrono::milliseconds timeout) {
  return hedgerow::Nccl(gpu, host, {timeout});
}

}  // namespace cli
