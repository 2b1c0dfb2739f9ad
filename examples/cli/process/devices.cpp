#include "process/devices.hpp"

#include "inputs.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;
using hr::require;

#ifdef HEDGEROW_CUDA_BOOSTER
constexpr bool has_cuda = true;
#else
constexpr bool has_cuda = false;
#endif

#ifdef HEDGEROW_WITH_NCCL
constexpr bool has_nccl = true;
#else
constexpr bool has_nccl = false;
#endif

}  // namespace

std::unique_ptr<hr::Booster> open_booster(hr::Settings settings, const Job& job) {
  if (counts_classes(settings)) settings.num_class = 2;
  const bool on_gpu = settings.device.kind == hr::Device::Kind::cuda;
  const bool by_nccl = on_gpu && job.size() > 1 && settings.collective != "staged";
  job.agree([&] {
    require(on_gpu || settings.collective == "auto", "collective=", settings.collective,
            " is how GPUs talk: leave it out, or use device=cuda");
    require(!on_gpu || has_cuda, "device ", settings.device.name(),
            " cannot be used: this build has no CUDA. Use device=cpu, or build where nvcc is installed");
    require(!by_nccl || has_nccl, "this build has no NCCL: use collective=staged, or build where NCCL is installed");
  });
  if constexpr (has_cuda) {
    hr::Ranks<hr::Cuda> ranks{job.collective()};
    if constexpr (has_nccl) {
      const auto connect = [&](hr::Cuda& gpu) { return connect_nccl(gpu, ranks.host, settings.collective_timeout); };
      if (by_nccl) ranks.connect = connect;
    }
    if (on_gpu) return hr::make_booster<hr::Cuda>(settings, ranks);
  }
  return hr::make_booster<hr::Cpu>(settings, {job.collective()});
}

void set_classes(int counted, hr::Settings& settings, std::unique_ptr<hr::Booster>& booster) {
  if (counted == 0) return;
  settings.num_class = counted;
  booster = booster->with(settings);
}

}  // namespace cli
