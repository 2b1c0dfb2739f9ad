#include "support/expect.hpp"
#include "support/ranks/ranks.hpp"

namespace threads_test {

using namespace hedgerow;
using Numbers = std::vector<std::int64_t>;

TEST(ThreadRanks, ReduceGatherAndBroadcast) {
  const auto results = on_ranks(3, [](ThreadRank rank) {
    Numbers seen;
    for (const Reduction how : {Reduction::sum, Reduction::min, Reduction::max}) {
      Numbers numbers = {rank.rank() + 1, -rank.rank()};
      rank.all_reduce(numbers, how);
      seen.insert(seen.end(), numbers.begin(), numbers.end());
    }
    Numbers mine = {rank.rank() + 10}, all(3);
    rank.all_gather(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
    rank.broadcast(std::as_writable_bytes(std::span(mine)), 1);
    rank.all_reduce({}, Reduction::sum);
    seen.insert(seen.end(), {all[0], all[1], all[2], mine[0]});
    return seen;
  });
  EXPECT_EQ(results, std::vector(3, Numbers{6, -3, 1, -2, 3, 0, 10, 11, 12, 11}));
}

struct Queued : SingleRank {
  CollectiveTraits traits() const { return {.stream_ordered = true}; }
};

TEST(AnyCollectives, RefuseOneThatQueuesAndCannotConfirm) {
  EXPECT_TRUE(raises<InputError>({"stream-ordered", "confirm()"}, [] { return AnyCollective(Queued{}); }));
}

TEST(ThreadRanks, CallsThatDifferFailOnAll) {
  for (const auto& result : on_ranks(3, [](ThreadRank rank) {
         Numbers numbers(rank.rank() == 2 ? 2 : 1);
         return raises<CollectiveError>({"out of step", "16 bytes"}, [&] { rank.all_reduce(numbers, Reduction::sum); });
       })) {
    EXPECT_TRUE(result);
  }
}

TEST(ThreadRanks, AbortReleasesThePeersForGood) {
  for (const auto& result : on_ranks(3, [](ThreadRank rank) {
         if (rank.rank() == 1) rank.abort("its disk is full");
         return raises<CollectiveError>({"rank 1", "its disk is full"}, [&] { rank.all_reduce({}, Reduction::sum); });
       })) {
    EXPECT_TRUE(result);
  }
}

TEST(ThreadRanks, AnAbsentPeerIsATimeout) {
  auto ranks = ThreadRank::group(2, {.timeout = std::chrono::milliseconds(5)});
  for (ThreadRank& rank : ranks) {
    EXPECT_TRUE(raises<CollectiveError>({"rank 0 timed out"}, [&] { rank.broadcast({}, 0); }));
  }
}

}  // namespace threads_test
