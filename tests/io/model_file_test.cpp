#include <hedgerow/io/model_file.hpp>
#include <hedgerow/train/booster.hpp>

#include "support/expect.hpp"
#include "support/forests.hpp"
#include "support/tables.hpp"

namespace model_file_test {

using namespace hedgerow;
using detail::Json;
namespace fs = std::filesystem;

const std::string model = "/learner/gradient_booster/model", first_tree = model + "/trees/0";

Forest load_edited(const std::string& place, const Json& value) {
  Json document = Json::parse(to_json(small_forest()));
  document[Json::json_pointer(place)] = value;
  return from_bytes(document.dump());
}

TEST(ModelFile, HasXgboostsLayout) {
  const Json document = Json::parse(to_json(small_forest()));
  const auto at = [&](const std::string& place) { return document.at(Json::json_pointer(place)).dump(); };
  EXPECT_EQ(at(first_tree + "/left_children"), "[1,-1,3,-1,-1]");
  EXPECT_EQ(at(first_tree + "/parents"), "[2147483647,0,0,2,2]");
  EXPECT_EQ(at(first_tree + "/split_conditions"), "[2.0,1.0,0.0,2.0,3.0]") << "a float needs a point or an exponent";
  EXPECT_EQ(at(first_tree + "/default_left"), "[0,0,1,0,0]");
  EXPECT_EQ(at(model + "/iteration_indptr"), "[0,1,2]");
  EXPECT_EQ(at("/learner/learner_model_param"),
            R"({"base_score":"[1e+01]","boost_from_average":"1","num_class":"0","num_feature":"2","num_target":"1"})");
}

TEST(ModelFile, ATrainedModelComesBackWhole) {
  Settings settings;
  settings.set("objective", "multi:softprob");
  settings.set("num_class", "3");
  Forest forest = make_booster<Cpu>(settings)->fit(Table::random({.features = 3, .classes = 3}).dataset());
  forest.feature_names = {"007", "Århus \"x\",\\\n", "1e5"};
  forest.attributes = {{"note", "true"}};
  EXPECT_EQ(from_bytes(to_json(forest)), forest);
}

TEST(ModelFile, CategoriesHaveXgboostsLayoutAndComeBackAsText) {
  Forest forest = small_forest();
  forest.categories = {{}, {"Lima", "Å", "007", ""}};
  forest.trees[0].nodes[2].categories = 0;
  forest.trees[0].category_sets = {{0, 2}};
  const Json document = Json::parse(to_json(forest));
  const auto at = [&](const std::string& place) { return document.at(Json::json_pointer(place)).dump(); };
  EXPECT_EQ(at("/learner/feature_types"), R"(["float","c"])");
  EXPECT_EQ(at(first_tree + "/split_type") + at(first_tree + "/categories_nodes") + at(first_tree + "/categories"),
            "[0,0,1,0,0][2][0,2]");
  EXPECT_EQ(at(model + "/cats/enc/1"), R"({"offsets":[0,4,6,9,9],"values":[76,105,109,97,-61,-123,48,48,55]})");
  EXPECT_EQ(at(model + "/cats/sorted_idx") + at(model + "/cats/feature_segments"), "[3,1,2,0][0,0,4]");
  EXPECT_EQ(from_bytes(document.dump()), forest);

  const auto load_with = [&](const std::string& place, const Json& value) {
    Json edited = document;
    edited[Json::json_pointer(place)] = value;
    return from_bytes(edited.dump());
  };
  EXPECT_REFUSED(load_with(first_tree + "/split_type/0", 1), "node 0", "no categories");
  EXPECT_REFUSED(load_with(first_tree + "/categories_sizes/0", 3), "out of range");
  EXPECT_REFUSED(load_with(first_tree + "/categories_sizes/0", 0), "empty");
  EXPECT_REFUSED(load_with(first_tree + "/categories_nodes/0", 99), "node 99");
  EXPECT_REFUSED(load_with(first_tree + "/categories/0", -1), "out of range");
  EXPECT_REFUSED(load_with(model + "/cats/enc/1/offsets/4", 99), "name");
}

TEST(ModelFile, EveryFloatComesBackExactly) {
  Random random(8);
  Forest forest{.features = 1, .trees = {}, .round_ends = {2000}};
  while (forest.trees.size() < 2000) {
    const auto value =
        std::bit_cast<float>(static_cast<std::uint32_t>(random.bits() >> (forest.trees.size() % 2 * 41)));
    if (!is_finite(value)) continue;
    forest.trees.push_back({{{.value = value, .gain = -detail::largest_float}}});
    forest.base_score.push_back(value);
  }
  EXPECT_EQ(bits_of(from_bytes(to_json(forest))), bits_of(forest));
}

TEST(ModelFile, ChildrenAreWrittenSideBySide) {
  Forest scattered = small_forest();
  auto& nodes = scattered.trees[0].nodes;
  std::swap(nodes[1], nodes[4]);
  std::swap(nodes[0].left, nodes[2].right);
  EXPECT_EQ(to_json(scattered), to_json(small_forest()));
}

TEST(ModelFile, ReadsTheFormsOfOlderVersions) {
  Json document = Json::parse(to_json(small_forest()));
  document[Json::json_pointer(model)].erase("iteration_indptr");
  document[Json::json_pointer(first_tree + "/default_left")] = {false, false, true, false, false};
  document["learner"]["learner_model_param"]["base_score"] = "1E1";
  EXPECT_EQ(from_bytes(document.dump()), small_forest());
}

TEST(ModelFile, DamageIsAnErrorThatNamesThePlace) {
  EXPECT_REFUSED(load_edited(first_tree + "/left_children/0", 1000000), "node 0", "child 1000000");
  EXPECT_REFUSED(load_edited(first_tree + "/right_children/2", 0), "node 2", "child 0");
  EXPECT_REFUSED(load_edited(first_tree + "/right_children/2", 1), "another parent");
  EXPECT_REFUSED(load_edited(first_tree + "/left_children/0", 4294967297), "left_children");
  EXPECT_REFUSED(load_edited(first_tree + "/split_indices/0", 2), "feature 2");
  EXPECT_REFUSED(load_edited(first_tree + "/split_conditions/0", "2"), "tree 0", "split_conditions");
  EXPECT_REFUSED(load_edited(first_tree + "/tree_param/num_nodes", "2000000000"), "2000000000 nodes");
  EXPECT_REFUSED(load_edited(model + "/tree_info/1", 1), "output 1");
  EXPECT_REFUSED(load_edited(model + "/iteration_indptr/2", 9), "rounds");
  EXPECT_REFUSED(load_edited("/learner/learner_model_param/base_score", "[1,2]"), "base_score");
  EXPECT_REFUSED(load_edited("/learner/learner_model_param/num_class", "2000000000"), "outputs");
  EXPECT_REFUSED(load_edited(model + "/gbtree_model_param/num_trees", "7"), "num_trees");
  EXPECT_REFUSED(load_edited("/learner/objective/name", "multi:softprob"), "one output");
  EXPECT_REFUSED(load_edited("/learner/objective", 3), "'name'");
  const std::string text = to_json(small_forest());
  for (std::size_t size = 0; size < text.size(); size += 7) EXPECT_REFUSED(from_bytes(text.substr(0, size)), "JSON");
  EXPECT_REFUSED(from_bytes(std::string(100000, '[') + std::string(100000, ']')), "learner");
}

TEST(ModelFile, WhatCannotBePredictedIsRefused) {
  EXPECT_REFUSED(load_edited("/learner/objective/name", "count:binomial"), "count:binomial");
  EXPECT_REFUSED(load_edited(first_tree + "/tree_param/size_leaf_vector", "3"), "vector leaves");
  EXPECT_REFUSED(load_edited(model + "/weight_drop", {1.0, 0.5}), "dart");
}

TEST(ModelFile, AFailedSaveLeavesTheEarlierFile) {
  const fs::path folder = fs::path(testing::TempDir()) / detail::join("hedgerow-", std::random_device{}());
  fs::create_directory(folder);
  const fs::path file = folder / "model.json", link = folder / "link.json";
  save_model(small_forest(), file);

  Forest unwritable = small_forest();
  unwritable.feature_names = {"\xff", "b"};
  EXPECT_REFUSED(save_model(unwritable, file), "UTF-8");
  EXPECT_REFUSED(replace_file(file, [](std::ostream& out) { detail::require(!(out << "half"), "midway"); }), "midway");
  EXPECT_REFUSED(save_model(small_forest(), folder / "absent" / "model.json"), "absent", "folder");
  EXPECT_REFUSED(load_model(folder / "none.json"), "none.json");
  EXPECT_EQ(load_model(file), small_forest());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1) << "no draft is left behind";

  fs::create_symlink(file, link);
  unwritable.feature_names = {"a", "b"};
  save_model(unwritable, link);
  EXPECT_EQ(load_model(file), unwritable);
  fs::remove_all(folder);
}

}  // namespace model_file_test
