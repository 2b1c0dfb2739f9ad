// Forests with all that a file can hold, and ways to look into a file and to damage it.
#pragma once

#include <string>

#include <hedgerow/io/model_file.hpp>

#include "support/expect.hpp"
#include "support/trees/forests.hpp"

namespace model_files {

using namespace hedgerow;
using detail::Json;

inline const std::string model = "/learner/gradient_booster/model", first_tree = model + "/trees/0",
                         shape = "/learner/learner_model_param";

/// A forest's JSON, as a strict parser sees it.
struct Document {
  Json json;

  explicit Document(const Forest& forest = small_forest()) : json(Json::parse(to_json(forest))) {}

  Json& operator[](const std::string& place) { return json[Json::json_pointer(place)]; }
  std::string at(const std::string& place) const { return json.at(Json::json_pointer(place)).dump(); }
  Forest load() const { return from_bytes(json.dump()); }

  Forest load_with(const std::string& place, const Json& value) const {
    Document edited = *this;
    edited[place] = value;
    return edited.load();
  }
};

inline Forest categorical_forest() {
  Forest forest = small_forest();
  forest.categories = {{}, {"Lima", "Å", "007", ""}};
  forest.trees[0].nodes[2].categories = 0;
  forest.trees[0].category_sets = {{0, 2}};
  return forest;
}

/// The first tree of small_forest, with two outputs and a weight.
inline Forest vector_forest() {
  Tree tree = small_forest().trees[0];
  for (TreeNode& node : tree.nodes) node.value = 0;
  tree.weight = 0.5;
  tree.vector_values = {0, 0, 1, -1, 0, 0, 2, -2, 3, -3};
  tree.vector_base_weights = {10, 11, 12, 13, 14};
  return {.features = 2, .base_score = {10, 20}, .trees = {tree}, .round_ends = {1}};
}

inline void expect_comes_back(const Forest& forest) {
  EXPECT_EQ(from_bytes(to_json(forest)), forest);
  EXPECT_EQ(from_bytes(to_ubjson(forest)), forest);
}

}  // namespace model_files
