// What needs a GPU or other ranks. It is only compiled.
#include <hedgerow/collective/mpi.hpp>
#include <hedgerow/collective/nccl.cuh>
#include <hedgerow/hedgerow.cuh>

namespace hr = hedgerow;

HEDGEROW_DECLARE_INSTANCES(hr::Cuda);

struct Twice {
  float* values;
  HEDGEROW_HOST_DEVICE void operator()(hr::Index item) const { values[item] *= 2; }
};

bool uses_a_gpu(cudaStream_t stream, ncclComm_t communicator, float* values) {
  hr::DeviceContext<hr::Cuda> context(
      hr::Cuda::Options{.ordinal = 0, .stream = stream, .allocator = {}, .shared_bytes = 48 << 10});
  hr::Cuda& gpu = context.backend();
  const auto binding = gpu.bind();
  context.for_each(1, Twice{values});
  hr::Nccl over_mpi(gpu, hr::Mpi(MPI_COMM_WORLD)), from_id(gpu, hr::Nccl::unique_id(), 0, 1),
      borrowed(gpu, communicator);
  borrowed.confirm();
  return gpu.ordinal() == 0 && gpu.stream() == stream && gpu.shared_bytes() > 0 && gpu.properties().major > 0 &&
         !over_mpi.aborted() && from_id.size() == 1;
}
