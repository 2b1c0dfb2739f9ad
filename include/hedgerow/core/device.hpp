// The `device` parameter. Nothing here calls CUDA.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <hedgerow/core/detail/require.hpp>
#include <hedgerow/core/detail/text.hpp>

namespace hedgerow::inline v1 {

/// Where to work.
struct Device {
  /// The backends.
  enum class Kind {
    cpu,   ///< Cpu.
    cuda,  ///< Cuda.
  };

  Kind kind = Kind::cpu;            ///< Which backend.
  std::optional<int> ordinal = {};  ///< Without one, the only visible GPU, else the launcher's choice, else 0.

  /// Reads `cpu`, `cuda` or `cuda:N`, in any letter case, with `gpu` for `cuda`.
  static Device parse(std::string_view text) {
    const std::string lower = detail::lower_case(text);
    if (lower == "cpu") return {};
    const std::size_t colon = lower.find(':');
    const std::string kind = lower.substr(0, colon);
    if (kind == "cuda" || kind == "gpu") {
      if (colon == std::string::npos) return Device{.kind = Kind::cuda};
      const auto number = detail::parse_number<int>(lower.substr(colon + 1));
      if (number && *number >= 0) return Device{.kind = Kind::cuda, .ordinal = number};
    }
    throw InputError(detail::join("device='", text, "' is not a device: write cpu, cuda or cuda:N with N from 0"));
  }

  /// As `parse` reads it.
  std::string name() const { return kind == Kind::cpu ? "cpu" : ordinal ? detail::join("cuda:", *ordinal) : "cuda"; }

  bool operator==(const Device&) const = default;
};

namespace detail {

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
  if (visible == 1) return 0;
  // The innermost launcher comes first: torchrun and mpirun are often started by Slurm.
  for (const char* variable : {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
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
