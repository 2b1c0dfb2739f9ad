#include <gtest/gtest.h>

#include <hedgerow/collective/gloo.hpp>

static_assert(hedgerow::KeyValueStore<hedgerow::GatheringStore>);

TEST(Transports, Gloo) {
  const hedgerow::GatheringStore::Gather alone = [](const std::string& mine) { return std::vector{mine}; };
  hedgerow::GatheringStore store(alone);
  store.set("key", "value");
  EXPECT_EQ(store.get("key"), "value");
  const hedgerow::GlooOptions options{
      .rank = 0, .size = 1, .address = "127.0.0.1", .timeout = std::chrono::seconds(60)};
  EXPECT_EQ(hedgerow::Gloo(store, options).size(), 1);
}
