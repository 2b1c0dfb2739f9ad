// The manual's snippets for a GPU, with what each takes for granted. It is only compiled.
#include <hedgerow/collective/mpi.hpp>
#include <hedgerow/collective/nccl.cuh>
#include <hedgerow/hedgerow.cuh>

namespace hr = hedgerow;

HEDGEROW_DECLARE_INSTANCES(hr::Cuda);

struct MyPool {
  void* allocate(std::size_t bytes, cudaStream_t stream);
  void deallocate(void* pointer, std::size_t bytes, cudaStream_t stream);
};

void devices(cudaStream_t stream) {
  hr::DeviceContext<hr::Cpu> cpu{{.threads = 8}};
  hr::DeviceContext<hr::Cuda> gpu{{.ordinal = 0, .stream = stream, .allocator = MyPool{}}};
}

void ranks(const hr::Dataset& my_rows) {
  hr::DeviceContext<hr::Cuda> context;
  hr::Nccl nccl{context, hr::Mpi{MPI_COMM_WORLD}};
  hr::HistTrainer trainer{context, hr::Logistic{}, {.max_depth = 8}, nccl};
  hr::Forest forest = trainer.fit(my_rows, 100);
}
