// Finding ranks that have the same GPU, and saying what to do about it. Nothing here calls CUDA.
#pragma once

#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <unistd.h>

#include <hedgerow/collective/detail/host_name.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

/// `environment` maps a variable's name to its value, or to null. The innermost launcher comes first.
template <class Environment>
std::string remedy_for_sharing(Environment environment) {
  constexpr const char* under_spark =
      "Under Spark, set spark.task.resource.gpu.amount=1 and use the GPU in the task's resources";
  constexpr std::pair<const char*, const char*> remedies[] = {
      {"__DASK_PARENT_PID",
       "Under Dask, start one worker for each GPU, as dask_cuda.LocalCUDACluster does, and do not use CUDA in a "
       "process before it starts workers"},
      {"SPARK_AUTH_SOCKET_TIMEOUT", under_spark},  // a Python worker
      {"SPARK_USER", under_spark},                 // an executor
      {"LOCAL_RANK", "Under torchrun, set --nproc-per-node to at most the number of GPUs"},
      {"OMPI_COMM_WORLD_LOCAL_RANK",
       "Under Open MPI, start at most one rank for each GPU of a host, as with mpirun "
       "--map-by ppr:GPUS:node"},
      {"MPI_LOCALRANKID", "Under MPICH, start at most one rank for each GPU of a host, as with mpiexec -ppn GPUS"},
      {"PALS_LOCAL_RANKID", "Under PALS, start at most one rank for each GPU of a host, as with mpiexec --ppn GPUS"},
      {"SLURM_LOCALID",
       "Under Slurm, start the ranks with srun --ntasks-per-node=GPUS --gpus-per-node=GPUS, so that each sees the "
       "others' GPUs, as NCCL needs"},
  };
  for (const auto& [variable, remedy] : remedies) {
    if (environment(variable) != nullptr) {
      return join(remedy, ". Leave the ordinal out of device=cuda unless it differs by rank");
    }
  }
  return "Give each rank its own, with device=cuda:N or CUDA_VISIBLE_DEVICES";
}

/// What a rank says of its GPU.
struct GpuClaim {
  std::string identity;  // equal where NCCL would refuse
  std::string description;
  std::string remedy;

  template <class Environment>
  static GpuClaim of_this_process(int ordinal, std::span<const char, 16> uuid_bytes, Environment environment) {
    std::string uuid = "GPU";
    for (std::size_t at = 0; at < uuid_bytes.size(); ++at) {
      if (at == 0 || (at >= 4 && at <= 10 && at % 2 == 0)) uuid += '-';
      for (const int shift : {4, 0})
        uuid += "0123456789abcdef"[static_cast<unsigned char>(uuid_bytes[at]) >> shift & 15];
    }
    const char *visible = environment("CUDA_VISIBLE_DEVICES"), *host_id = environment("NCCL_HOSTID");
    // NCCL takes ranks with different NCCL_HOSTIDs to be on different hosts, whatever their GPUs.
    return {join(uuid, " ", host_id != nullptr ? host_id : ""),
            join("host ", host_name(), ", process ", getpid(), ", cuda:", ordinal, ", ", uuid, ", CUDA_VISIBLE_DEVICES",
                 visible != nullptr ? join("='", visible, "'") : " is not set"),
            remedy_for_sharing(environment)};
  }
};

inline constexpr std::string_view how_to_share =
    "To share a GPU on purpose, set collective=staged, or in C++ use the Staged collective";

/// What to add to NCCL's own words when it calls the start of a communicator an invalid usage, as it does for several
/// causes. `compared` says whether the ranks' GPUs are known to differ.
inline std::string invalid_usage_causes(int rank, const GpuClaim& mine, int version, bool compared) {
  const std::string sharing = join("\n- Two ranks are on the same CUDA device. ", mine.remedy);
  return join("\nThis is\n  rank ", rank, ": ", mine.description, ", NCCL ", version / 10000, ".", version / 100 % 100,
              ".", version % 100, "\nThe usual causes, which NCCL_DEBUG=WARN tells apart:", compared ? "" : sharing,
              "\n- The ranks have different versions of NCCL. Install the same on every host",
              "\n- Two ranks have MIG slices of one card, which NCCL takes for one GPU. Give each a card of its own\n",
              how_to_share);
}

/// Raises an InputError that names every rank whose GPU another has too. `claims` are in rank order.
inline void check_distinct_gpus(const std::vector<GpuClaim>& claims) {
  std::map<std::string, int> claimants;
  for (const GpuClaim& claim : claims) ++claimants[claim.identity];
  std::string lines, remedy;
  for (std::size_t rank = 0; rank < claims.size(); ++rank) {
    if (claimants[claims[rank].identity] == 1) continue;
    lines += join("\n  rank ", rank, ": ", claims[rank].description);
    if (remedy.empty()) remedy = claims[rank].remedy;
  }
  require(lines.empty(),
          "NCCL needs a GPU for each rank, but these ranks are on the same CUDA device as another:", lines, "\n",
          remedy, ". ", how_to_share);
}

}  // namespace hedgerow::inline v1::detail
