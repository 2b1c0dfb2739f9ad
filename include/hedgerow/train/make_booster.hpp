// The definition of make_booster, for the one file that compiles it for a backend.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/train/detail/booster_on.hpp>

namespace hedgerow::inline v1 {

template <class BackendT>
std::unique_ptr<Booster> make_booster(const Settings& settings, const Ranks<BackendT>& ranks) {
  // A rank whose device will not open can tell the others only through the host.
  DeviceContext<Cpu> host(Cpu::Options{.threads = 1});
  const Team<Cpu> team(host, ranks.host);
  std::optional<detail::Goal<BackendT>> goal;
  std::unique_ptr<DeviceContext<BackendT>> context;
  team.agree([&] {
    detail::check_tree_method(settings.tree_method);
    goal.emplace(settings);
    context = std::make_unique<DeviceContext<BackendT>>(detail::options_of<BackendT>(settings));
  });
  // A trainer knows its metrics only by name, so their parameters are compared here.
  std::vector<std::string> texts = {ranks.connect ? "collective=one of the device's" : "collective=the host's"};
  texts.emplace_back(settings.refit ? "process_type=update" : "process_type=default");
  for (const auto& [name, text] : detail::objective_values(settings)) texts.push_back(join(name, "=", text));
  team.agree_on(texts, "parameters");
  if (settings.tree_method == "approx") {
    return std::make_unique<detail::BoosterOn<BackendT, Approx>>(settings, *goal, std::move(context), ranks);
  }
  return std::make_unique<detail::BoosterOn<BackendT, Hist>>(settings, *goal, std::move(context), ranks);
}

}  // namespace hedgerow::inline v1
