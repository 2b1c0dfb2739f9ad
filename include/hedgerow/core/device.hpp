// The `device` parameter. Nothing here calls CUDA.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1 {

struct Device {
  enum class Kind {
    cpu,
    cuda,
  };

  Kind kind = Kind::cpu;
  std::optional<int> ordinal = {};  ///< Without one, the only visible GPU, else the launcher's choice, else 0.

  /// Reads `cpu`, `cuda` or `cuda:N`, in any letter case, with `gpu` for `cuda`.
  static Device parse(std::string_view text) {
    const std::string lower = detail::lower_case(text);
    if (lower == "cpu") return {};
    const std::size_t colon = lower.find(':');
    const std::string kind = lower.substr(0, colon);
    if (kind == "cuda" || kind == "gpu") {
      if (colon == std::string::npos) return Device{.kind = Kind::cuda};
      const auto number = parse_number<int>(lower.substr(colon + 1));
      if (number && *number >= 0) return Device{.kind = Kind::cuda, .ordinal = number};
    }
    throw InputError(join("device='", text, "' is not a device: write cpu, cuda or cuda:N with N from 0"));
  }

  /// As `parse` reads it.
  std::string name() const { return kind == Kind::cpu ? "cpu" : ordinal ? join("cuda:", *ordinal) : "cuda"; }

  bool operator==(const Device&) const = default;
};

namespace detail {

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

/// dask-cuda shows each worker every GPU, with its own first. A local rank there is that of whatever started the
/// cluster, and is the same for all its workers. Dask sets the first variable for a worker, and dask-cuda the others.
template <class Environment>
bool in_dask_cuda_worker(Environment environment) {
  return environment("__DASK_PARENT_PID") != nullptr && environment("RAPIDS_NO_INITIALIZE") != nullptr &&
         environment("CUDA_VISIBLE_DEVICES") != nullptr;
}

/// Which of the `visible` GPUs to use. `environment` maps a variable's name to its value, or to null.
template <class Environment>
int choose_ordinal(std::optional<int> requested, int visible, Environment environment) {
  if (requested) {
    require(*requested >= 0 && *requested < visible, "device cuda:", *requested, " does not exist: this process sees ",
            visible, " GPU(s). Check the ordinal and CUDA_VISIBLE_DEVICES, or use device=cpu");
    return *requested;
  }
  require(visible > 0, "device cuda does not exist: this process sees no GPU. Check CUDA_VISIBLE_DEVICES, or use ",
          "device=cpu");
  if (visible == 1 || in_dask_cuda_worker(environment)) return 0;
  for (const char* variable : local_rank_variables) {
    const char* value = environment(variable);
    if (value == nullptr) continue;
    const auto rank = parse_number<int>(value);
    require(rank && *rank >= 0 && *rank < visible, "the launcher set ", variable, "=", value,
            ", but this process sees ", visible,
            " GPUs. Start at most one rank for each GPU, or name one with device=cuda:N");
    return *rank;
  }
  return 0;
}

}  // namespace detail
}  // namespace hedgerow::inline v1
