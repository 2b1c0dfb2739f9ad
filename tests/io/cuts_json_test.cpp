#include <hedgerow/io/cuts_json.hpp>

#include "support/expect.hpp"

namespace cuts_json_test {

using namespace hedgerow;

TEST(CutsJson, ComeBackExactlyOrNotAtAll) {
  const auto file = std::filesystem::path(testing::TempDir()) / join("hedgerow-", std::random_device{}(), ".json");
  Cuts cuts;
  cuts.add_feature(std::vector<float>{-3.4e38F, -1e-45F, 0, 0.1F, 16777218.0F});
  cuts.add_categories(65535);
  cuts.add_feature({});
  save_cuts(cuts, file);
  EXPECT_EQ(load_cuts(file), cuts);

  const auto load_text = [&](const std::string& features) {
    std::ofstream(file) << R"({"format": "hedgerow cuts 1", "features": )" << features;
    return load_cuts(file);
  };
  EXPECT_EQ(load_text(R"([{"cuts": [1, 2.5]}]})")[0][2], 2.5);
  EXPECT_REFUSED(load_text(R"([{"cuts": [2, 1]}]})"), file.string(), "ascending");
  EXPECT_REFUSED(load_text(R"([{"cuts": [1)"), "JSON");
  EXPECT_REFUSED(load_text(R"([{"categories": 70000}]})"), "70000");
  EXPECT_REFUSED(load_text(R"([7]})"), "'cuts'");
  std::filesystem::remove(file);
}

}  // namespace cuts_json_test
