#include "support.hpp"

namespace compatibility {

static_assert(PointwiseLoss<Logistic> && Objective<Softprob, Cpu> && Metric<Rmse, Cpu>);
static_assert(std::same_as<Logistic, LogisticLoss<LogisticUse::binary>> && LogisticUse::raw != LogisticUse::regression);

TEST(Objectives, HaveTheirNames) {
  const RankingOptions pairs{.pair_method = PairMethod::mean,
                             .num_pair_per_sample = 2,
                             .normalization = true,
                             .score_normalization = true,
                             .exponential_gain = true};
  std::string names;
  const auto add = [&](const auto&... policies) { ((names += std::string(policies.name()) + ' '), ...); };
  add(SquaredError{}, SquaredLogError{}, PseudoHuber{.slope = 2}, Poisson{.max_delta_step = 1}, Gamma{},
      Tweedie{.variance_power = 1.2}, AbsoluteError{}, Quantile{.alphas = {0.5}}, Expectile{.alphas = {0.5}},
      Logistic{.scale_pos_weight = 2}, LogisticRaw{}, LogisticRegression{}, Hinge{}, Softprob(3), Softmax(3), Cox{},
      AcceleratedFailureTime{.noise = Noise::extreme, .scale = 2}, RankNdcg(pairs), RankMap(),
      RankPairwise({.pair_method = PairMethod::topk}));
  EXPECT_EQ(std::exchange(names, ""),
            "reg:squarederror reg:squaredlogerror reg:pseudohubererror count:poisson reg:gamma reg:tweedie "
            "reg:absoluteerror reg:quantileerror reg:expectileerror binary:logistic binary:logitraw reg:logistic "
            "binary:hinge multi:softprob multi:softmax survival:cox survival:aft rank:ndcg rank:map rank:pairwise ");
  add(Rmse{}, Rmsle{}, MeanAbsoluteError{}, MeanRelativeError{}, PseudoHuberLoss{.slope = 2},
      QuantileLoss{.alphas = {0.5}}, ExpectileLoss{.alphas = {0.5}}, PoissonLoss{}, GammaLoss{}, GammaDeviance{},
      TweedieLoss{.variance_power = 1.5}, LogLoss{.of_margins = true}, ErrorRate{.threshold = 0.25},
      MulticlassLogLoss{}, MulticlassErrorRate{}, Auc{}, AucPr{},
      Ndcg{.top = 3, .minus = true, .exponential_gain = false}, MeanAveragePrecision{.top = 3, .minus = false},
      Precision{.top = 3}, IntervalLoss{.noise = Noise::logistic, .scale = 2}, IntervalAccuracy{}, CoxLoss{});
  EXPECT_EQ(names,
            "rmse rmsle mae mape mphe quantile expectile poisson-nloglik gamma-nloglik gamma-deviance "
            "tweedie-nloglik@1.5 logloss error@0.25 mlogloss merror auc aucpr ndcg@3- map@3 pre@3 aft-nloglik "
            "interval-regression-accuracy cox-nloglik ");
  EXPECT_EQ(IntervalLoss{}.noise, Noise::normal);
}

TEST(Objectives, AreCalledDirectly) {
  const PseudoHuber huber;
  huber.validate();
  EXPECT_TRUE(huber.gradient(1, 1).gradient == 0 && !Gamma{}.accepts(0) && !Gamma{}.label_rule().empty());

  DeviceContext<Cpu> context;
  const Team team(context);
  const Targets targets{.labels = row_major(y.data(), 8, 1),
                        .weights = {},
                        .upper_labels = {},
                        .group_starts = {},
                        .row_ids = {},
                        .first_row = 10};
  EXPECT_TRUE(targets.rows() == 8 && targets.groups() == 0 && targets.weight(0) == 1 && targets.id(1) == 11);
  const AnyObjective<Cpu> objective = SquaredError{};
  objective.check(context, targets);
  EXPECT_TRUE(objective.outputs(1) == 1 && NamedValues(objective.parameters()).empty());
  EXPECT_EQ(objective.base_score(team, targets), Floats{0.5});
  const MatrixView<const float> margins = row_major(x.data(), 8, 1);
  GradientPair out[8];
  objective.gradients(team, Round{.targets = targets, .margins = margins, .random = RandomKey()}, row_major(out, 8, 1));
  EXPECT_EQ(out[7].gradient, 6);
  const AnyMetric<Cpu> metric = objective.metric();
  EXPECT_FALSE(metric.higher_is_better());
  EXPECT_EQ(metric.evaluate(team, Evaluation{.targets = targets, .predictions = targets.labels, .margins = margins}),
            0);
}

}  // namespace compatibility
