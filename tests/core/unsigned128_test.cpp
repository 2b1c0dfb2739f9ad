#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/core/random.hpp>

#include "support/expect.hpp"

namespace unsigned128_test {

using hedgerow::detail::Unsigned128;
__extension__ using BuiltIn = unsigned __int128;

Unsigned128 ours(BuiltIn number) {
  return {static_cast<std::uint64_t>(number), static_cast<std::uint64_t>(number >> 64)};
}

/// Of any length. A third have a long run of zeros and a third one of ones, where carries and ties are.
BuiltIn draw(hedgerow::RandomKey key) {
  const BuiltIn bits = BuiltIn{key[0].bits()} << 64 | key[1].bits(), run = (BuiltIn{1} << key[2].below(128)) - 1;
  const BuiltIn kinds[] = {bits, bits & ~run, bits | run};
  return kinds[key[3].below(3)] >> key[4].below(128);
}

TEST(Unsigned128, AgreesWithTheCompilersOwn) {
  for (std::uint64_t trial = 0; trial < 20000; ++trial) {
    const BuiltIn a = draw(hedgerow::RandomKey(trial)[0]), b = draw(hedgerow::RandomKey(trial)[1]), divisor = b / 4 + 1;
    ASSERT_TRUE(ours(a) + ours(b) == ours(a + b)) << trial;
    ASSERT_TRUE(ours(a) - ours(b) == ours(a - b)) << trial;
    ASSERT_TRUE(ours(a) * ours(b) == ours(a * b)) << trial;
    ASSERT_TRUE(ours(a) / ours(divisor) == ours(a / divisor)) << trial;
    ASSERT_EQ(ours(a) < ours(b), a < b) << trial;
    ASSERT_EQ(ours(a).to_double(), static_cast<double>(a)) << trial;
    ASSERT_EQ(ours(a + 1).to_double(), static_cast<double>(a + 1)) << trial;
  }
}

}  // namespace unsigned128_test
