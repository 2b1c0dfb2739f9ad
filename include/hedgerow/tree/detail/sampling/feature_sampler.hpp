// Column sampling: a tree draws from all features, a level from its tree's, and a node from its level's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/detail/ordering.hpp>
#include <hedgerow/core/random.hpp>
#include <hedgerow/tree/nodes.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1::detail {

/// The features with the lowest keys are a sample without replacement. The low half is the feature, so none tie.
HEDGEROW_HOST_DEVICE inline std::uint64_t sampling_key(std::int32_t feature, RandomKey random, const double* weights) {
  const RandomKey draw = random[feature];
  std::uint64_t turn = draw.bits() >> 32;
  // The first of several exponential waits to end is each one's in proportion to its rate.
  if (weights != nullptr) turn = key_of((-log(draw.uniform()) / weights[feature]).to_float());
  return turn << 32 | static_cast<std::uint32_t>(feature);
}

/// Rounded down in float, as in XGBoost, where 0.29 of 100 is 29.
inline Index sample_size(double share, Index features) {
  if (share == 1) return features;
  return std::clamp<Index>(static_cast<Index>(static_cast<float>(share) * static_cast<float>(features)), 1, features);
}

template <int ChannelCount>
struct DrawSamplingKey {
  const Node<ChannelCount>* nodes;
  FeatureLists level;
  RandomKey random;
  const double* weights;
  std::uint64_t* keys;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Node<ChannelCount>& node = nodes[item / level.count];
    keys[item] = sampling_key(level(0, item % level.count), random[node.depth][node.path], weights);
  }
};

struct ListLowestKeys {
  std::uint64_t* keys;
  Index drawn, kept;
  std::int32_t* lists;

  HEDGEROW_HOST_DEVICE void operator()(Index node) const {
    std::uint64_t* mine = keys + node * drawn;
    nth_element(mine, drawn, kept);
    for (Index slot = 0; slot < kept; ++slot) lists[node * kept + slot] = static_cast<std::int32_t>(mine[slot]);
    shell_sort(lists + node * kept, kept);
  }
};

template <class BackendT>
struct LowestKeysLoop {
  static void run(DeviceContext<BackendT>& context, const ListLowestKeys& work, Index nodes) {
    context.for_each(nodes, work, divide_up(1024, work.drawn));
  }
};

template <std::same_as<Cuda> BackendT>
struct LowestKeysLoop<BackendT>;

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

  /// The tree's features, in ascending order.
  std::span<const std::int32_t> begin_tree(RandomKey random) {
    random_ = random;
    tree_.resize(features_);
    std::iota(tree_.begin(), tree_.end(), 0);
    if (per_tree_ < features_) tree_ = draw(tree_, per_tree_, random_[0]);
    return {tree_.data(), tree_.size()};
  }

  /// Blocks if the level has a sample of its own.
  void begin_level(int depth) {
    if (per_level_ == features_ || (depth > 0 && per_level_ == per_tree_)) return;
    level_ = per_level_ < per_tree_ ? Buffer(*context_, draw(tree_, per_level_, random_[1][depth]))
                                    : Buffer(*context_, tree_);
  }

  /// The lists ascend, and last until the next call.
  template <int ChannelCount>
  FeatureLists lists_for(std::span<const Node<ChannelCount>> nodes) {
    const FeatureLists level{level_.data(), per_level_};
    if (per_node_ == per_level_) return level;
    keys_.reset(length(nodes) * per_level_);
    lists_.reset(length(nodes) * per_node_);
    context_->for_each(keys_.size(), DrawSamplingKey<ChannelCount>{nodes.data(), level, random_[2],
                                                                   backend_weights_.data(), keys_.data()});
    LowestKeysLoop<BackendT>::run(*context_, ListLowestKeys{keys_.data(), per_level_, per_node_, lists_.data()},
                                  length(nodes));
    return {lists_.data(), per_node_, per_node_};
  }

 private:
  HostArray<std::int32_t> draw(const HostArray<std::int32_t>& from, Index count, RandomKey random) const {
    HostArray<std::uint64_t> keys(from.size());
    const double* weights = weights_.empty() ? nullptr : weights_.data();
    for (std::size_t at = 0; at < from.size(); ++at) keys[at] = sampling_key(from[at], random, weights);
    HostArray<std::int32_t> chosen(count);
    ListLowestKeys{keys.data(), length(from), count, chosen.data()}(0);
    return chosen;
  }

  DeviceContext<BackendT>* context_;
  Index features_ = 0, per_tree_ = 0, per_level_ = 0, per_node_ = 0;
  HostArray<double> weights_;
  RandomKey random_;
  HostArray<std::int32_t> tree_;
  Buffer<double, BackendT> backend_weights_{*context_};
  Buffer<std::int32_t, BackendT> level_{*context_}, lists_{*context_};
  Buffer<std::uint64_t, BackendT> keys_{*context_};
};

}  // namespace hedgerow::inline v1::detail
