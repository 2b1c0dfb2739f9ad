#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include <gtest/gtest.h>

#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/core/random.hpp>

namespace containers_test {

using namespace hedgerow::detail;

struct Marked {
  int value = -1;
  bool operator==(const Marked&) const = default;
};

TEST(HostArrays, BehaveAsVectors) {
  HostArray<Marked> array;
  std::vector<Marked> vector;
  for (int step = 0; step < 2000; ++step) {
    const auto draw = static_cast<std::size_t>(hedgerow::RandomKey(1)[step].below(400));
    if (draw < 20) {
      array.resize(draw), vector.resize(draw);
    } else if (vector.empty() || draw < 200) {
      array.push_back({step}), vector.push_back({step});
    } else if (draw < 300) {
      array.push_back(array[0]), vector.push_back(vector[0]);
    } else {
      array.pop_back(), vector.pop_back();
    }
    ASSERT_EQ(std::vector<Marked>(array.begin(), array.end()), vector) << step;
  }
}

TEST(HostArrays, EndEachItemOnce) {
  const auto counted = std::make_shared<int>();
  HostArray<std::shared_ptr<int>> first;
  for (int item = 0; item < 100; ++item) first.emplace_back(counted);
  first.pop_back();
  EXPECT_EQ(counted.use_count(), 100);
  HostArray<std::shared_ptr<int>> second;
  second.push_back(counted);
  first = std::move(second);
  EXPECT_TRUE(counted.use_count() == 2 && first.size() == 1 && first.back() == counted);
  first.clear();
  EXPECT_EQ(counted.use_count(), 1);
}

TEST(HostArrays, RefuseASizeThatOverflowsAndKeepTheirItems) {
  HostArray<Marked> array(3);
  EXPECT_THROW(array.resize(SIZE_MAX / 2), std::bad_alloc);
  EXPECT_TRUE(array.size() == 3 && array.back() == Marked{});
}

TEST(HostArrays, GiveTheFirstRepeatedKey) {
  HostArray<Keyed> pairs;
  for (const Keyed pair : {Keyed{9, 0}, Keyed{4, 3}, Keyed{7, 2}}) pairs.push_back(pair);
  EXPECT_EQ(repeated_key(pairs), nullptr);
  pairs.push_back({9, 5});
  pairs.push_back({7, 1});
  EXPECT_EQ(repeated_key(pairs), &pairs[1]);
  EXPECT_TRUE(pairs[1].item == 1 && pairs[2].item == 2);
}

}  // namespace containers_test
