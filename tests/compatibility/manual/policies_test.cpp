// A policy with only what its concept requires stays one, and its optional members stay in use.
#include <vector>

#include <gtest/gtest.h>

#include "minimal_backend.hpp"
#include "skeletons.hpp"

HEDGEROW_DECLARE_INSTANCES(hedgerow::Cpu);

namespace compatibility {

using namespace hedgerow;
using namespace skeletons;
using Floats = std::vector<float>;

/// One feature from 0 to 7, and whether it is above 3.
const Floats x = {0, 1, 2, 3, 4, 5, 6, 7}, y = {0, 0, 0, 0, 1, 1, 1, 1};

static_assert(PointwiseLoss<MyLoss> && Objective<MyObjective, Cpu> && Metric<MyMetric, Cpu> && Statistic<MyStatistic>);
static_assert(Criterion<MyGain, 2> && Binning<MyBinning, Cpu> && Collective<MyCollective> && Backend<MinimalBackend>);

struct FullMetric : MyMetric {
  bool higher_is_better() const { return true; }
  void validate() const {
    if (scale <= 0) throw InputError("scale must be positive");
  }
  int scale = 1;
};

template <class Policy>
struct WithExtras : Policy {
  FullMetric metric() const { return {}; }
  NamedValues parameters() const { return {{"scale", std::to_string(scale)}}; }
  void validate() const { FullMetric{{}, scale}.validate(); }
  int scale = 1;
};

struct FullLoss : WithExtras<MyLoss> {
  std::string_view name() const { return "reg:absoluteerror"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label < 2; }
  std::string_view label_rule() const { return "keep labels below 2"; }
  Real base_score(Real mean_label) const { return mean_label / 2; }
};

/// It orders categories by their number of rows.
struct FullGain : MyGain {
  HEDGEROW_HOST_DEVICE Real sort_key(const Sums<2>& sums, const NodeInfo&) const { return sums[1]; }
};

struct FullCollective : MyCollective {
  CollectiveTraits traits() const { return {.stream_ordered = true}; }
  void confirm() { throw CollectiveError("a queued call has failed"); }
};

}  // namespace compatibility

template <>
struct hedgerow::GainCeiling<compatibility::FullGain> {
  static Quotient of(const compatibility::FullGain&, const Channels<double, 2>& left, const Channels<double, 2>& right,
                     const NodeInfo&) {
    return {left[0] * left[0] * right[1] + right[0] * right[0] * left[1], left[1] * right[1]};
  }
};

namespace compatibility {

TEST(Policies, AnObjectivesOptionalMembers) {
  DeviceContext<Cpu> context;
  for (const AnyObjective<Cpu>& objective : std::vector<AnyObjective<Cpu>>{FullLoss{}, WithExtras<MyObjective>{}}) {
    EXPECT_TRUE(objective.metric().name() == "total-error" && objective.metric().higher_is_better());
    EXPECT_EQ(HistTrainer(context, objective).fit({x, y}, 1).objective_parameters.at("scale"), "1");
  }
  HistTrainer trainer(context, FullLoss{});
  const Forest forest = trainer.fit({x, y}, 1);
  EXPECT_TRUE(forest.objective == "reg:absoluteerror" && forest.base_score == Floats{0.25});
  EXPECT_THROW(trainer.fit({x, x}, 1), InputError);
  EXPECT_THROW(AnyObjective<Cpu>(WithExtras<MyLoss>{{}, 0}), InputError);
  EXPECT_THROW(AnyMetric<Cpu>(FullMetric{{}, 0}), InputError);
  EXPECT_THROW(AnyCollective(FullCollective{}).confirm(), CollectiveError);
}

TEST(Policies, PartsOfOnesOwn) {
  DeviceContext<Cpu> context;
  Trainer trainer{context,
                  MyLoss{},
                  {.max_depth = 1, .eta = 1, .lambda = 0, .max_cat_to_onehot = 1},
                  Parts{MyBinning{}, MyStatistic{}, FullGain{}, MyCollective{}}};
  EXPECT_EQ(Predictor(context, trainer.fit({x, y}, 1)).predict(x), y);

  // By their leaf values, the middle category would be split from the others.
  const Floats codes = {0, 1, 1, 2, 2, 2}, labels = {0, 5, 5, 0, 0, 0};
  const Forest forest = trainer.fit({.features = codes, .labels = labels, .categories = {{"a", "b", "c"}}}, 1);
  const Floats predictions = Predictor(context, forest).predict(codes);
  EXPECT_TRUE(predictions[0] == predictions[1] && predictions[1] > predictions[3]);
}

}  // namespace compatibility
