// The cuts that a release saved still load.
#include <gtest/gtest.h>

#include <hedgerow/io/cuts_json.hpp>

TEST(Cuts, OfTheFirstReleaseLoad) {
  const hedgerow::Cuts cuts = hedgerow::load_cuts(std::filesystem::path(__FILE__).replace_filename("models/cuts.json"));
  ASSERT_EQ(cuts.features(), 2);
  EXPECT_EQ(cuts[0][1], 0.5F);
  EXPECT_TRUE(cuts.categorical(1));
}
