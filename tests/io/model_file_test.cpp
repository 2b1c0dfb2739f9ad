#include <hedgerow/train/booster.hpp>

#include "io/support.hpp"
#include "support/tables.hpp"

namespace model_file_test {

using namespace model_files;
namespace fs = std::filesystem;

TEST(ModelFile, HasXgboostsLayout) {
  const Document document;
  EXPECT_EQ(document.at(first_tree + "/left_children"), "[1,-1,3,-1,-1]");
  EXPECT_EQ(document.at(first_tree + "/parents"), "[2147483647,0,0,2,2]");
  EXPECT_EQ(document.at(first_tree + "/split_conditions"), "[2.0,1.0,0.0,2.0,3.0]") << "a float needs a point";
  EXPECT_EQ(document.at(first_tree + "/default_left"), "[0,0,1,0,0]");
  EXPECT_EQ(document.at(model + "/iteration_indptr"), "[0,1,2]");
  EXPECT_EQ(document.at(shape),
            R"({"base_score":"[1e+01]","boost_from_average":"1","num_class":"0","num_feature":"2","num_target":"1"})");
}

TEST(ModelFile, ATrainedModelComesBackWhole) {
  Settings settings;
  settings.set("objective", "multi:softprob");
  settings.set("num_class", "3");
  settings.set("num_parallel_tree", "2");
  settings.set("num_round", "3");
  Forest forest = make_booster<Cpu>(settings)->fit(Table::random({.features = 3, .classes = 3}).dataset());
  forest.feature_names = {"007", "Århus \"x\",\\\n", "1e5"};
  forest.attributes = {{"note", "true"}};
  expect_comes_back(forest);
}

TEST(ModelFile, WhatOnlyXgboostNeedsIsKept) {
  Forest forest = small_forest();
  forest.feature_names = {"a", "b"};
  forest.parallel_trees = 4;
  forest.boost_from_average = false;
  for (const std::vector<std::string>& types : {std::vector<std::string>{"int", "q"}, {}}) {
    forest.feature_types = types;
    expect_comes_back(forest);
  }
}

TEST(ModelFile, CategoriesHaveXgboostsLayout) {
  const Document document(categorical_forest());
  EXPECT_EQ(document.at("/learner/feature_types"), R"(["float","c"])");
  EXPECT_EQ(document.at(first_tree + "/split_type"), "[0,0,1,0,0]");
  EXPECT_EQ(document.at(first_tree + "/categories_nodes") + document.at(first_tree + "/categories"), "[2][0,2]");
  EXPECT_EQ(document.at(model + "/cats/enc/1"),
            R"({"offsets":[0,4,6,9,9],"utf8_bytes":[76,105,109,97,195,133,48,48,55]})");
  EXPECT_EQ(document.at(model + "/cats/sorted_idx") + document.at(model + "/cats/feature_segments"),
            "[3,2,0,1][0,0,4]");
  expect_comes_back(categorical_forest());
}

TEST(ModelFile, NamesAreAlsoInTheOlderLayoutWhereThatOrdersThemAlike) {
  Forest forest = categorical_forest();
  forest.categories[1] = {"aÅ", "b", "c"};
  Document document(forest);
  EXPECT_EQ(document.at(model + "/cats/enc/1/values"), "[97,-61,-123,98,99]");
  document[model + "/cats/enc/1"].erase("utf8_bytes");
  EXPECT_EQ(document.load(), forest);
}

TEST(ModelFile, RoundsAfterTheBestAreLeftOutIfItsWriterLeftThemOut) {
  Forest forest = small_forest();
  forest.trees.assign(3, forest.trees[0]);
  forest.round_ends = {1, 2, 3};
  forest.attributes = {{"best_iteration", "1"}, {"best_score", "0.5"}};
  const Document document(forest);
  EXPECT_EQ(document.load().best_rounds(), 3) << "as XGBoost's Booster predicts";
  EXPECT_EQ(document.load_with("/learner/attributes/scikit_learn", "{}").best_rounds(), 2);
  const Forest released = document.load_with("/version", {3, 4, 0});
  EXPECT_EQ(released.best_rounds(), 2);
  EXPECT_EQ(released.trees, forest.trees);
  expect_comes_back(released);
}

TEST(ModelFile, ATinyPoissonBaseScoreMeansWhatItDidToItsWriter) {
  const Forest forest{.objective = "count:poisson", .features = 1, .base_score = {1e-9F}};
  EXPECT_EQ(Document(forest).load().base_score, forest.base_score);
  EXPECT_EQ(Document(forest).load_with("/version", {3, 5, 0}).base_score, std::vector{1e-6F});
}

TEST(ModelFile, CategoriesNamedByIntegersKeepTheirType) {
  Forest forest = categorical_forest();
  forest.categories = {{"-128", "5"}, {"4294967295", "10", "9"}};
  forest.category_types = {CategoryType::int8, CategoryType::uint32};
  const Document document(forest);
  EXPECT_EQ(document.at(model + "/cats/enc"),
            R"([{"type":9,"values":[-128,5]},{"type":14,"values":[4294967295,10,9]}])");
  EXPECT_EQ(document.at(model + "/cats/sorted_idx"), "[0,1,2,1,0]");
  expect_comes_back(forest);
}

TEST(ModelFile, VectorLeavesAndWeightsHaveXgboostsLayout) {
  const Document document(vector_forest());
  EXPECT_EQ(document.at(first_tree + "/right_children"), "[2,0,4,1,2]");
  EXPECT_EQ(document.at(first_tree + "/leaf_weights"), "[1.0,-1.0,2.0,-2.0,3.0,-3.0]");
  EXPECT_EQ(document.at(first_tree + "/parents") + document.at(model + "/weight_drop"), "[-1,0,0,2,2][0.5]");
  expect_comes_back(vector_forest());
}

TEST(ModelFile, AVectorOfOneValueIsAScalar) {
  Forest forest = small_forest();
  forest.trees[1] = {.nodes = {{}}, .vector_values = {0.5}};
  EXPECT_EQ(to_json(forest), to_json(small_forest()));
}

TEST(ModelFile, NodesKeepTheirNumbersIfSiblingsAreAdjacent) {
  Forest forest = small_forest();
  auto& nodes = forest.trees[0].nodes;
  nodes = {{.left = 3, .right = 4}, {.value = 1}, {.value = 2}, {.left = 1, .right = 2}, {.value = 3}};
  expect_comes_back(forest);
}

TEST(ModelFile, ScatteredChildrenAreReadAsTheyAreAndWrittenSideBySide) {
  Document document;
  document[first_tree + "/left_children"] = {4, -1, 3, -1, -1};
  document[first_tree + "/right_children"] = {2, -1, 1, -1, -1};
  document[first_tree + "/split_conditions"] = {2.0, 3.0, 0.0, 2.0, 1.0};
  const Forest scattered = document.load();
  EXPECT_EQ(scattered.trees[0].nodes[0].left, 4);
  EXPECT_EQ(to_json(scattered), to_json(small_forest()));
}

TEST(ModelFile, TheNodesOutOfReachAreTheDeletedOnes) {
  Forest forest = small_forest();
  auto& nodes = forest.trees[0].nodes;
  nodes[2] = {.right = 77, .feature = INT32_MAX, .missing_left = true, .value = 5};
  nodes[3] = {.left = 99, .right = -9, .feature = 99, .threshold = missing, .categories = 99};
  Document document(forest);
  EXPECT_EQ(document.at(first_tree + "/split_indices"), "[0,0,0,2147483647,2147483647]");
  EXPECT_EQ(document.at(first_tree + "/right_children"), "[2,-1,-1,-1,-1]");
  EXPECT_EQ(document.at(first_tree + "/tree_param/num_deleted"), R"("2")");
  document[first_tree + "/parents"] = {INT32_MAX, 0, 0, 2, 2};
  EXPECT_EQ(Document(document.load()).json, document.json);

  Forest vectors = vector_forest();
  vectors.trees[0].nodes[2] = {};
  EXPECT_EQ(Document(vectors).at(first_tree + "/left_children"), "[1,-1,-1]") << "XGBoost deletes none of these";
}

TEST(ModelFile, AnInfiniteThresholdBecomesTheLowestFloat) {
  Forest forest = vector_forest(), expected = forest;
  forest.trees[0].nodes[0].threshold = -infinite;
  forest.trees[0].nodes[2].threshold = infinite;
  Tree& tree = expected.trees[0];
  tree.nodes[0].threshold = tree.nodes[2].threshold = -detail::largest_float;
  tree.nodes[2].missing_left = false;
  tree.vector_values = {0, 0, 1, -1, 0, 0, 3, -3, 2, -2};
  tree.vector_base_weights = {10, 11, 12, 14, 13};
  EXPECT_EQ(from_bytes(to_ubjson(forest)), expected);
}

TEST(ModelFile, ReadsTheFormsOfOlderVersions) {
  Document document;
  document[model].erase("iteration_indptr");
  document[first_tree + "/default_left"] = {false, false, true, false, false};
  document[first_tree + "/tree_param/size_leaf_vector"] = "0";
  document[shape + "/base_score"] = "1E1";
  EXPECT_EQ(document.load(), small_forest());

  Json& booster = document["/learner/gradient_booster"];
  booster = {{"name", "dart"}, {"gbtree", booster}, {"weight_drop", {0.25, 0.5}}};
  EXPECT_EQ(document.load().trees[1].weight, 0.5);
}

TEST(ModelFile, ReadsTheVectorLeavesOfOlderVersions) {
  Document document(vector_forest());
  for (const char* key : {"leaf_weights", "loss_changes", "sum_hessian"}) document[first_tree].erase(key);
  document[first_tree + "/right_children"] = {2, -1, 4, -1, -1};
  document[first_tree + "/base_weights"] = {9, 9, 1, -1, 9, 9, 2, -2, 3, -3};
  document[shape + "/base_score"] = "5E-1";
  const Forest forest = document.load();
  EXPECT_EQ(forest.trees[0].vector_values, vector_forest().trees[0].vector_values);
  EXPECT_EQ(forest.base_score, (std::vector{0.5F, 0.5F}));
}

TEST(ModelFile, TheNameChoosesTheFormatToSaveAndTheContentThatToLoad) {
  const fs::path file = fs::path(testing::TempDir()) / join("hedgerow-", std::random_device{}(), ".ubj");
  const fs::path misnamed = fs::path(file).replace_extension(".json");
  save_model(small_forest(), file);
  EXPECT_EQ(detail::read_file(file), to_ubjson(small_forest()));
  fs::rename(file, misnamed);
  EXPECT_EQ(load_model(misnamed), small_forest());
  save_model(small_forest(), misnamed);
  EXPECT_EQ(detail::read_file(misnamed), to_json(small_forest()));
  fs::remove(misnamed);
}

TEST(ModelFile, AFailedSaveLeavesTheEarlierFile) {
  const fs::path folder = fs::path(testing::TempDir()) / join("hedgerow-", std::random_device{}());
  fs::create_directory(folder);
  const fs::path file = folder / "model.json", link = folder / "link.json";
  save_model(small_forest(), file);

  Forest unwritable = small_forest();
  unwritable.feature_names = {"\xff", "b"};
  EXPECT_REFUSED(save_model(unwritable, file), "UTF-8");
  EXPECT_REFUSED(replace_file(file, [](std::ostream& out) { require(!(out << "half"), "midway"); }), "midway");
  EXPECT_REFUSED(save_model(small_forest(), folder / "absent" / "model.json"), "absent", "folder");
  EXPECT_REFUSED(load_model(folder / "none.json"), "none.json");
  EXPECT_REFUSED(load_model(folder), "directory");
  EXPECT_EQ(load_model(file), small_forest());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1) << "no draft is left behind";

  fs::create_symlink(file, link);
  unwritable.feature_names = {"a", "b"};
  save_model(unwritable, link);
  EXPECT_EQ(load_model(file), unwritable);
  fs::remove(file);
  save_model(small_forest(), link);
  EXPECT_EQ(load_model(file), small_forest()) << "a link to a file that is not yet there is followed too";
  fs::remove_all(folder);
}

}  // namespace model_file_test
