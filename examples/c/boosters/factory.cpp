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

}  // namespace

bool has_cuda() { return cuda_is_linked; }

void agree(const hr::AnyCollective& host, hr::detail::FunctionRef<> step) {
  hr::DeviceContext<hr::Cpu> context({.threads = 1});
  hr::Team(context, host).agree(step);
}

std::unique_ptr<hr::Booster> open(hr::Settings settings, Ranks ranks) {
  if (counts_classes(settings)) settings.num_class = 2;
  const bool on_gpu = settings.device.kind == hr::Device::Kind::cuda;
  const bool by_nccl = on_gpu && ranks.host.size() > 1 && settings.collective != "staged";
  agree(ranks.host, [&] {
    require(on_gpu || settings.collective == "auto", "collective=", settings.collective,
            " is how GPUs talk: leave it out, or use device=cuda");
    require(!on_gpu || cuda_is_linked, "device ", settings.device.name(),
            " cannot be used: this build has no CUDA. Use device=cpu, or build where nvcc is installed");
    require(!by_nccl || ranks.connect,
            "this build has no NCCL: use collective=staged, or build where NCCL is installed");
  });
  if (!by_nccl) ranks.connect = nullptr;
  if constexpr (cuda_is_linked) {
    if (on_gpu) return hr::make_booster<hr::Cuda>(settings, ranks);
  }
  return hr::make_booster<hr::Cpu>(settings, {ranks.host});
}

}  // namespace boosters
