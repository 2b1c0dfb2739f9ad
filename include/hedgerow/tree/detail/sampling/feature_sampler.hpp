// Column sampling: a tree draws from all features, a level from its tree's, and a node from its level's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/detail/ordering.hpp>
#include <hedgerow/core/random.hpp>
#include <hedgerow/tree/detail/growth/several_trees.hpp>
#include <hedgerow/tree/nodes.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1::detail {

/// The features with the lowest keys are a sample without replacement. The low half is the feature, so none tie.
HEDGEROW_HOST_DEVICE inline std::uint64_t sampling_key(std::int32_t feature, RandomKey random, const double* weights) {
  const RandomKey draw = random[feature];
  std::uint64_t order = draw.bits() >> 32;
  // With weights, the key is an exponential variate whose rate is the weight. Each feature's chance of having the
  // lowest key is then in proportion to its weight.
  if (weights != nullptr) order = key_of((-log(draw.uniform()) / weights[feature]).to_float());
  return order << 32 | static_cast<std::uint32_t>(feature);
}

/// Rounded down in float, as in XGBoost, where 0.29 of 100 is 29.
inline Index sample_size(double share, Index features) {
  if (share == 1) return features;
  return std::clamp<Index>(static_cast<Index>(static_cast<float>(share) * static_cast<float>(features)), 1, features);
}

/// The features of each of the trees that grow together, or of one of its levels. The lists' "nodes" are the trees.
struct TreeSamples {
  FeatureLists lists;
  const RandomKey* random;
  const double* weights;

  HEDGEROW_HOST_DEVICE std::uint64_t key(Index tree, Index slot, RandomKey of) const {
    return sampling_key(lists(tree, slot), of, weights);
  }
};

// Each of these gives the key of one candidate for one list.

struct DrawTreeKey {
  RandomKey random;
  const double* weights;

  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index /*list*/, Index slot) const {
    return sampling_key(static_cast<std::int32_t>(slot), random, weights);
  }
};

/// The lists are those of several levels, each for all the trees.
struct DrawLevelKey {
  TreeSamples from;
  Index trees;
  int first_depth;

  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index list, Index slot) const {
    const Index tree = list % trees;
    return from.key(tree, slot, from.random[tree][1][first_depth + list / trees]);
  }
};

template <int ChannelCount>
struct DrawNodeKey {
  TreeSamples from;
  const Node<ChannelCount>* nodes;

  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index list, Index slot) const {
    const Node<ChannelCount>& node = nodes[list];
    return from.key(node.tree, slot, from.random[node.tree][2][node.depth][node.path]);
  }
};

template <int ChannelCount>
struct CopyListOfTree {
  FeatureLists of_trees;
  const Node<ChannelCount>* nodes;
  std::int32_t* lists;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    lists[item] = of_trees(nodes[item / of_trees.count].tree, item % of_trees.count);
  }
};

/// Lists the `kept` features that have the lowest keys, in ascending order. An item is a list.
template <class DrawKey>
struct ListLowestKeys {
  DrawKey draw;
  std::uint64_t* keys;  // room for all that are drawn
  Index drawn, kept;
  std::int32_t* lists;

  HEDGEROW_HOST_DEVICE void operator()(Index list) const {
    std::uint64_t* mine = keys + list * drawn;
    for (Index slot = 0; slot < drawn; ++slot) mine[slot] = draw(list, slot);
    nth_element(mine, drawn, kept);
    for (Index slot = 0; slot < kept; ++slot) lists[list * kept + slot] = static_cast<std::int32_t>(mine[slot]);
    shell_sort(lists + list * kept, kept);
  }
};

template <class BackendT>
struct port::LowestKeysLoop {
  template <class DrawKey>
  static void run(DeviceContext<BackendT>& context, const ListLowestKeys<DrawKey>& work, Index lists,
                  bool /*overlaps*/) {
    context.for_each(lists, work, divide_up(1024, work.drawn));
  }
};

template <Backend BackendT>
class FeatureSampler {
 public:
  explicit FeatureSampler(DeviceContext<BackendT>& context) : context_(&context) {}

  FeatureSampler(DeviceContext<BackendT>& context, const Parameters& parameters, Index features)
      : context_(&context),
        features_(features),
        per_tree_(sample_size(parameters.colsample_bytree, features)),
        per_level_(sample_size(parameters.colsample_bylevel, per_tree_)),
        per_node_(sample_size(parameters.colsample_bynode, per_level_)),
        weights_(parameters.feature_weights.size()) {
    // Keys are floats, so only the ratios may matter. Adding zero turns -0 into +0.
    double largest = 0;
    for (const double weight : parameters.feature_weights) largest = max(largest, weight).to_double();
    for (std::size_t at = 0; at < weights_.size(); ++at) weights_[at] = parameters.feature_weights[at] / largest + 0;
    backend_weights_ = Buffer(context, weights_);
  }

  Index per_node() const { return per_node_; }

  /// Takes each tree's key, and returns the first tree's features in ascending order, or none if it has all.
  std::span<const std::int32_t> begin_trees(const PerTree<RandomKey>& random, Index trees = 1) {
    trees_ = trees;
    overlaps_ = false;
    if (per_tree_ < features_) {
      of_trees_.resize(trees * per_tree_);
      for (Index tree = 0; tree < trees; ++tree) draw_tree(random[tree][0], of_trees_.data() + tree * per_tree_);
      tree_lists_.reset(length(of_trees_));
      context_->copy(of_trees_.data(), tree_lists_.size(), tree_lists_.data());
    }
    if (per_node_ < per_tree_) store(*context_, random, trees, random_);
    return {of_trees_.data(), static_cast<std::size_t>(of_trees_.empty() ? 0 : per_tree_)};
  }

  /// Says that the last loop to be queued is one that lists may be drawn beside, as GroupShape describes.
  void allow_overlap() { overlaps_ = true; }

  void begin_level(int depth) {
    const FeatureLists of_trees{tree_lists_.data(), per_tree_, per_tree_};
    level_ = of_trees;
    if (per_level_ == per_tree_) return;
    if (depth % levels_at_once == 0)
      draw(levels_at_once * trees_, per_tree_, per_level_, level_lists_,
           DrawLevelKey{samples(of_trees), trees_, depth});
    level_ = FeatureLists{level_lists_.data() + depth % levels_at_once * trees_ * per_level_, per_level_, per_level_};
  }

  /// The lists ascend, and last until the next call.
  template <int ChannelCount>
  FeatureLists lists_for(std::span<const Node<ChannelCount>> nodes) {
    if (per_node_ < per_level_) {
      draw(length(nodes), per_level_, per_node_, node_lists_, DrawNodeKey<ChannelCount>{samples(level_), nodes.data()});
    } else if (trees_ > 1 && per_node_ < features_) {
      node_lists_.reset(length(nodes) * per_node_);
      context_->for_each(node_lists_.size(), CopyListOfTree<ChannelCount>{level_, nodes.data(), node_lists_.data()});
    } else {
      return {level_.features, per_level_};
    }
    return {node_lists_.data(), per_node_, per_node_};
  }

 private:
  static constexpr int levels_at_once = 8;  // whose lists share their launches

  TreeSamples samples(const FeatureLists& lists) const { return {lists, random_.data(), backend_weights_.data()}; }

  void draw_tree(RandomKey random, std::int32_t* list) const {
    HostArray<std::uint64_t> keys(features_);
    const DrawTreeKey draw_key{random, weights_.empty() ? nullptr : weights_.data()};
    ListLowestKeys<DrawTreeKey>{draw_key, keys.data(), features_, per_tree_, list}(0);
  }

  /// Makes `count` lists, each of which keeps `kept` of `drawn` features.
  template <class DrawKey>
  void draw(Index count, Index drawn, Index kept, Buffer<std::int32_t, BackendT>& lists, const DrawKey& draw_key) {
    keys_.reset(count * drawn);
    lists.reset(count * kept);
    LowestKeysLoop<BackendT>::run(*context_, ListLowestKeys<DrawKey>{draw_key, keys_.data(), drawn, kept, lists.data()},
                                  count, std::exchange(overlaps_, false));
  }

  DeviceContext<BackendT>* context_;
  Index features_ = 0, per_tree_ = 0, per_level_ = 0, per_node_ = 0, trees_ = 1;
  bool overlaps_ = false;
  HostArray<double> weights_;
  HostArray<std::int32_t> of_trees_;
  FeatureLists level_;  // for each tree
  Buffer<RandomKey, BackendT> random_{*context_};
  Buffer<double, BackendT> backend_weights_{*context_};
  Buffer<std::int32_t, BackendT> tree_lists_{*context_}, level_lists_{*context_}, node_lists_{*context_};
  Buffer<std::uint64_t, BackendT> keys_{*context_};
};

}  // namespace hedgerow::inline v1::detail
