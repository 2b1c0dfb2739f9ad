#include <cmath>
#include <map>
#include <utility>

#include "support/queries.hpp"

namespace ranking_objectives_test {

using Objective = hr::AnyObjective<Tested>;
using Options = hr::RankingOptions;
using Pairs = std::vector<hr::GradientPair>;

static_assert(hr::Objective<hr::RankNdcg, Tested> && hr::Objective<hr::RankMap, Tested> &&
              hr::Objective<hr::RankPairwise, Tested>);

constexpr std::string_view names[] = {"rank:ndcg", "rank:map", "rank:pairwise"};

Objective make(std::string_view name, const Options& options = {}) {
  if (name == "rank:ndcg") return hr::RankNdcg(options);
  if (name == "rank:map") return hr::RankMap(options);
  return hr::RankPairwise(options);
}

Objective named(std::string_view name, const hr::NamedValues& values) {
  hr::Settings settings;
  settings.set("objective", name);
  for (const auto& [key, text] : values) settings.set(key, text);
  return hr::detail::Goal<Tested>(settings).objective;
}

bool takes(std::string_view name, const Options& options) { return name != "rank:map" || options.exponential_gain; }

unsigned grades_for(std::string_view name) { return name == "rank:map" ? 2 : 5; }

Pairs gradients_on(const hr::Team<Tested>& team, const Objective& objective, const Queries& queries, int seed = 0) {
  const UploadedQueries rows(team.context(), queries);
  objective.check(team.context(), rows.targets());
  hr::Buffer<hr::GradientPair, Tested> out(team.context(), rows.targets().rows());
  objective.gradients(team, {rows.targets(), rows.scores(), hr::RandomKey(seed)},
                      hr::row_major(out.data(), out.size(), 1, Tested::memory));
  return team.context().download(out.span());
}

std::vector<float> flat(const Pairs& pairs) {
  std::vector<float> numbers;
  for (const hr::GradientPair& pair : pairs) numbers.insert(numbers.end(), {pair.gradient, pair.hessian});
  return numbers;
}

/// A term of the loss: `stake` times log(1 + exp(worse's score - better's)).
struct Term {
  Index better, worse;
  double stake;
};

/// Swaps each pair and scores the whole list again. With `mean`, a stake is multiplied by how often it is expected.
std::vector<Term> terms_of(std::string_view name, const Options& options, const Query& query) {
  const bool mean = options.pair_method == hr::PairMethod::mean;
  const Index size = query.size(), count = options.num_pair_per_sample.value_or(32), top = mean ? size : count;
  const std::vector<Index> order = query.order();
  const std::vector<float> labels = query.ranked_labels();
  const double ideal = ideal_dcg(labels, top, options.exponential_gain);
  const auto quality = [&](const std::vector<float>& list) {
    return name == "rank:map" ? average_precision(list, size) : dcg(list, size, options.exponential_gain) / ideal;
  };
  const auto draws = [&](float label) {
    return static_cast<double>(count) / static_cast<double>(size - std::ranges::count(labels, label));
  };
  const bool by_gap = options.score_normalization && query.scores[order[0]] != query.scores[order.back()];
  const double before = quality(labels);
  std::vector<Term> terms;
  for (Index i = 0; i < std::min(top, size); ++i) {
    for (Index j = i + 1; j < size; ++j) {
      if (labels[i] == labels[j]) continue;
      std::vector<float> swapped = labels;
      std::swap(swapped[i], swapped[j]);
      double stake = name == "rank:pairwise" ? 1 : std::abs(quality(swapped) - before);
      if (by_gap) stake /= double{query.scores[order[i]]} - query.scores[order[j]] + 0.01;
      if (mean) stake *= draws(labels[i]) + draws(labels[j]);
      terms.push_back(labels[i] > labels[j] ? Term{order[i], order[j], stake} : Term{order[j], order[i], stake});
    }
  }
  return terms;
}

/// Each row's gradient and then its Hessian.
std::vector<double> naive_gradients(std::string_view name, const Options& options, const Queries& queries) {
  double mean_weight = 0;
  for (const Query& query : queries) mean_weight += query.weight / static_cast<double>(queries.size());
  std::vector<double> result;
  for (const Query& query : queries) {
    std::vector<double> sums(2 * query.size());
    double total = 0, damping = 1;
    for (const Term& term : terms_of(name, options, query)) {
      const double wrong = 1 / (1 + std::exp(double{query.scores[term.better]} - query.scores[term.worse]));
      sums[2 * term.better] -= wrong * term.stake;
      sums[2 * term.worse] += wrong * term.stake;
      for (const Index row : {term.better, term.worse}) sums[2 * row + 1] += 2 * wrong * (1 - wrong) * term.stake;
      total += 2 * wrong * term.stake;
    }
    if (options.normalization && total > 0) {
      damping = options.pair_method == hr::PairMethod::mean ? 1 / static_cast<double>(*options.num_pair_per_sample)
                                                            : std::log2(1 + total) / total;
    }
    for (const double sum : sums) result.push_back(sum * damping / mean_weight);
  }
  return result;
}

class Ranking : public OnBackend {
 protected:
  Pairs gradients(const Objective& objective, const Queries& queries, int seed = 0) {
    return gradients_on(hr::Team<Tested>(context()), objective, queries, seed);
  }

  void expect_naive(std::string_view name, const Options& options, const Queries& queries, double relative = 1e-7,
                    double absolute = 1e-9) {
    const std::vector<float> found = flat(gradients(make(name, options), queries));
    const std::vector<double> expected = naive_gradients(name, options, queries);
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      ASSERT_NEAR(found[i], expected[i], relative * std::abs(expected[i]) + absolute) << name << ", row " << i / 2;
    }
  }
};

TEST_F(Ranking, APairWorkedByHand) {
  const Queries pair{{{0, 0}, {0, 1}}};
  const Options plain{.normalization = false};
  EXPECT_EQ(flat(gradients(hr::RankPairwise(plain), pair)), (std::vector<float>{0.5, 0.5, -0.5, 0.5}));
  EXPECT_EQ(flat(gradients(hr::RankMap(plain), pair)), (std::vector<float>{0.25, 0.25, -0.25, 0.25}));
  EXPECT_FLOAT_EQ(gradients(hr::RankNdcg(plain), pair)[0].gradient, (1 - 1 / std::log2(3.0F)) / 2);
}

TEST_F(Ranking, EachParameterHasItsEffectOnTheNaiveGradients) {
  for (const std::string_view name : names) {
    for (const Options& options :
         {Options{}, Options{.num_pair_per_sample = 1}, Options{.num_pair_per_sample = 1000},
          Options{.normalization = false}, Options{.score_normalization = false}, Options{.exponential_gain = false}}) {
      if (takes(name, options)) expect_naive(name, options, random_queries(grades_for(name)));
    }
  }
}

TEST_F(Ranking, BothLoopsOverTopPairsGiveTheSameSums) {
  using namespace hr::detail;
  const UploadedQueries rows(context(), random_queries(5, {6, 9, 1, 2, 31, 32, 33, 63, 64, 65, 97, 300000, 7}));
  const GroupOrder<Tested> order(context(), rows.targets(), rows.scores());
  const Index count = rows.targets().rows(), groups = rows.targets().groups();
  hr::Buffer<Contender, Tested> contenders(context(), count);
  const hr::Buffer<UnitSwap, Tested> swaps(context(), count);
  context().for_each(count, FindContender{order.places(), contenders.data()});
  for (const Index top : {1, 5, 32}) {
    auto of_tiles = upload(std::vector<std::int64_t>(2 * count + groups)), of_ends = upload(download(of_tiles.span()));
    const auto sums_in = [&](std::int64_t* words) {
      return PairSums<Tested, UnitSwap>{order.places(), PairRules{false, top, true, true}, contenders.data(),
                                        swaps.data(),   reinterpret_cast<Pull*>(words),    words + 2 * count};
    };
    using Tiles = PairWithTop<Tested, UnitSwap>;
    context().for_each(divide_up(count, Tiles::tile), Tiles{sums_in(of_tiles.data())});
    context().for_each_share(count, PairFromBothEnds<Tested, UnitSwap>{sums_in(of_ends.data())});
    const std::vector<std::int64_t> expected = download(of_tiles.span());
    EXPECT_GT(expected[2 * count + groups - 2], 0) << "the magnitudes of the large group";
    EXPECT_TRUE(download(of_ends.span()) == expected) << top;
  }
}

TEST_F(Ranking, ScoresFarApartKeepTheirGradientsAndAPositiveHessian) {
  const Queries queries{{{3000, 1, 0, -2000, -2001}, {0, 0, 1, 0, 1}}};
  for (const std::string_view name : names) expect_naive(name, {}, queries);
  EXPECT_GT(gradients(hr::RankNdcg(), {{{900, 0}, {1, 0}}})[0].hessian, 0);
  EXPECT_TRUE(std::isnan(gradients(hr::RankNdcg(), {{{INFINITY, 0}, {1, 0}}})[0].gradient));
}

TEST_F(Ranking, GradientsAreTheSlopesOfTheLossWithItsStakesFixed) {
  const Options options{.num_pair_per_sample = 4, .normalization = false};
  for (const std::string_view name : names) {
    Query query = random_queries(grades_for(name))[8];
    query.weight = 1;
    const std::vector<Term> terms = terms_of(name, options, query);
    const auto loss = [&](Index row, double nudge) {
      std::vector<double> scores(query.scores.begin(), query.scores.end());
      scores[row] += nudge;
      double sum = 0;
      for (const Term& term : terms) sum += term.stake * std::log1p(std::exp(scores[term.worse] - scores[term.better]));
      return sum;
    };
    const Pairs found = gradients(make(name, options), {query});
    for (Index row = 0; row < query.size(); ++row) {
      const double step = 1e-3, above = loss(row, step), below = loss(row, -step);
      EXPECT_NEAR(found[row].gradient, (above - below) / (2 * step), 1e-5) << name;
      EXPECT_NEAR(found[row].hessian, 2 * (above - 2 * loss(row, 0) + below) / (step * step), 1e-5) << name;
    }
  }
}

TEST_F(Ranking, DrawnPairsTendToTheirExpectationAndFollowTheSeed) {
  for (const std::string_view name : names) {
    const Queries queries = random_queries(grades_for(name), {3, 7, 1, 8});
    expect_naive(name, {hr::PairMethod::mean, 40'000, true, false}, queries, 0.01, 0.003);
    const Objective once = make(name, {hr::PairMethod::mean});
    EXPECT_NE(flat(gradients(once, queries, 1)), flat(gradients(once, queries, 2)));
  }
  const Objective undamped = hr::RankPairwise({hr::PairMethod::mean, 3, false});
  EXPECT_EQ(gradients(undamped, {{{0, 0}, {0, 1}}})[0].gradient, 3);
}

TEST_F(Ranking, GradientsIgnoreTheOrderOfGroupsTheRanksAndWeightlessGroups) {
  for (const std::string_view name : names) {
    for (const hr::PairMethod method : {hr::PairMethod::topk, hr::PairMethod::mean}) {
      const Objective objective = make(name, {method});
      Queries queries = random_queries(grades_for(name), {6, 9, 1, 2, 5000, 3, 40, 33, 170, 5});
      std::map<Index, Pairs> by_id;
      const Pairs together = gradients(objective, queries);
      for (auto next = together.begin(); const Query& query : queries) {
        by_id[query.first_id].assign(next, next + query.size());
        next += query.size();
      }
      queries.push_back(ignored_query());
      queries = shuffled(queries);
      Pairs expected, divided;
      for (const Query& query : queries) {
        const Pairs part = query.weight > 0 ? by_id[query.first_id] : Pairs(query.size());
        expected.insert(expected.end(), part.begin(), part.end());
      }
      EXPECT_EQ(flat(gradients(objective, queries)), flat(expected)) << name;
      const auto work = [&](const hr::Team<Tested>& team, const Queries& mine) {
        return gradients_on(team, objective, mine);
      };
      for (const Pairs& part : on_uneven_ranks(queries, work)) divided.insert(divided.end(), part.begin(), part.end());
      EXPECT_EQ(flat(divided), flat(expected)) << name;
    }
  }
}

TEST_F(Ranking, ParametersReadBackAsTheSameObjective) {
  const Queries queries = random_queries(2);
  for (const std::string_view name : names) {
    for (const Options& options :
         {Options{}, Options{hr::PairMethod::mean}, Options{hr::PairMethod::topk, 3, false},
          Options{hr::PairMethod::mean, 2, true, false, false}, Options{.unbiased = true, .bias_norm = 0.5}}) {
      if (!takes(name, options)) continue;
      const Objective objective = make(name, options);
      const hr::Forest stored{.objective = std::string(name), .objective_parameters = objective.parameters()};
      const Objective again = hr::detail::Goal<Tested>(hr::Settings::of(stored)).objective;
      EXPECT_EQ(again.name(), name);
      EXPECT_EQ(again.parameters(), objective.parameters());
      EXPECT_EQ(flat(gradients(again, queries)), flat(gradients(objective, queries)));
    }
  }
  EXPECT_REFUSED(hr::RankMap({.exponential_gain = false}), "no effect");
  EXPECT_EQ(make("rank:map").parameters().at("lambdarank_num_pair_per_sample"), "4294967295");
}

TEST_F(Ranking, TheDefaultMetricHasTheObjectivesCutOffAndGain) {
  EXPECT_EQ(make("rank:ndcg").metric().name(), "ndcg@32");
  EXPECT_EQ(make("rank:pairwise", {hr::PairMethod::mean, 4}).metric().name(), "ndcg");
  EXPECT_EQ(make("rank:map", {hr::PairMethod::topk, 4}).metric().name(), "map@4");
  EXPECT_FALSE(hr::RankNdcg({.exponential_gain = false}).metric().exponential_gain);
}

TEST_F(Ranking, RefusesWhatItCannotRank) {
  EXPECT_REFUSED(gradients(hr::RankNdcg(), {{{0, 0}, {1, 32}}}), "row 1", "32", "ndcg_exp_gain=false");
  EXPECT_REFUSED(gradients(hr::RankNdcg(), {{{0, 0}, {1.5, 1}}}), "row 0", "1.5", "whole");
  EXPECT_REFUSED(gradients(hr::RankNdcg({.exponential_gain = false}), {{{0, 0}, {40.5, -1}}}), "row 1", "negative");
  EXPECT_REFUSED(gradients(hr::RankMap(), {{{0, 0}, {1, 2}}}), "rank:map", "0 or 1");
  EXPECT_REFUSED(named("rank:map", {{"lambdarank_pair_method", "best"}}), "best", "topk or mean");
  EXPECT_REFUSED(named("rank:map", {{"lambdarank_num_pair_per_sample", "0"}}), "sample=0", "out of range");

  const UploadedQueries rows(context(), {{{0, 0}, {1, 0}, 2}, {{0}, {1}, 3}}, {.grouped = false});
  const UploadedQueries wide(context(), {{{0}, {1, 0}}}, {.targets = 2});
  const auto one_group = upload<Index>({0, 3});
  hr::Targets uneven = rows.targets();
  uneven.group_starts = one_group.span();
  for (const std::string_view name : names) {
    EXPECT_REFUSED(make(name).check(context(), rows.targets()), name, "no groups");
    EXPECT_REFUSED(make(name).check(context(), uneven), name, "row 2", "same weight");
    EXPECT_REFUSED(make(name).check(context(), wide.targets()), name, "one label");
  }
}

}  // namespace ranking_objectives_test
