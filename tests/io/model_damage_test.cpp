#include "io/support.hpp"
#include "support/heap.hpp"

namespace model_damage_test {

using namespace model_files;
using namespace std::string_literals;

TEST(ModelDamage, IsAnErrorThatNamesThePlace) {
  const Document sound;
  EXPECT_REFUSED(sound.load_with(first_tree + "/left_children/0", 1000000), "node 0", "child 1000000");
  EXPECT_REFUSED(sound.load_with(first_tree + "/right_children/2", 0), "node 2", "child 0");
  EXPECT_REFUSED(sound.load_with(first_tree + "/right_children/2", 2), "node 2", "child 2");
  EXPECT_REFUSED(sound.load_with(first_tree + "/right_children/2", 1), "another parent");
  EXPECT_REFUSED(sound.load_with(first_tree + "/left_children/0", 4294967297), "item 0", "left_children");
  EXPECT_REFUSED(sound.load_with(first_tree + "/left_children/0", 1.0), "left_children", "not integers");
  EXPECT_REFUSED(sound.load_with(first_tree + "/split_indices/0", 2), "feature 2");
  EXPECT_REFUSED(sound.load_with(first_tree + "/split_indices/0", -1), "feature -1");
  EXPECT_REFUSED(sound.load_with(first_tree + "/split_conditions/0", "2"), "tree 0", "split_conditions");
  EXPECT_REFUSED(sound.load_with(first_tree + "/id", 1), "tree 0", "'id'");
  EXPECT_REFUSED(sound.load_with(model + "/tree_info/1", 1), "output 1");
  EXPECT_REFUSED(sound.load_with(model + "/iteration_indptr/2", 9), "rounds");
  EXPECT_REFUSED(sound.load_with(model + "/weight_drop", {1.0, 1.0, 1.0}), "'weight_drop' 3");
  EXPECT_REFUSED(sound.load_with(model + "/weight_drop", {2e38, 1.0}), "tree 0", "weight 2e+38", "finite");
  EXPECT_REFUSED(sound.load_with(model + "/gbtree_model_param/num_trees", "7"), "num_trees is 7");
  EXPECT_REFUSED(sound.load_with(model + "/gbtree_model_param/num_parallel_tree", "0"), "num_parallel_tree=0");
  EXPECT_REFUSED(sound.load_with(shape + "/base_score", "[1,2]"), "base_score");
  EXPECT_REFUSED(sound.load_with("/learner/feature_types", {"float"}), "2 features but 1 feature types");
  EXPECT_REFUSED(sound.load_with("/learner/attributes/note", 3), "'note'");
  EXPECT_REFUSED(sound.load_with("/learner/objective/name", "multi:softprob"), "num_class is 0");
  EXPECT_REFUSED(sound.load_with("/learner/objective", 3), "'name'");
}

TEST(ModelDamage, WhatCannotBePredictedIsRefused) {
  EXPECT_REFUSED(Document().load_with("/learner/objective/name", "count:binomial"), "count:binomial");
  EXPECT_REFUSED(Document().load_with("/learner/gradient_booster/name", "gblinear"), "gblinear", "booster=gbtree");
  EXPECT_REFUSED(from_bytes("binf\0\0\0?"s), "old binary format", "save_model");
}

TEST(ModelDamage, OfCategoriesIsFound) {
  const Document sound(categorical_forest());
  EXPECT_REFUSED(sound.load_with(first_tree + "/split_type/0", 1), "node 0", "no categories");
  EXPECT_REFUSED(sound.load_with(first_tree + "/categories_sizes/0", 3), "out of range");
  EXPECT_REFUSED(sound.load_with(first_tree + "/categories_sizes/0", 0), "empty");
  EXPECT_REFUSED(sound.load_with(first_tree + "/categories_nodes/0", 99), "node 99");
  EXPECT_REFUSED(sound.load_with(first_tree + "/categories/0", -1), "out of range");
  EXPECT_REFUSED(sound.load_with(model + "/cats/enc/1/offsets/4", 99), "name");
  EXPECT_REFUSED(sound.load_with(model + "/cats/enc/1", {{"type", 7}, {"values", {0.5}}}), "9 to 16");
  EXPECT_REFUSED(sound.load_with(model + "/cats/enc/1", {{"type", 9}, {"values", {128}}}), "feature 1", "'128'");
  EXPECT_REFUSED(sound.load_with(model + "/cats/enc/1", {{"type", 16}, {"values", {-1}}}), "feature 1", "'-1'");
}

TEST(ModelDamage, OfVectorLeavesIsFound) {
  const Document sound(vector_forest());
  EXPECT_REFUSED(sound.load_with(first_tree + "/tree_param/size_leaf_vector", "3"), "3 values", "2 outputs");
  EXPECT_REFUSED(sound.load_with(first_tree + "/right_children/1", 3), "node 1", "vector 3");
  EXPECT_REFUSED(sound.load_with(first_tree + "/right_children/1", -1), "node 1", "vector -1");
  EXPECT_REFUSED(sound.load_with(first_tree + "/leaf_weights", {1.0, 2.0}), "leaf_weights", "too few");
  EXPECT_REFUSED(sound.load_with(first_tree + "/base_weights", {1.0, 2.0}), "2 vector base weights");
  EXPECT_REFUSED(sound.load_with(model + "/tree_info/0", 1), "output must be 0");
}

TEST(ModelDamage, EveryTruncationIsFound) {
  for (const std::string& whole : {to_json(categorical_forest()), to_ubjson(categorical_forest())}) {
    for (std::size_t size = 0; size < whole.size(); size += 3)
      EXPECT_REFUSED(from_bytes(whole.substr(0, size)), "JSON");
    EXPECT_REFUSED(from_bytes(whole + "{}"), "JSON");
  }
}

TEST(ModelDamage, DeepNestingIsRefused) {
  const std::string deep = std::string(100000, '[') + std::string(100000, ']') + '}';
  EXPECT_REFUSED(from_bytes(R"({"a":)" + deep), "byte 69", "levels deep");
  EXPECT_REFUSED(from_bytes("{i\1a" + deep), "levels deep");
}

TEST(ModelDamage, NoCountClaimsMemory) {
  const Document sound, categorical(categorical_forest());
  Document nameless = categorical;
  nameless[model].erase("cats");
  nameless["/learner/feature_types"] = Json::array();
  const std::size_t before = bytes_from_new();

  for (const char* count : {"/num_class", "/num_target"}) {
    EXPECT_REFUSED(sound.load_with(shape + count, "16000000"), "16000000 outputs");
    EXPECT_REFUSED(sound.load_with(shape + count, "99999999999"), "99999999999");
  }
  EXPECT_REFUSED(sound.load_with(shape + "/num_feature", "2000000000"), "2000000000 features");
  EXPECT_REFUSED(categorical.load_with(shape + "/num_feature", "500000000"), "500000000 features");
  EXPECT_EQ(from_bytes(to_json(nameless.load_with(shape + "/num_feature", "500000000"))).features, 500000000);
  EXPECT_REFUSED(sound.load_with(first_tree + "/tree_param/num_nodes", "2000000000"), "2000000000 nodes");
  for (const char* opening : {"", "i\1aS", "i\1a[#", "i\1a[$d#", "i\1a[$Z#", "i\1a{#"}) {
    EXPECT_REFUSED(from_bytes("{"s + opening + "l\x7f\xff\xff\xff}"), "UBJSON", "2147483647");
    EXPECT_REFUSED(from_bytes("{"s + opening + "i\xff}"), "UBJSON", "-1");
  }
  EXPECT_REFUSED(from_bytes("{i\1a[$Z#i\1}"), "no bytes");
  EXPECT_REFUSED(from_bytes("{i\1a[$d#i\2abcde}"), "ends too soon");
  EXPECT_LT(bytes_from_new() - before, 4U << 20);
}

}  // namespace model_damage_test
