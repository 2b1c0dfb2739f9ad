#include "support/backend.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace team_test {

using Teams = OnBackend;

struct Term {
  const float* values;
  HEDGEROW_HOST_DEVICE hr::Real operator()(Index item) const { return values[item]; }
};

TEST_F(Teams, ASumIsExactHoweverTheTermsAreDealt) {
  Random random(5);
  Table terms{0};
  hr::ExactSum expected;
  for (int i = 0; i < 30000; ++i) {
    terms.y.push_back((random.bell() * hr::exp(25 * random.bell())).to_float());
    expected.add(terms.y.back());
  }
  for (const int ranks : {1, 2, 5}) {
    const auto shards = terms.shards(ranks);
    const auto sums = on_ranks(ranks, [&](const hr::ThreadRank& rank) {
      Context own(test_options());
      const hr::Buffer values(own, shards[rank.rank()].y);
      return hr::Team(own, rank).sum(values.size(), Term{values.data()}).to_double();
    });
    EXPECT_EQ(sums, std::vector(ranks, expected.value().to_double()));
  }
}

TEST_F(Teams, OneRanksErrorIsRaisedOnAllAndTheTeamGoesOn) {
  on_ranks(3, [](const hr::ThreadRank& rank) {
    Context own(test_options());
    const hr::Team team(own, rank);
    EXPECT_REFUSED(team.agree([&] { hr::require(rank.rank() == 0, "bad ", rank.rank()); }), "rank 1: bad 1");
    EXPECT_TRUE(raises<hr::Error>(
        {"rank 2: odd"}, [&] { team.agree([&] { rank.rank() == 2 ? throw std::logic_error("odd") : void(); }); }));
    EXPECT_EQ(team.all_reduce(1, hr::Reduction::sum), 3);
    return 0;
  });
}

}  // namespace team_test
