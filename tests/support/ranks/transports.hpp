// Every transport of this build, for ranks that mpirun started on this host. The benchmarks use it too.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <hedgerow/collective/mpi.hpp>
#include <hedgerow/collective/staged.hpp>

#include "support/ranks/transport.hpp"

#ifdef HEDGEROW_WITH_GLOO
#include <hedgerow/collective/gloo.hpp>

#include "support/ranks/folder_store.hpp"
#endif
#if defined(HEDGEROW_WITH_NCCL) && defined(__CUDACC__)
#include <hedgerow/collective/nccl.cuh>
#endif

/// Starts and ends MPI. Threads may take turns at calling it.
class MpiJob {
 public:
  MpiJob() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    // So that NCCL runs on one GPU too: it takes each rank for a host of its own, and talks over loopback.
    setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    setenv("NCCL_IB_DISABLE", "1", 0);
    const char* gpus = std::getenv("HEDGEROW_GPU_FOR_EACH_RANK");
    if (gpus == nullptr) setenv("NCCL_HOSTID", std::to_string(hedgerow::Mpi(MPI_COMM_WORLD).rank()).c_str(), 0);
  }
  MpiJob(const MpiJob&) = delete;
  ~MpiJob() { MPI_Finalize(); }
};

/// Starts the timeout on all ranks at once.
inline hedgerow::AnyCollective over_mpi(const hedgerow::CollectiveOptions& options) {
  MPI_Barrier(MPI_COMM_WORLD);
  return hedgerow::Mpi(MPI_COMM_WORLD, options);
}

#ifdef HEDGEROW_WITH_GLOO
inline hedgerow::AnyCollective over_gloo(const hedgerow::CollectiveOptions& options) {
  hedgerow::Mpi world(MPI_COMM_WORLD);
  std::string folder = (std::filesystem::temp_directory_path() / "hedgerow-store-XXXXXX").string();
  if (world.rank() == 0 && mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
  world.broadcast(std::as_writable_bytes(std::span<char>(folder)), 0);
  const hedgerow::Gloo gloo(FolderStore{folder}, {world.rank(), world.size(), "127.0.0.1", options.timeout});
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank() == 0) std::filesystem::remove_all(folder);
  return gloo;
}
#endif

template <class BackendT>
std::vector<Transport<BackendT>> transports() {
  std::vector<Transport<BackendT>> all;
  all.push_back(Transport<BackendT>{"mpi", over_mpi});
  all.push_back(Transport<BackendT>{"staged", over_mpi, [](BackendT& backend, const auto& host, const auto&) {
                                      return hedgerow::Staged<BackendT>(backend, host);
                                    }});
#ifdef HEDGEROW_WITH_GLOO
  all.push_back(Transport<BackendT>{"gloo", over_gloo});
#endif
#if defined(HEDGEROW_WITH_NCCL) && defined(__CUDACC__)
  all.push_back(Transport<BackendT>{"nccl", over_mpi, [](BackendT& gpu, const auto& host, const auto& options) {
                                      return hedgerow::Nccl(gpu, host, options);
                                    }});
#endif
  return all;
}
