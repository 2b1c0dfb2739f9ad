#include <cmath>

#include "support/queries.hpp"

namespace ranking_metrics_test {

class RankingMetrics : public OrderMetrics {};

static_assert(hr::Metric<hr::Ndcg, Tested> && hr::Metric<hr::MeanAveragePrecision, Tested> &&
              hr::Metric<hr::Precision, Tested>);

template <class Score>
double weighted_mean(const Queries& queries, double if_undefined, Score score) {
  double sum = 0, weight = 0;
  for (const Query& query : queries) {
    const double value = score(query.ranked_labels());
    sum += query.weight * (std::isnan(value) ? if_undefined : value);
    weight += query.weight;
  }
  return sum / weight;
}

TEST_F(RankingMetrics, MatchValuesWorkedByHand) {
  const Queries graded{{{3, 2, 1}, {1, 0, 2}}}, hits{{{4, 3, 2, 1}, {0, 1, 0, 1}}};
  EXPECT_DOUBLE_EQ(evaluate(hr::Ndcg{}, graded), 2.5 / (3 + 1 / std::log2(3)));
  EXPECT_DOUBLE_EQ(evaluate(hr::Ndcg{.top = 1}, graded), 1. / 3);
  EXPECT_DOUBLE_EQ(evaluate(hr::Ndcg{.top = 1, .exponential_gain = false}, graded), 0.5);
  EXPECT_EQ(evaluate(hr::Ndcg{}, {{{1, 3, 2, 0}, {4, 31, 9, 0}}}), 1);
  EXPECT_EQ(evaluate(hr::MeanAveragePrecision{}, hits), 0.5);
  EXPECT_EQ(evaluate(hr::MeanAveragePrecision{.top = 3}, hits), 0.25);
  EXPECT_DOUBLE_EQ(evaluate(hr::Precision{.top = 3}, hits), 1. / 3);
  EXPECT_EQ(evaluate(hr::Precision{.top = 10}, hits), 0.5);
}

TEST_F(RankingMetrics, EqualScoresKeepTheirRowsOrder) {
  EXPECT_EQ(evaluate(hr::Precision{.top = 1}, {{{-0.0F, 0}, {1, 0}}}), 1);
  EXPECT_EQ(evaluate(hr::Precision{.top = 1}, {{{-0.0F, 0}, {0, 1}}}), 0);
}

TEST_F(RankingMetrics, AGroupWithNothingRelevantScoresOneOrWithAMinusZero) {
  const Queries queries{{{1, 2}, {0, 0}, 3}, {{1, 2}, {1, 0}, 1}};
  EXPECT_EQ(evaluate(named("ndcg@1"), queries), 0.75);
  EXPECT_EQ(evaluate(named("ndcg@1-"), queries), 0);
  EXPECT_EQ(evaluate(named("map"), queries), 0.875);
  EXPECT_EQ(evaluate(named("map-"), queries), 0.125);
}

TEST_F(RankingMetrics, MatchTheirDefinitions) {
  const Queries graded = random_queries(5), binary = random_queries(2);
  for (const std::optional<Index> top : {std::optional<Index>(), std::optional<Index>(1), std::optional<Index>(10)}) {
    const Index depth = top.value_or(1000);
    for (const bool exponential : {false, true}) {
      const auto ndcg = [&](const std::vector<float>& labels) {
        return dcg(labels, depth, exponential) / ideal_dcg(labels, depth, exponential);
      };
      EXPECT_NEAR(evaluate(hr::Ndcg{top, false, exponential}, graded), weighted_mean(graded, 1, ndcg), 1e-14);
    }
    const auto average = [&](const std::vector<float>& labels) { return average_precision(labels, depth); };
    EXPECT_NEAR(evaluate(hr::MeanAveragePrecision{top, true}, binary), weighted_mean(binary, 0, average), 1e-14);
    const auto precision = [&](const std::vector<float>& labels) {
      const Index shown = std::min(depth, hr::detail::length(labels));
      return std::accumulate(labels.begin(), labels.begin() + shown, 0.0) / static_cast<double>(shown);
    };
    EXPECT_NEAR(evaluate(hr::Precision{top}, binary), weighted_mean(binary, 0, precision), 1e-14);
  }
}

TEST_F(RankingMetrics, CountingAndSortingGiveOneOrder) {
  using hr::detail::Tuning;
  for (const Index size : {Tuning::cpu_counted_group, Tuning::cpu_counted_group + 1, Tuning::gpu_counted_group,
                           Tuning::gpu_counted_group + 1}) {
    const Queries queries = random_queries(5, std::vector<Index>(9, size));
    std::vector<Index> expected;
    for (Index group = 0; group < 9; ++group) {
      for (const Index row : queries[group].order()) expected.push_back(group * size + row);
    }
    const UploadedQueries rows(context(), queries);
    const hr::detail::GroupOrder<Tested> order(context(), rows.targets(), rows.scores());
    EXPECT_EQ(download(std::span(order.places().rows, expected.size())), expected) << size;
  }
}

TEST_F(RankingMetrics, ALoopAndAPrefixSumGiveOneGain) {
  constexpr Index most = hr::detail::Tuning::most_places_for_thread;
  const Queries queries = random_queries(5, {6, 9, 1, most, 40});
  EXPECT_EQ(evaluate(hr::Ndcg{.top = most}, queries), evaluate(hr::Ndcg{.top = most + 1}, queries));
}

TEST_F(RankingMetrics, HaveOneValue) {
  const Queries graded = random_queries(5, {6, 9, 1, 9000, 3, 40, 700});
  for (const char* name : {"ndcg", "ndcg@5-"}) expect_one_value(named(name), graded);
  for (const char* name : {"map", "map@5-", "pre@3"}) expect_one_value(named(name), random_queries(2));
}

TEST_F(RankingMetrics, AreFoundByTheirNames) {
  for (const char* name : {"ndcg", "ndcg-", "ndcg@3", "ndcg@3-", "map", "map-", "map@12-", "pre", "pre@2"}) {
    EXPECT_EQ(named(name).name(), name);
    EXPECT_TRUE(named(name).higher_is_better());
  }
  EXPECT_EQ(evaluate(named("ndcg@1", {{"ndcg_exp_gain", "false"}}), {{{2, 1}, {1, 2}}}), 0.5);
  const hr::NamedValues none;
  hr::detail::ValueReader reader(none);
  for (const char* name : {"mape", "rmse", "auc@3", "-", ""}) {
    EXPECT_FALSE(hr::detail::order_metric_named<Tested>(name, reader)) << name;
  }
  for (const char* name : {"ndcg@", "ndcg@0", "map@-1", "pre@x", "map@2--"}) EXPECT_REFUSED(named(name), name, "@10");
  EXPECT_REFUSED(named("pre@3-"), "minus");
}

TEST_F(RankingMetrics, RefuseWhatTheyCannotScore) {
  EXPECT_REFUSED(evaluate(hr::Ndcg{}, {{{1, 2}, {0, 1}}}, {.grouped = false}), "ndcg", "no groups");
  EXPECT_REFUSED(evaluate(hr::Ndcg{}, {{{1, 2}, {0, 0.5}}}), "row 1", "0.5", "ndcg_exp_gain=false");
  EXPECT_REFUSED(evaluate(hr::Ndcg{}, {{{1, NAN}, {0, 1}}}), "row 1", "NaN");
  EXPECT_REFUSED(evaluate(hr::Ndcg{}, {{{1, 2}, {0}}}, {.outputs = 2}), "2 outputs");
  EXPECT_REFUSED(evaluate(hr::Ndcg{.top = 0}, {{{1, 2}, {0, 1}}}), "ndcg@0", "1 or more");
  EXPECT_REFUSED(evaluate(hr::Precision{}, {{{1, 2}, {0, 2}}}), "pre", "0 or 1");
  expect_refused_on_all(hr::MeanAveragePrecision{}, random_queries(3), {}, "0 or 1");
  expect_refused_on_all(hr::Ndcg{}, {ignored_query()}, {}, "no group of positive weight");
}

}  // namespace ranking_metrics_test
