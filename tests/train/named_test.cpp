#include <hedgerow/train/booster.hpp>

#include "support/expect.hpp"
#include "support/tables.hpp"

namespace named_test {

using namespace hedgerow;

std::unique_ptr<Booster> booster_with(const NamedValues& values) {
  Settings settings{.num_round = 1};
  for (const auto& [name, value] : values) settings.set(name, value);
  return make_booster<Cpu>(settings);
}

std::string metric_of(const NamedValues& values) {
  std::string name;
  const auto record = [&](const Progress& progress) { name = progress.scores[0].metric; };
  const Table table = Table::random({.rows = 50, .classes = 2});
  booster_with(values)->fit(table.dataset(), {.score_training = true, .on_round = record});
  return name;
}

TEST(Named, MetricsShowTheirParametersAsXgboostDoes) {
  EXPECT_EQ(metric_of({{"eval_metric", "error@0.5"}}), "error");
  EXPECT_EQ(metric_of({{"eval_metric", "error@0.70"}}), "error@0.7");
  EXPECT_EQ(metric_of({{"eval_metric", "tweedie-nloglik"}}), "tweedie-nloglik@1.5");
  EXPECT_EQ(metric_of({{"objective", "reg:tweedie"}, {"tweedie_variance_power", "1.29999995"}}), "tweedie-nloglik@1.3");
}

TEST(Named, AMisspellingIsCorrected) {
  EXPECT_REFUSED(booster_with({{"eval_metric", "eror@0.25"}}), "did you mean error?");
  EXPECT_REFUSED(booster_with({{"eval_metric", "error@half"}}), "error@half", "number");
  EXPECT_REFUSED(booster_with({{"eval_metric", "error@nan"}}), "finite");
  EXPECT_REFUSED(booster_with({{"objective", "reg:poisson"}}), "did you mean count:poisson?");
  EXPECT_REFUSED(booster_with({{"objective", "survival:aft"}, {"aft_loss_distribution", "weibull"}}), "extreme");
}

TEST(Named, AMetricThatCannotFitIsRefusedBeforeAnyData) {
  EXPECT_REFUSED(booster_with({{"eval_metric", "merror"}}), "does not fit", "multi:");
  EXPECT_REFUSED(booster_with({{"eval_metric", "cox-nloglik"}}), "does not fit", "survival:cox");
  EXPECT_REFUSED(booster_with({{"eval_metric", "quantile"}}), "quantile_alpha is needed");
  EXPECT_REFUSED(booster_with({{"objective", "survival:aft"}, {"eval_metric", "rmse"}}), "aft-nloglik");
  EXPECT_REFUSED(booster_with({{"objective", "multi:softmax"}, {"num_class", "3"}, {"eval_metric", "error"}}),
                 "merror");
  EXPECT_REFUSED(
      booster_with({{"objective", "reg:quantileerror"}, {"quantile_alpha", "0.1,0.9"}, {"eval_metric", "mae"}}),
      "makes 2");
}

TEST(Named, AParameterMustBeReadByTheObjectiveOrAMetric) {
  EXPECT_REFUSED(booster_with({{"scale_pos_weight", "2"}}), "scale_pos_weight has no effect");
  EXPECT_REFUSED(booster_with({{"huber_slope", "2"}}), "huber_slope has no effect");
  EXPECT_EQ(metric_of({{"huber_slope", "2"}, {"eval_metric", "mphe"}}), "mphe");
  EXPECT_REFUSED(booster_with({{"scale_pos_weight", "1"}}), "scale_pos_weight has no effect");
  EXPECT_REFUSED(booster_with({{"sampling_method", "gradient_based"}}), "no effect", "subsample");
}

TEST(Named, TrainingWithALogLinkNeedsAPositiveBaseScore) {
  EXPECT_REFUSED(booster_with({{"objective", "count:poisson"}, {"base_score", "0"}}), "base_score=0", "above 0");
}

TEST(Named, TheGainOfNdcgNeedsAnObjectiveOrMetricThatHasOne) {
  const auto with_gain = [](NamedValues values) {
    values["ndcg_exp_gain"] = "false";
    return booster_with(values);
  };
  EXPECT_REFUSED(with_gain({{"objective", "rank:map"}}), "ndcg_exp_gain has no effect");
  EXPECT_REFUSED(with_gain({{"objective", "rank:pairwise"}, {"eval_metric", "map"}}), "ndcg_exp_gain has no effect");
  EXPECT_NO_THROW(with_gain({{"objective", "rank:map"}, {"eval_metric", "ndcg"}}));
  EXPECT_NO_THROW(with_gain({{"objective", "rank:pairwise"}}));
  EXPECT_NO_THROW(with_gain({{"objective", "rank:ndcg"}, {"eval_metric", "map"}}));
}

TEST(Named, WhatAModelStoresGivesWayAndIsNeverRefused) {
  const Table table = Table::random({.rows = 50, .classes = 2});
  const NamedValues stored = {{"huber_slope", "2"}, {"ndcg_exp_gain", "0"}};
  Settings settings = Settings::of({.objective = "reg:pseudohubererror", .objective_parameters = stored});
  const auto slope = [&] { return make_booster<Cpu>(settings)->fit(table.dataset()).objective_parameters; };
  EXPECT_EQ(slope(), (NamedValues{{"huber_slope", "2"}}));
  settings.set("huber_slope", "3");
  EXPECT_EQ(slope(), (NamedValues{{"huber_slope", "3"}}));
}

}  // namespace named_test
