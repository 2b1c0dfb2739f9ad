#include "boosters/factory.hpp"

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/collective/team.hpp>

namespace boosters {
namespace {

using hr::require;

#ifdef HEDGEROW_CUDA_BOOSTER
constexpr bool cuda_is_linked = true;
#else
constexpr bool cuda_is_linked = false;
#endif

#ifdef HEDGEROW_SYCL_BOOSTER
constexpr bool sycl_is_linked = true;
#else
constexpr bool sycl_is_linked = false;
#endif

void check_backend(const hr::Device& device) {
  require(device.backend == "cpu" || device.backend == "cuda" || device.backend == "sycl", "device='", device.name(),
          "' is not a device: write cpu, cuda, cuda:N, sycl, sycl:cpu, sycl:gpu or sycl:gpu:N, with N from 0");
  require(device.backend != "cuda" || cuda_is_linked, "device ", device.name(),
          " cannot be used: this build has no CUDA. Use device=cpu", sycl_is_linked ? " or device=sycl" : "",
          ", or build where nvcc is installed");
  require(device.backend != "sycl" || sycl_is_linked, "device ", device.name(),
          " cannot be used: this build has no SYCL. Use device=cpu, or build with icpx and -DHEDGEROW_SYCL=ON");
}

}  // namespace

bool has_cuda() { return cuda_is_linked; }

void agree(const hr::AnyCollective& host, hr::detail::FunctionRef<> step) {
  hr::DeviceContext<hr::Cpu> context({.threads = 1});
  hr::Team(context, host).agree(step);
}

std::unique_ptr<hr::Booster> open(hr::Settings settings, Ranks ranks) {
  if (counts_classes(settings)) settings.num_class = 2;
  const std::string& backend = settings.device.backend;
  const bool by_nccl = backend == "cuda" && ranks.host.size() > 1 && settings.collective != "staged";
  agree(ranks.host, [&] {
    check_backend(settings.device);
    require(
        backend == "cuda" || settings.collective == "auto" || (backend == "sycl" && settings.collective == "staged"),
        "collective=", settings.collective, " is how CUDA's GPUs talk: leave it out, or use device=cuda");
    require(!by_nccl || ranks.connect,
            "this build has no NCCL: use collective=staged, or build where NCCL is installed");
  });
  if (!by_nccl) ranks.connect = nullptr;
  if constexpr (cuda_is_linked) {
    if (backend == "cuda") return hr::make_booster<hr::Cuda>(settings, ranks);
  }
  if constexpr (sycl_is_linked) {
    if (backend == "sycl") return hr::make_booster<hr::Sycl>(settings, {ranks.host});
  }
  return hr::make_booster<hr::Cpu>(settings, {ranks.host});
}

}  // namespace boosters
