// Categories in XGBoost's document: each tree's sets, and the model's names.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include <hedgerow/io/detail/json.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

inline void write_category_sets(const Tree& tree, Json& document) {
  std::vector<std::int32_t> types, nodes, codes;
  std::vector<Index> starts, sizes;
  for (const TreeNode& node : tree.nodes) {
    if (node.is_categorical()) {
      const auto& set = tree.category_sets[node.categories];
      nodes.push_back(static_cast<std::int32_t>(types.size()));
      starts.push_back(length(codes));
      sizes.push_back(length(set));
      codes.insert(codes.end(), set.begin(), set.end());
    }
    types.push_back(node.is_categorical() ? 1 : 0);
  }
  document["split_type"] = types;
  document["categories"] = codes;
  document["categories_nodes"] = nodes;
  document["categories_segments"] = starts;
  document["categories_sizes"] = sizes;
}

inline void read_category_sets(const Json& document, Tree& tree) {
  if (!document.contains("split_type")) return;
  const auto types = array_member<int>(document, "split_type"), nodes = array_member<int>(document, "categories_nodes");
  const auto codes = array_member<std::int32_t>(document, "categories");
  const auto starts = array_member<Index>(document, "categories_segments"),
             sizes = array_member<Index>(document, "categories_sizes");
  require(types.size() == tree.nodes.size() && starts.size() == nodes.size() && sizes.size() == nodes.size(),
          "the arrays that describe categories differ in length");
  // The sets may not overlap, so that they cannot take more memory than the file does.
  for (Index set = 0, end = 0; set < length(nodes); ++set) {
    require(nodes[set] >= 0 && nodes[set] < length(types) && types[nodes[set]] == 1, "node ", nodes[set],
            " has categories but no categorical split");
    require(starts[set] >= end && sizes[set] >= 0 && sizes[set] <= length(codes) - starts[set],
            "the categories of node ", nodes[set], " are out of range");
    end = starts[set] + sizes[set];
    std::ranges::sort(tree.category_sets.emplace_back(codes.begin() + starts[set], codes.begin() + end));
    tree.nodes[nodes[set]].categories = static_cast<std::int32_t>(set);
    tree.nodes[nodes[set]].threshold = 0;  // XGBoost writes a filler
  }
  for (Index at = 0; at < length(types); ++at) {
    require(types[at] == 0 || tree.nodes[at].is_leaf() || tree.nodes[at].is_categorical(), "node ", at,
            " has a categorical split but no categories");
  }
}

/// XGBoost keeps a name's bytes as signed numbers, and orders names by them.
inline Json category_names_document(const Categories& categories) {
  Json features = Json::array();
  std::vector<Index> segments(categories.empty() ? 0 : 1), sorted;
  for (const std::vector<std::string>& names : categories) {
    std::vector<Index> offsets(names.empty() ? 0 : 1), order(names.size());
    std::vector<std::int8_t> bytes;
    for (const std::string& name : names) {
      bytes.insert(bytes.end(), name.begin(), name.end());
      offsets.push_back(length(bytes));
    }
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](Index a, Index b) {
      return std::lexicographical_compare(bytes.begin() + offsets[a], bytes.begin() + offsets[a + 1],
                                          bytes.begin() + offsets[b], bytes.begin() + offsets[b + 1]);
    });
    sorted.insert(sorted.end(), order.begin(), order.end());
    segments.push_back(length(sorted));
    features.push_back({{"offsets", offsets}, {"values", bytes}});
  }
  return {{"enc", features}, {"feature_segments", segments}, {"sorted_idx", sorted}};
}

/// Names that are integers become their decimal text.
inline std::vector<std::string> read_names(const Json& feature) {
  std::vector<std::string> names;
  if (feature.contains("type")) {
    for (const Index number : array_member<Index>(feature, "values")) names.push_back(join(number));
    return names;
  }
  const auto offsets = array_member<Index>(feature, "offsets");
  const auto bytes = array_member<std::int8_t>(feature, "values");
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    require(offsets[i - 1] >= 0 && offsets[i - 1] <= offsets[i] && offsets[i] <= length(bytes),
            "a category's name is out of range");
    names.emplace_back(bytes.begin() + offsets[i - 1], bytes.begin() + offsets[i]);
  }
  return names;
}

inline Categories read_category_names(const Json& model) {
  if (!model.contains("cats")) return {};
  const Json& features = member(model["cats"], "enc");
  require(features.is_array(), "'enc' is not an array");
  Categories categories;
  for (const Json& feature : features) categories.push_back(read_names(feature));
  return std::ranges::all_of(categories, [](const auto& names) { return names.empty(); }) ? Categories{} : categories;
}

/// A feature is categorical if it has names, or if a tree splits it so.
inline std::vector<std::string> feature_types(const Forest& forest) {
  const bool any_split =
      std::ranges::any_of(forest.trees, [](const Tree& tree) { return !tree.category_sets.empty(); });
  if (forest.feature_names.empty() && forest.categories.empty() && !any_split) return {};
  std::vector<std::string> types(forest.features, "float");
  for (std::size_t feature = 0; feature < forest.categories.size(); ++feature) {
    if (!forest.categories[feature].empty()) types[feature] = 'c';
  }
  for (const Tree& tree : forest.trees) {
    for (const Tree reachable = in_canonical_order(tree); const TreeNode& node : reachable.nodes) {
      if (node.is_categorical()) types[node.feature] = 'c';
    }
  }
  return types;
}

}  // namespace hedgerow::inline v1::detail
