#include "files/found_names.hpp"

#include <utility>

#include "files/agreement.hpp"
#include "files/name_ranks.hpp"

namespace cli {

FoundNames::FoundNames(const Peers& peers, const std::vector<std::string>& own, OwnPlace own_place)
    : peers_(peers), own_place_(std::move(own_place)) {
  // Every thread finds much the same names, and one copy is enough to send.
  NameRanks distinct;
  for (std::size_t index = 0; index < own.size(); ++index) {
    if (distinct.find(own[index])) continue;
    distinct.add(own[index]);
    first_sights_.push_back(index);
  }
  const std::vector<Texts> all = gather_texts(peers, Texts(distinct.names().begin(), distinct.names().end()));

  NameRanks pooled;
  for (int rank = 0; rank < peers.size; ++rank) {
    for (std::size_t index = 0; index < all[rank].size(); ++index) {
      if (pooled.find(all[rank][index])) continue;
      pooled.add(all[rank][index]);
      origins_.push_back({rank, index});
    }
  }
  names_.assign(pooled.names().begin(), pooled.names().end());
  own_indices_.reserve(own.size());
  for (const std::string& name : own) own_indices_.push_back(pooled.find(name).value());
}

std::string FoundNames::place(std::size_t index) const {
  const Origin& origin = origins_[index];
  return ask(peers_, origin.rank, [&] { return own_place_(first_sights_[origin.index]); });
}

std::string FoundNames::place_to_refuse(std::size_t index) const {
  const Origin& origin = origins_[index];
  defer_to(peers_, origin.rank);
  return own_place_(first_sights_[origin.index]);
}

}  // namespace cli
