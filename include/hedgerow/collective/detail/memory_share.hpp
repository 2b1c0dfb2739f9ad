// Each rank's share of the memory that is free.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <hedgerow/collective/detail/host_name.hpp>
#include <hedgerow/collective/team.hpp>

namespace hedgerow::inline v1::detail {

template <class BackendT>
concept NamesMemory = requires(BackendT backend) { backend.memory_name(); };

/// What tells a host's devices apart.
template <class BackendT>
std::string memory_name_of([[maybe_unused]] BackendT& backend) {
  if constexpr (NamesMemory<BackendT>) {
    return backend.memory_name();
  } else {
    return {};
  }
}

struct FreeMemory {
  Index of_backend = 0;
  Index of_host = 0;  // if that is not the backend's
};

/// Collective. Ranks divide a host's memory equally if it has the same name for them, and likewise a device's.
template <Backend BackendT>
FreeMemory share_of_free_memory(const Team<BackendT>& team) {
  BackendT& backend = team.context().backend();
  const FreeMemory left{free_bytes_of(backend), BackendT::memory == Memory::device ? free_host_bytes() : 0};
  if (team.alone()) return left;
  const std::string host = host_name();
  const auto number_of = [](const std::string& name) { return static_cast<Index>(std::hash<std::string>{}(name)); };
  const std::vector<Index> mine = {number_of(host + memory_name_of(backend)), number_of(host)},
                           all = team.all_gather(mine);
  Index sharing[2] = {};  // how many ranks have this one's device, and how many its host
  for (std::size_t at = 0; at < all.size(); ++at) sharing[at % 2] += all[at] == mine[at % 2] ? 1 : 0;
  return {left.of_backend / sharing[0], left.of_host / sharing[1]};
}

}  // namespace hedgerow::inline v1::detail
