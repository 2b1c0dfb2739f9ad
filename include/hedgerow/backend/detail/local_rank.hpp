// Which of a host's devices a launcher has given to this process.
#pragma once

#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

/// The variables in which launchers give a process its place on its host. The innermost launcher comes first: torchrun
/// and mpirun are often started by a batch system.
inline constexpr const char* local_rank_variables[] = {
    "LOCAL_RANK",                  // torchrun
    "OMPI_COMM_WORLD_LOCAL_RANK",  // Open MPI
    "MV2_COMM_WORLD_LOCAL_RANK",   // MVAPICH
    "MPI_LOCALRANKID",             // Hydra, the launcher of MPICH and Intel MPI
    "PALS_LOCAL_RANKID",           // HPE's PALS
    "FLUX_TASK_LOCAL_ID",          // Flux
    "SLURM_LOCALID",               // Slurm
};

/// One of the `visible` devices that have this `name`. `environment` maps a variable's name to its value, or to null.
template <class Environment>
int launchers_choice(std::string_view name, int visible, Environment environment) {
  if (visible == 1) return 0;
  for (const char* variable : local_rank_variables) {
    const char* value = environment(variable);
    if (value == nullptr) continue;
    const auto rank = parse_number<int>(value);
    require(rank && *rank >= 0 && *rank < visible, "the launcher set ", variable, "=", value,
            ", but this process sees ", visible,
            " GPUs. Start at most one rank for each GPU, or name one with device=", name, ":N");
    return *rank;
  }
  return 0;
}

}  // namespace hedgerow::inline v1::detail
