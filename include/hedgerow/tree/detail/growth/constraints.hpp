// Monotone and interaction constraints in backend memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/tree/nodes.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1::detail {

/// A node's state has a bit for each set that holds every feature on its path. One more word follows those bits, with
/// the feature that its parent split on.
struct InteractionSets {
  const std::uint32_t* sets_of_feature;
  Index words;

  HEDGEROW_HOST_DEVICE Index state_words() const { return words + 1; }

  /// A feature that is in no set can follow only itself.
  HEDGEROW_HOST_DEVICE bool allow(const std::uint32_t* state, std::int32_t feature) const {
    bool allowed = state[words] == static_cast<std::uint32_t>(feature);
    for (Index word = 0; word < words; ++word) allowed |= (state[word] & sets_of_feature[feature * words + word]) != 0;
    return allowed;
  }
};

struct InheritSets {
  InteractionSets sets;
  const Route* routes;
  const std::uint32_t* states;  // null at the root
  std::uint32_t* child_states;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index word = item % sets.state_words();
    const Route route = routes[item / sets.state_words()];
    if (!route.rule.splits()) return;
    const Index feature = route.rule.feature;
    const std::uint32_t open = states == nullptr ? ~0U : states[item];
    child_states[route.left * sets.state_words() + word] = child_states[route.right * sets.state_words() + word] =
        word == sets.words ? static_cast<std::uint32_t>(feature)
                           : open & sets.sets_of_feature[feature * sets.words + word];
  }
};

struct StrikeFeature {
  InteractionSets sets;
  const std::uint32_t* states;
  FeatureLists lists;
  std::int32_t* out;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index node = item / lists.count;
    const std::int32_t feature = lists(node, item % lists.count);
    out[item] = sets.allow(states + node * sets.state_words(), feature) ? feature : SplitRule::none;
  }
};

template <Backend BackendT>
class Constraints {
 public:
  explicit Constraints(DeviceContext<BackendT>& context) : context_(&context) {}

  /// Blocks.
  Constraints(DeviceContext<BackendT>& context, const Parameters& parameters, Index features)
      : context_(&context), words_(divide_up(length(parameters.interaction_constraints), 32)) {
    read_directions(parameters.monotone_constraints, features);
    read_sets(parameters.interaction_constraints, features);
  }

  /// For each feature 1, -1 or 0; or null if all are 0.
  const int* directions() const { return directions_.data(); }

  void begin_tree() { at_root_ = true; }

  /// Strikes from the lists of a range of the level's nodes the features that their paths exclude.
  FeatureLists narrow(const FeatureLists& lists, Index first_node, Index nodes) {
    if (words_ == 0 || at_root_) return lists;
    lists_.reset(nodes * lists.count);
    const std::uint32_t* states = states_.data() + first_node * sets().state_words();
    context_->for_each(lists_.size(), StrikeFeature{sets(), states, lists, lists_.data()});
    return {lists_.data(), lists.count, lists.count};
  }

  void descend(std::span<const Route> routes, Index children) {
    if (words_ == 0) return;
    child_states_.reset(children * sets().state_words());
    context_->fill(child_states_.span(), 0);
    context_->for_each(length(routes) * sets().state_words(),
                       InheritSets{sets(), routes.data(), at_root_ ? nullptr : states_.data(), child_states_.data()});
    states_.swap(child_states_);
    at_root_ = false;
  }

 private:
  InteractionSets sets() const { return {sets_of_feature_.data(), words_}; }

  void read_directions(const std::vector<int>& given, Index features) {
    HostArray<int> directions;
    for (Index feature = 0; feature < length(given); ++feature) {
      if (given[feature] == 0) continue;
      directions.resize(features);
      directions[feature] = given[feature];
    }
    directions_ = Buffer(*context_, directions);
  }

  void read_sets(const std::vector<std::vector<int>>& sets, Index features) {
    HostArray<std::uint32_t> bits(features * words_);
    for (Index set = 0; set < length(sets); ++set) {
      for (const int feature : sets[set]) bits[feature * words_ + set / 32] |= 1U << set % 32;
    }
    sets_of_feature_ = Buffer(*context_, bits);
  }

  DeviceContext<BackendT>* context_;
  Index words_ = 0;
  bool at_root_ = true;
  Buffer<int, BackendT> directions_{*context_};
  Buffer<std::uint32_t, BackendT> sets_of_feature_{*context_}, states_{*context_}, child_states_{*context_};
  Buffer<std::int32_t, BackendT> lists_{*context_};
};

}  // namespace hedgerow::inline v1::detail
