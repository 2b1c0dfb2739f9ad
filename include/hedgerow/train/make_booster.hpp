// The definition of make_booster, for the one file that compiles it for a backend.
#pragma once

#include <memory>
#include <utility>

#include <hedgerow/train/detail/booster_on.hpp>

namespace hedgerow::inline v1 {

template <class BackendT>
std::unique_ptr<Booster> make_booster(const Settings& settings, const Ranks<BackendT>& ranks) {
  const detail::Goal<BackendT> goal = detail::agreed_goal<BackendT>(settings, ranks.host);
  // A rank whose device will not open can tell the others only through the host.
  DeviceContext<Cpu> host(Cpu::Options{.threads = 1});
  const Team<Cpu> team(host, ranks.host);
  std::shared_ptr<detail::OpenDevice<BackendT>> device;
  team.agree([&] { device = std::make_shared<detail::OpenDevice<BackendT>>(settings); });
  team.agree_on({ranks.connect ? "collective=one of the device's" : "collective=the host's"}, "parameters");
  device->host = ranks.host;
  device->for_training = ranks.connect ? ranks.connect(device->context.backend()) : ranks.host;
  return detail::booster_on(std::move(device), settings, goal);
}

}  // namespace hedgerow::inline v1
