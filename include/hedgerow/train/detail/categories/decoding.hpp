// Between a tree that was grown on the page's columns and the same tree on the model's categories.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/model/detail/set_origin.hpp>
#include <hedgerow/train/detail/categories/coded_feature.hpp>

namespace hedgerow::inline v1::detail {

inline void mirror(TreeNode& split) {
  std::swap(split.left, split.right);
  split.missing_left = !split.missing_left;
}

/// Rewrites a tree's splits on one feature as sets of its categories. Such sets could each hold half of them, so a set
/// lists only those that can reach its node, and of those the smaller side.
class SetWriter {
 public:
  explicit SetWriter(const CodedFeature& coded) : coded_(coded) {}

  /// The tree is left in no particular order.
  void rewrite(Tree& tree) {
    HostArray<Index> reach_of(tree.nodes.size());
    for (const std::int32_t at : reachable_nodes(tree)) {
      TreeNode& node = tree.nodes[at];
      if (node.is_leaf()) continue;
      reach_of[node.left] = reach_of[node.right] = reach_of[at];
      if (node.feature != coded_.feature && coded_.statistic_in(node.feature) == length(coded_.statistics)) continue;
      if (coded_.only_reordered()) {
        renumber(tree.category_sets[node.categories]);
      } else if (asks_only_presence(tree, node)) {
        node.feature = static_cast<std::int32_t>(coded_.feature);
        node.threshold = -largest_float;
        node.categories = TreeNode::none;
      } else {
        const Index left = divide(tree, node, reach_of[at]);
        reach_of[node.left] = left;
        reach_of[node.right] = left + 1;
        write_set(tree, node, reaches_[left], reaches_[left + 1]);
      }
    }
  }

 private:
  /// The codes that can reach a node.
  struct Reach {
    std::vector<std::int32_t> categories = {};  // those with codes of their own, ascending
    bool shared = false;
    std::int32_t outsider = -1;  // a category that cannot, if there is one
  };

  void renumber(std::vector<std::int32_t>& set) const {
    for (std::int32_t& code : set) code = coded_.category_of[code];
    std::sort(set.begin(), set.end());
  }

  /// Then the lowest threshold says the same without a list of every category.
  bool asks_only_presence(const Tree& tree, const TreeNode& split) const {
    return split.is_categorical() ? length(tree.category_sets[split.categories]) == coded_.codes()
                                  : split.threshold < 0;
  }

  /// The first bin that goes right.
  static Index cut_of(const TreeNode& split) {
    return partition_point(0, SetOrigin::most_bins - 1,
                           [&](Index bin) { return static_cast<float>(bin) < split.threshold; });
  }

  Reach everything() const {
    Reach all{.shared = true};
    for (std::int32_t category = 0; category < coded_.categories(); ++category) {
      if (coded_.code_of[category] != coded_.shared_code()) all.categories.push_back(category);
    }
    return all;
  }

  /// Adds the reaches of the left and the right child, and returns the place of the first.
  Index divide(const Tree& tree, const TreeNode& split, Index parent) {
    if (reaches_.empty()) reaches_.push_back(everything());
    const Index first = length(reaches_);
    reaches_.emplace_back();
    reaches_.emplace_back();
    Reach &left = reaches_[first], &right = reaches_[first + 1];
    if (split.is_categorical()) {
      const std::vector<std::int32_t>& set = tree.category_sets[split.categories];
      deal(reaches_[parent], left, right, [&](Index code) { return std::binary_search(set.begin(), set.end(), code); });
    } else {
      const CategoryStatistic& statistic = coded_.statistics[coded_.statistic_in(split.feature)];
      deal(reaches_[parent], left, right,
           [&, cut = cut_of(split)](Index code) { return statistic.bin_of(code) >= cut; });
    }
    return first;
  }

  template <class GoesRight>
  void deal(const Reach& parent, Reach& left, Reach& right, GoesRight goes_right) const {
    left.categories.resize(parent.categories.size());
    right.categories.resize(parent.categories.size());
    std::size_t lefts = 0, rights = 0;
    for (const std::int32_t category : parent.categories) {  // a branch would be mispredicted
      const auto is_right = static_cast<std::size_t>(goes_right(coded_.code_of[category]));
      left.categories[lefts] = right.categories[rights] = category;
      lefts += 1 - is_right;
      rights += is_right;
    }
    left.categories.resize(lefts);
    right.categories.resize(rights);
    (goes_right(coded_.shared_code()) ? right : left).shared = parent.shared;
    left.outsider = any_of(right).value_or(parent.outsider);
    right.outsider = any_of(left).value_or(parent.outsider);
  }

  Index size_of(const Reach& reach) const {
    return length(reach.categories) + (reach.shared ? length(coded_.rare) : 0);
  }

  std::optional<std::int32_t> any_of(const Reach& reach) const {
    if (size_of(reach) == 0) return std::nullopt;
    if (reach.categories.empty()) return coded_.rare[0];
    return reach.categories[0];
  }

  /// A set may not be empty, as it would be where only out-of-fold values took one side. A category that never comes
  /// there then fills it.
  void write_set(Tree& tree, TreeNode& split, const Reach& left, const Reach& right) const {
    const auto cost = [&](const Reach& side, const Reach& other) {
      return size_of(side) == 0 && other.outsider < 0 ? INT64_MAX : size_of(side);
    };
    SetOrigin origin{.mirrored = cost(left, right) < cost(right, left)};
    if (!split.is_categorical()) {
      origin.cut = cut_of(split);
      origin.statistic = coded_.statistic_in(split.feature);
    }
    const Reach &listed = origin.mirrored ? left : right, &unlisted = origin.mirrored ? right : left;
    origin.unseen_right = listed.shared;
    std::vector<std::int32_t> set(size_of(listed));
    std::merge(listed.categories.begin(), listed.categories.end(), coded_.rare.begin(),
               listed.shared ? coded_.rare.end() : coded_.rare.begin(), set.begin());
    if (set.empty()) set.push_back(unlisted.outsider);

    if (origin.mirrored) mirror(split);
    split.feature = static_cast<std::int32_t>(coded_.feature);
    split.threshold = origin.threshold();
    split.categories = static_cast<std::int32_t>(tree.category_sets.size());
    tree.category_sets.push_back(std::move(set));
  }

  const CodedFeature& coded_;
  HostArray<Reach> reaches_;
};

/// Undoes that for a feature with statistics, as far as the splits remember. Returns whether all do.
inline bool restore_thresholds(Tree& tree, const CodedFeature& coded) {
  for (const std::int32_t at : reachable_nodes(tree)) {
    TreeNode& node = tree.nodes[at];
    if (node.is_leaf() || node.feature != coded.feature) continue;
    if (!node.is_categorical() && node.threshold == -largest_float) continue;
    const std::optional<SetOrigin> origin = SetOrigin::of(node.threshold);
    if (!node.is_categorical() || !origin || origin->statistic >= length(coded.statistics)) return false;
    if (origin->mirrored) mirror(node);
    node.feature = static_cast<std::int32_t>(coded.statistics[origin->statistic].column);
    node.threshold = static_cast<float>(origin->cut);
    node.categories = TreeNode::none;
  }
  return true;
}

}  // namespace hedgerow::inline v1::detail
