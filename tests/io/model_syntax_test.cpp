#include "io/support.hpp"
#include "support/tables.hpp"

namespace model_syntax_test {

using namespace model_files;
using namespace std::string_literals;

template <class ValueT>
std::vector<ValueT> items_of(const std::string& bytes) {
  return detail::array_member<ValueT>(detail::parse_model(bytes), "a");
}

std::string note_in(const std::string& start, const std::string& quoted) {
  return detail::parse_model(start + R"("note":)" + quoted + "}}")["learner"]["note"];
}

TEST(ModelSyntax, EveryFloatComesBackExactly) {
  Random random(8);
  Forest forest{.features = 1, .trees = {}, .round_ends = {2000}};
  while (forest.trees.size() < 2000) {
    const auto value =
        std::bit_cast<float>(static_cast<std::uint32_t>(random.bits() >> (forest.trees.size() % 2 * 41)));
    if (!is_finite(value)) continue;
    forest.trees.push_back({{{.value = value, .base_weight = -0.0F, .gain = -detail::largest_float}}});
    forest.base_score.push_back(value);
  }
  EXPECT_EQ(bits_of(from_bytes(to_json(forest))), bits_of(forest));
  EXPECT_EQ(bits_of(from_bytes(to_ubjson(forest))), bits_of(forest));
}

TEST(ModelSyntax, JsonArraysMayHoldBareTokens) {
  const std::vector<float> items = items_of<float>("{\"a\": [ NaN,Infinity ,\n-Infinity, 1E-45, 3 ]}");
  EXPECT_TRUE(is_nan(items[0]));
  EXPECT_EQ(std::vector(items.begin() + 1, items.end()), (std::vector<float>{infinite, -infinite, 1e-45F, 3}));
  EXPECT_EQ(items_of<float>(R"({"a":[1e-60]})"), std::vector{0.0F});
  EXPECT_EQ(items_of<Index>(R"({"z":[[7],[8,"x"]],"a":[5000000000]})"), std::vector<Index>{5000000000});
  EXPECT_EQ(items_of<std::string>(R"({"a":["\"[1] NaN"]})"), std::vector{"\"[1] NaN"s});
  EXPECT_REFUSED(items_of<float>(R"({"a":[1e60]})"), "JSON", "1e60");
  EXPECT_REFUSED(items_of<float>(R"({"a":[1,2,3,4,5,6],"b":[1,]})"), "JSON near byte 27");
}

TEST(ModelSyntax, StatisticsThatAreNotFiniteBecomeSoOnlyInJson) {
  Forest forest = small_forest();
  forest.trees[0].nodes[0].gain = infinite;
  EXPECT_EQ(from_bytes(to_ubjson(forest)), forest);
  forest.trees[0].nodes[1].gain = missing;
  EXPECT_EQ(Document(forest).at(first_tree + "/loss_changes"), "[3.4028235e+38,0.0,0.0,0.0,0.0]");
}

TEST(ModelSyntax, EscapesMeanWhatTheirWriterMeant) {
  const std::string xgboost = R"({"learner":{)", another = R"({"learner": {)";
  EXPECT_EQ(note_in(xgboost, R"("C:\users\\u\u00c5\b\f\n")"), "C:\\users\\u\\u00c5\b\f\n");
  EXPECT_EQ(note_in(another, R"("\u00c5\/")"), "Å/");
}

TEST(ModelSyntax, TextIsKeptOrRefused) {
  Forest forest = small_forest();
  forest.feature_names = {"\\u00c5 Å \"x\"\r\n\t\\", "[1]"};
  expect_comes_back(forest);
  forest.attributes = {{"a\0b"s, "\b"}};
  EXPECT_EQ(from_bytes(to_ubjson(forest)), forest);
  EXPECT_REFUSED(to_json(forest), "a\\u0000b", "control character", ".ubj");
  forest.attributes = {{"town", "\xc5rhus"}};
  EXPECT_REFUSED(to_json(forest), "rhus", "UTF-8");
  EXPECT_REFUSED(to_ubjson(forest), "rhus", "UTF-8");
  EXPECT_REFUSED(from_bytes("{i\1\xc5Z}"), "UTF-8");
}

TEST(ModelSyntax, UbjsonHasXgboostsLengthsAndTypes) {
  const std::string bytes = to_ubjson(small_forest()), length = "L\0\0\0\0\0\0\0"s;
  EXPECT_TRUE(bytes.starts_with("{" + length + "\7learner{"));
  for (const std::string& part :
       {"default_left[$U#" + length + "\5\0\0\1\0\0"s, "left_children[$l#" + length + "\5\0\0\0\1\xff\xff\xff\xff"s,
        "split_conditions[$d#" + length + "\5\x40\0\0\0"s, "categories_sizes[$L#"s, "tree_info[#" + length + "\2"}) {
    EXPECT_NE(bytes.find(part), bytes.npos) << part;
  }
}

TEST(ModelSyntax, UbjsonArraysMayBePlainOrTyped) {
  const Document document(categorical_forest());
  for (const auto& [counted, typed] : {std::pair(false, false), {true, false}, {true, true}}) {
    const std::vector<std::uint8_t> bytes = Json::to_ubjson(document.json, counted, typed);
    EXPECT_EQ(from_bytes(std::string(bytes.begin(), bytes.end())), categorical_forest());
  }
  EXPECT_EQ(items_of<int>("{i\1a[TFU\xffI\xff\xfe"s + "CA]}"), (std::vector{1, 0, 255, -2, 65}));
  EXPECT_EQ(items_of<float>("{i\1a[$D#i\1\x3f\xf8\0\0\0\0\0\0}"s), std::vector{1.5F});
  EXPECT_REFUSED(from_bytes("{i\1aH}"), "near byte 5", "72");
}

}  // namespace model_syntax_test
