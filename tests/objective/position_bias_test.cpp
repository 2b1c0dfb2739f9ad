// lambdarank_unbiased, on clicks whose chance is known.
#include "support/queries.hpp"
#include "support/tables.hpp"

namespace position_bias_test {

class PositionBias : public OnBackend {
 protected:
  static std::vector<float> gradients_on(const hr::Team<Tested>& team, const hr::AnyObjective<Tested>& objective,
                                         const Queries& queries) {
    const UploadedQueries rows(team.context(), queries);
    hr::Buffer<hr::GradientPair, Tested> out(team.context(), rows.targets().rows());
    objective.gradients(team, {rows.targets(), rows.scores()},
                        hr::row_major(out.data(), out.size(), 1, Tested::memory));
    std::vector<float> gradients;
    for (const hr::GradientPair& pair : team.context().download(out.span())) gradients.push_back(pair.gradient);
    return gradients;
  }

  std::vector<float> gradients(const hr::AnyObjective<Tested>& objective, const Queries& queries) {
    return gradients_on(hr::Team<Tested>(context()), objective, queries);
  }
};

TEST_F(PositionBias, WorkedByHand) {
  // The first position has all the clicks of weight 4, and the second those of weight 1.
  const Queries queries{{{0, 0}, {1, 0}, 4}, {{0, 0}, {0, 1}, 1}, {{0}, {1}, 5}};
  const std::vector<float> biased = gradients(hr::RankPairwise({.normalization = false}), queries);
  // Half the weight reaches the second position. Its propensities solve b^(1 + norm) = w / 2 and w^(1 + norm) = 8 b.
  const auto expect = [&](double norm, double better, double worse) {
    const hr::RankingOptions options{.normalization = false, .unbiased = true, .bias_norm = norm};
    const std::vector<float> found = gradients(hr::RankPairwise(options), queries);
    EXPECT_NEAR(found[0] / biased[0], 1 / worse, 1e-4);
    EXPECT_NEAR(found[3] / biased[3], 1 / better, 1e-4);
    EXPECT_EQ(found[1], -found[0]);
  };
  expect(2, 1, 2);
  expect(1, std::cbrt(2), 2 * std::cbrt(4));
}

TEST_F(PositionBias, IsTheSameOnRanksInAnyOrderAndBesideWeightlessGroups) {
  for (const hr::PairMethod method : {hr::PairMethod::topk, hr::PairMethod::mean}) {
    const hr::RankNdcg objective({.pair_method = method, .unbiased = true});
    Queries queries = random_queries(3);
    std::vector<float> expected = gradients(objective, queries), divided;
    EXPECT_NE(expected, gradients(hr::RankNdcg({method}), queries));
    queries.push_back(ignored_query());
    expected.resize(expected.size() + queries.back().size());
    const auto work = [&](const hr::Team<Tested>& team, const Queries& mine) {
      return gradients_on(team, objective, mine);
    };
    for (const auto& part : on_uneven_ranks(shuffled(queries), work))
      divided.insert(divided.end(), part.begin(), part.end());
    std::ranges::sort(expected);
    std::ranges::sort(divided);
    EXPECT_EQ(divided, expected);
  }
}

TEST_F(PositionBias, TeachesRelevanceInsteadOfTheOrderShown) {
  // The first feature is the chance of a click once a row is seen. The second only decided where the row was shown.
  constexpr Index shown = 10, queries = 1500;
  Random random(1);
  Table clicks{2};
  std::vector<Index> groups;
  for (Index row = 0; row < queries * shown; ++row) {
    const auto position = static_cast<double>(row % shown);
    const hr::Real relevance = random.uniform();
    clicks.x.insert(clicks.x.end(), {relevance.to_float(), (random.bell() - position).to_float()});
    clicks.y.push_back(random.uniform() < relevance / (1 + position) ? 1 : 0);
    groups.push_back(row / shown);
  }
  const auto sway_of_order = [&](const hr::RankingOptions& options) {
    hr::HistTrainer trainer{context(), hr::RankPairwise(options), {.max_depth = 2}};
    const hr::Forest forest = trainer.fit({.features = clicks.view(), .labels = clicks.y, .groups = groups}, 20);
    const std::vector<float> rows = {0.5, -1, 0.5, -8, 0.9F, -4, 0.1F, -4};
    const std::vector<float> scores = hr::Predictor(context(), forest).predict(hr::row_major(rows.data(), 4, 2));
    EXPECT_GT(scores[2], scores[3]);
    return std::abs(scores[0] - scores[1]) / (scores[2] - scores[3]);
  };
  const float mild = sway_of_order({.unbiased = true});
  EXPECT_LT(mild, 0.9 * sway_of_order({}));
  EXPECT_LT(sway_of_order({.unbiased = true, .bias_norm = 0}), 0.9 * mild);
}

TEST_F(PositionBias, NeedsANormFromZero) {
  EXPECT_REFUSED(hr::RankMap({.unbiased = true, .bias_norm = -1}), "lambdarank_bias_norm=-1");
}

}  // namespace position_bias_test
