// Which GPU `device=cuda` means. Nothing here calls CUDA.
#pragma once

#include <optional>

#include <hedgerow/backend/detail/local_rank.hpp>

namespace hedgerow::inline v1::detail {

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
  return in_dask_cuda_worker(environment) ? 0 : launchers_choice("cuda", visible, environment);
}

}  // namespace hedgerow::inline v1::detail
