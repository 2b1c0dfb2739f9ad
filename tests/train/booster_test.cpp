#include <hedgerow/train/booster.hpp>

#include "support/expect.hpp"
#include "support/tables.hpp"

namespace booster_test {

using namespace hedgerow;
using Pairs = std::initializer_list<std::pair<const char*, const char*>>;

Settings settings_of(Pairs pairs) {
  Settings settings;
  for (const auto& [name, value] : pairs) settings.set(name, value);
  return settings;
}

TEST(Settings, EachNameAndAliasReachesItsField) {
  const Settings named = settings_of({{"max_depth", "1"},
                                      {"max_bin", "2"},
                                      {"eta", "3"},
                                      {"gamma", "4"},
                                      {"lambda", "5"},
                                      {"alpha", "6"},
                                      {"min_child_weight", "7"},
                                      {"max_delta_step", "8"},
                                      {"num_round", "9"},
                                      {"nthread", "10"},
                                      {"num_class", "11"},
                                      {"base_score", "1.2e1"}});
  const Settings aliased = settings_of({{"max_depth", "+1"},
                                        {"max_bin", "2"},
                                        {"learning_rate", "3"},
                                        {"min_split_loss", "4"},
                                        {"reg_lambda", "5"},
                                        {"reg_alpha", "6"},
                                        {"min_child_weight", "7"},
                                        {"max_delta_step", "8"},
                                        {"n_estimators", "9"},
                                        {"n_jobs", "10"},
                                        {"num_class", "11"},
                                        {"base_score", "12"}});
  for (const Settings& s : {named, aliased}) {
    const Parameters& p = s.parameters;
    EXPECT_EQ(std::tuple(p.max_depth, p.max_bin, p.eta, p.gamma, p.lambda, p.alpha, p.min_child_weight,
                         p.max_delta_step, s.num_round, s.nthread, s.num_class, p.base_score),
              std::tuple(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, std::vector{12.0F}));
  }
  EXPECT_EQ(settings_of({{"objective", "reg:linear"}}).objective, "reg:squarederror");
}

TEST(Settings, ListsAreReadAsPythonAndXgboostWriteThem) {
  for (const char* text : {"(1,0,-1)", "[1, 0, -1]", " (1, 0, -1,) ", "1,0,-1"}) {
    EXPECT_EQ(settings_of({{"monotone_constraints", text}}).parameters.monotone_constraints, (std::vector{1, 0, -1}));
  }
  EXPECT_TRUE(settings_of({{"monotone_constraints", "()"}}).parameters.monotone_constraints.empty());
  EXPECT_EQ(settings_of({{"interaction_constraints", "[[0, 1], [2]]"}}).parameters.interaction_constraints,
            (std::vector<std::vector<int>>{{0, 1}, {2}}));
  EXPECT_EQ(settings_of({{"interaction_constraints", "[]"}}).parameters.interaction_constraints.size(), 1U)
      << "one empty set, which lets no features share a path";
  EXPECT_TRUE(settings_of({{"interaction_constraints", ""}}).parameters.interaction_constraints.empty());
}

TEST(Settings, EveryParameterReadsBackWhatRanksCompare) {
  const Parameters given{1,
                         2,
                         3,
                         4,
                         5,
                         6,
                         7,
                         8,
                         9,
                         10,
                         GrowPolicy::lossguide,
                         11,
                         0.1,
                         SamplingMethod::gradient_based,
                         0.2,
                         0.3,
                         0.4,
                         {0.5, 1e-9},
                         {1, -1},
                         {{0}, {1, 2}},
                         12,
                         {0.1F},
                         -13,
                         14,
                         CatEncoding::target,
                         true,
                         LeafEstimation::exact,
                         Absent::zero,
                         0.6,
                         true,
                         0.7,
                         SampleType::weighted,
                         NormalizeType::forest,
                         15,
                         MultiStrategy::multi_output_tree,
                         0.8};
  Settings settings;
  const std::vector<std::string> texts = detail::describe(given), defaults = detail::describe({});
  for (std::size_t at = 0; at < texts.size(); ++at) {
    EXPECT_NE(texts[at], defaults[at]);
    settings.set(texts[at].substr(0, texts[at].find('=')), texts[at].substr(texts[at].find('=') + 1));
  }
  EXPECT_EQ(detail::describe(settings.parameters), texts);
  EXPECT_EQ(texts[12], "subsample=0.1");
  EXPECT_EQ(texts[19], "interaction_constraints=[[0],[1,2]]");
}

TEST(Settings, WhatAlwaysHoldsMayBeSaid) {
  EXPECT_NO_THROW(settings_of({{"booster", "gbtree"}, {"validate_parameters", "True"}}));
}

TEST(Settings, AnUnknownNameSuggestsTheNearest) {
  for (const auto& [typed, meant] : Pairs{{"max_dept", "max_depth"},
                                          {"learningRate", "learning_rate"},
                                          {"lamda", "lambda"},
                                          {"num_rounds", "num_round"},
                                          {"DEVICE", "device"}}) {
    // NOLINTNEXTLINE(modernize-type-traits): it takes a captured structured binding for a trait
    EXPECT_REFUSED(settings_of({{typed, "1"}}), typed, std::string("did you mean ") + meant + "?");
  }
}

TEST(Settings, RetiredNamesGiveTheirReplacement) {
  EXPECT_REFUSED(settings_of({{"tree_method", "gpu_hist"}}), "device=cuda");
  EXPECT_REFUSED(settings_of({{"gpu_id", "0"}}), "device=cuda:N");
  EXPECT_REFUSED(settings_of({{"predictor", "gpu_predictor"}}), "device=cuda");
  EXPECT_REFUSED(settings_of({{"n_gpus", "2"}}), "one process for each GPU");
}

TEST(Settings, NothingIsHalfReadOrIgnored) {
  for (const auto& [name, value] : Pairs{{"max_depth", "6.5"},
                                         {"max_depth", "99999999999"},
                                         {"eta", "0,1"},
                                         {"eta", ""},
                                         {"seed", "x"},
                                         {"tree_method", "exact"},
                                         {"booster", "gblinear"},
                                         {"multi_strategy", "vectors"},
                                         {"sample_type", "heavy"},
                                         {"updater", ""},
                                         {"grow_policy", "leafwise"},
                                         {"monotone_constraints", "(1,,0)"},
                                         {"monotone_constraints", "(1,0]"},
                                         {"interaction_constraints", "[0,1]"},
                                         {"interaction_constraints", "[0,1],[2]"},
                                         {"verbosity", "4"},
                                         {"", "1"},
                                         {"objective", "reg:nothing"}}) {
    // NOLINTNEXTLINE(modernize-type-traits): it takes a captured structured binding for a trait
    EXPECT_REFUSED(settings_of({{name, value}}), name);
  }
}

TEST(Booster, TrainsWhatItsSettingsSay) {
  const Table table = Table::random({.classes = 3});
  const auto booster = make_booster<Cpu>(
      settings_of({{"objective", "multi:softprob"}, {"num_class", "3"}, {"num_round", "2"}, {"nthread", "2"}}));
  const Forest forest = booster->fit(table.dataset());
  EXPECT_EQ(forest.objective, "multi:softprob");
  EXPECT_EQ(forest.round_ends, (std::vector<Index>{3, 6}));
  EXPECT_EQ(booster->predictor(forest)->predict(booster->upload(table.view()).view).size(), 3U * table.rows());
  EXPECT_EQ(booster->description(), "cpu (2 threads)");
  EXPECT_EQ(booster->stream(), std::nullopt);
  EXPECT_EQ(booster->memory_use().current, 0U);
}

TEST(Booster, ScoresEachMetricAskedFor) {
  std::string names;
  make_booster<Cpu>(settings_of({{"objective", "binary:logistic"},
                                 {"eval_metric", "rmse"},
                                 {"eval_metric", "logloss"},
                                 {"eval_metric", "rmse"},
                                 {"num_round", "1"}}))
      ->fit(Table::random({.classes = 2}).dataset(),
            {.score_training = true, .on_round = [&](const Progress& progress) {
               for (const Score& score : progress.scores) names += score.metric + ' ';
             }});
  EXPECT_EQ(names, "rmse logloss ");
}

TEST(Booster, RefusesSettingsThatContradictOneAnother) {
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"objective", "multi:softprob"}})), "num_class");
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"num_class", "3"}})), "multi:softprob");
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"eval_metric", "mlogloss"}})), "does not fit");
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"eval_metric", "rsme"}})), "rsme", "rmse");
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"huber_slope", "2"}})), "huber_slope has no effect");
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"scale_pos_weight", "2"}})), "scale_pos_weight has no effect");
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"device", "cuda"}})), "cuda", "not a device of the backend Cpu");
  EXPECT_REFUSED(make_booster<Cpu>(settings_of({{"device", "cpu:0"}})), "cpu:0", "write cpu");
}

}  // namespace booster_test
