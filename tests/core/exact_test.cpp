#include <cmath>

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/exact_sum.hpp>
#include <hedgerow/core/fixed_point.hpp>

#include "support/expect.hpp"
#include "support/tables.hpp"

namespace exact_test {

namespace hr = hedgerow;

double sum_of(const std::vector<double>& terms) {
  hr::ExactSum sum;
  for (const double term : terms) sum.add(term);
  return sum.value().to_double();
}

TEST(ExactSum, KeepsWhatADoubleWouldLose) {
  EXPECT_EQ(sum_of({}), 0);
  EXPECT_EQ(sum_of({1e308, 1, -1e308}), 1);
  EXPECT_EQ(sum_of({1e308, 1e308, -1e308, -1e308, -5e-324}), -5e-324);
  EXPECT_EQ(sum_of(std::vector(10, 0.1)), 1);
}

TEST(ExactSum, RoundsOnceAndToEven) {
  EXPECT_EQ(sum_of({1, 0x1p-53}), 1);
  EXPECT_EQ(sum_of({1, 0x1p-53, 0x1p-900}), 1 + 0x1p-52);
  EXPECT_EQ(sum_of({-1, -0x1p-52, -0x1p-53}), -1 - 0x1p-51);
  EXPECT_EQ(sum_of({1, -0x1p-900}), 1);
}

TEST(ExactSum, FollowsInfinitiesAndNaN) {
  EXPECT_EQ(sum_of({1, infinite}), infinite);
  EXPECT_EQ(sum_of({1, -infinite}), -infinite);
  EXPECT_EQ(sum_of({1e308, 1e308}), infinite);
  EXPECT_TRUE(std::isnan(sum_of({infinite, -infinite})));
  EXPECT_TRUE(std::isnan(sum_of({1, missing})));
}

TEST(ExactSum, TermsOfEveryMagnitudeCancelAcrossParts) {
  Random random(1);
  hr::ExactSum parts[3];
  for (int i = 0; i < 20000; ++i) {
    const auto term = std::bit_cast<double>(random.bits());
    if (!std::isfinite(term)) continue;
    parts[random.below(3)].add(term);
    parts[random.below(3)].add(-term);
  }
  parts[0].add(0.3);
  EXPECT_EQ(((parts[0] += parts[1]) += parts[2]).value().to_double(), 0.3);
}

TEST(FixedPoint, TakesTheCoarserOfTwoLimits) {
  EXPECT_EQ(hr::FixedPoint::fitting(1, 1).round(1), 1 << 16);
  EXPECT_EQ(hr::FixedPoint::fitting(1.5, 2).round(1), 1 << 15);
  EXPECT_EQ(hr::FixedPoint::fitting(1, 0x1p20).round(0x1p20), hr::FixedPoint::limit);
  EXPECT_EQ(hr::FixedPoint::fitting(0, 0).round(0), 0);
}

TEST(FixedPoint, StaysWithinItsLimitAtEveryMagnitude) {
  Random random(2);
  for (int exponent = -300; exponent <= 300; ++exponent) {
    const double largest = std::ldexp(random.between(1, 2).to_double(), exponent);
    const auto scale = hr::FixedPoint::fitting(0, largest);
    ASSERT_LE(scale.round(largest), hr::FixedPoint::limit);
    ASSERT_GE(scale.round(largest), hr::FixedPoint::limit / 2);
    ASSERT_NEAR(scale.to_real(scale.round(-largest)).to_double() / largest, -1, 0x1p-30);
  }
}

TEST(FixedPoint, APositiveWeightNeverRoundsToZero) {
  const auto scale = hr::FixedPoint::fitting(1, 1);
  EXPECT_EQ(scale.round(1e-30), 0);
  EXPECT_EQ(scale.round_weight(1e-30), 1);
  EXPECT_EQ(scale.round_weight(0), 0);
}

TEST(Keys, SortAsTheirValuesDo) {
  using namespace hr::detail;
  EXPECT_EQ(key_of(-0.0F), key_of(0.0F));
  Random random(3);
  for (int i = 0; i < 20000; ++i) {
    const auto a = std::bit_cast<float>(static_cast<Key>(random.bits())),
               b = std::bit_cast<float>(static_cast<Key>(random.bits()));
    ASSERT_EQ(is_missing(a), std::isnan(a));
    if (std::isnan(a) || std::isnan(b)) continue;
    ASSERT_EQ(key_of(a) < key_of(b), a < b);
    ASSERT_EQ(value_of(key_of(a)), a);
  }
}

}  // namespace exact_test
