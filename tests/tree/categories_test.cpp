#include <set>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace categories_test {

using Codes = std::vector<std::int32_t>;

hr::Categories named(const std::vector<int>& levels) {
  hr::Categories categories;
  for (const int count : levels) {
    auto& names = categories.emplace_back();
    for (int code = 0; code < count; ++code) names.push_back(hr::join("c", code));
  }
  return categories;
}

/// Orders categories by their size, which the usual key would not.
struct BySize : hr::NewtonGain {
  HEDGEROW_HOST_DEVICE hr::Real sort_key(const hr::Sums<2>& sums, const hr::NodeInfo&) const { return sums[1]; }
};

class CategorySplits : public OnBackend {
 protected:
  /// Each row is given many times, so that no difference between categories could be chance.
  template <class Parts = hr::Parts<>>
  hr::Forest stump(int levels, const std::vector<float>& x, const std::vector<float>& y, hr::Parameters parameters = {},
                   const Parts& parts = {}) {
    parameters.max_depth = 1;
    parameters.eta = 1;
    parameters.lambda = 0;
    std::vector<float> all_x, all_y;
    do {
      all_x.insert(all_x.end(), x.begin(), x.end());
      all_y.insert(all_y.end(), y.begin(), y.end());
    } while (all_x.size() < 20000);
    const hr::Dataset data{.features = all_x, .labels = all_y, .categories = named({levels})};
    return hr::Trainer{context(), hr::SquaredError{}, parameters, parts}.fit(data, 1);
  }

  static Codes chosen(const hr::Forest& forest) { return forest.trees[0].category_sets.at(0); }

  void expect_predicts(const hr::Forest& forest, const std::vector<float>& x, const std::vector<float>& expected) {
    const std::vector<float> found = hr::Predictor(context(), forest).predict(x);
    for (std::size_t row = 0; row < x.size(); ++row) ASSERT_NEAR(found[row], expected[row], 1e-3) << "at " << x[row];
  }
};

TEST_F(CategorySplits, APartitionTakesAnySubsetAndOneHotTakesOne) {
  const std::vector<float> x = {0, 1, 2, 3, 4, 5}, y = {9, 0, 9, 9, 0, 10};
  EXPECT_EQ(chosen(stump(6, x, y)), (Codes{1, 4}));
  EXPECT_EQ(chosen(stump(6, x, y, {.max_cat_to_onehot = 6})), (Codes{1, 4}));
  EXPECT_EQ(chosen(stump(6, x, y, {.max_cat_to_onehot = 7})), Codes{1}) << "a tie goes to the lower code";
}

TEST_F(CategorySplits, TheThresholdBoundsTheSetFromEitherEnd) {
  const std::vector<float> x = {0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_EQ(chosen(stump(8, x, {0, 9, 0, 8, 0, 7, 0, 0}, {.max_cat_threshold = 2})), (Codes{1, 3}));
  EXPECT_EQ(chosen(stump(8, x, {0, -7, 0, -7, 0, -7, 0, 0}, {.max_cat_threshold = 2})), (Codes{1, 3}));
  EXPECT_EQ(chosen(stump(8, x, {0, 9, 0, 8, 0, 7, 0, 0}, {.max_cat_threshold = 3})), (Codes{1, 3, 5}));
}

TEST_F(CategorySplits, MissingValuesGoWhereTheyFit) {
  for (const int one_hot : {1, 9}) {
    const std::vector<float> x = {0, 1, 2, missing};
    for (const auto& y : std::vector<std::vector<float>>{{0, 5, 0, 5}, {0, 5, 0, 0}, {5, 0, 5, 5}, {0, 0, 0, 5}}) {
      expect_predicts(stump(5, x, y, {.max_cat_to_onehot = one_hot}), x, y);
    }
    expect_predicts(stump(5, x, {0, 0, 0, 5}, {.max_cat_to_onehot = one_hot}), {3, 4},
                    {0, 0});  // present, though unseen
  }
}

TEST_F(CategorySplits, ACodeThatIsInNoSetGoesLeft) {
  const hr::Forest forest = stump(6, {0, 1, 2, 3}, {5, 0, 5, 5});
  expect_predicts(forest, {1, 1.5, 4, 6, -1, 1e9F, infinite}, {0, 0, 5, 5, 5, 5, 5});
}

TEST_F(CategorySplits, WhatANodeLacksGoesToItsHeavierChild) {
  for (const int one_hot : {1, 9}) {
    for (const float rare : {-8.0F, 8.0F}) {
      for (const float common : {0.0F, 1.0F}) {
        const hr::Forest forest =
            stump(4, {common, common, common, 1 - common}, {0, 0, 0, rare}, {.max_cat_to_onehot = one_hot});
        expect_predicts(forest, {common, 1 - common, 2, 3, 4, 99, missing}, {0, rare, 0, 0, 0, 0, 0});
      }
      // The missing values here keep their own effect, and do not lend it to other categories.
      const hr::Forest forest = stump(4, {0, 0, 0, 1, missing}, {0, 0, 0, rare, rare}, {.max_cat_to_onehot = one_hot});
      expect_predicts(forest, {0, 1, missing, 2, 4}, {0, rare, rare, 0, 0});
    }
  }
}

TEST_F(CategorySplits, AnUnseenNameIsScoredPredictedAndContinuedAlike) {
  const std::vector<float> x = {0, 0, 0, 0, 1, missing, missing}, y = {1, 1, 1, 1, 5, 9, 9}, codes = {0, 1, 2},
                           same = {5, 1, 1};
  const hr::Dataset later{.features = codes, .labels = same, .categories = {{"b", "z", "d"}}};
  hr::HistTrainer trainer{context(), hr::SquaredError{}, {.eta = 1, .lambda = 0}};
  double error = -1;
  const hr::Forest first = trainer.fit({.features = x, .labels = y, .categories = {{"m", "b"}}}, 1,
                                       {.validation = {{.data = later}}, .on_round = [&](const hr::Progress& progress) {
                                          error = progress.scores[0].value;
                                        }});
  EXPECT_NEAR(error, 0, 1e-3);
  const std::vector<float> before = hr::Predictor(context(), first).predict(codes, {.categories = &later.categories});

  const hr::Forest extended = trainer.fit(later, 0, {.from = &first});
  EXPECT_EQ(extended.categories, (hr::Categories{{"m", "b", "d", "z"}}));
  EXPECT_EQ(hr::Predictor(context(), extended).predict(codes, {.categories = &later.categories}), before);

  const std::vector<float> other = {20, 30, 40};
  expect_predicts(
      trainer.fit({.features = codes, .labels = other, .categories = later.categories}, 1, {.from = &first}), {1, 3, 2},
      other);
  EXPECT_EQ(trainer.fit({.features = x, .labels = y}, 1, {.from = &first}).categories, first.categories);
}

TEST_F(CategorySplits, APartitionIsTheBestOfAllSubsets) {
  Random random(12);
  for (int trial = 0; trial < 20; ++trial) {
    constexpr int groups = 8;  // the last is the missing values
    std::vector<float> x, y;
    double sums[groups] = {}, counts[groups] = {};
    for (int row = 0; row < 60; ++row) {
      const int group = random.below(groups);
      x.push_back(group == groups - 1 ? missing : static_cast<float>(group));
      y.push_back(static_cast<float>(random.below(64)));
      sums[group] += y.back();
      ++counts[group];
    }
    const auto score = [&](unsigned subset) {
      double sum = 0, count = 0;
      for (int group = 0; group < groups; ++group) {
        sum += sums[group] * (subset >> group & 1);
        count += counts[group] * (subset >> group & 1);
      }
      return count == 0 ? 0 : sum * sum / count;
    };
    double best = 0;
    for (unsigned subset = 0; subset < 1 << groups; ++subset)
      best = std::max(best, score(subset) + score(~subset) - score(~0U));
    const hr::Tree tree = stump(groups - 1, x, y, {.base_score = {0}}).trees[0];
    const auto score_of = [&](int node) { return std::pow(tree.nodes[node].value, 2) * tree.nodes[node].cover; };
    const double copies = tree.nodes[0].cover / 60, whole = score(~0U) * copies;
    EXPECT_NEAR(score_of(1) + score_of(2) - whole, best * copies, 1e-3 * best * copies);
    EXPECT_NEAR(tree.nodes[0].gain, best * copies, 0.1 * best * copies) << "which is shrunk a little";
  }
}

TEST_F(CategorySplits, ACriterionMayGiveItsOwnOrder) {
  const std::vector<float> x = {0, 1, 1, 2, 2, 2, 3, 3, 3, 3}, y = {0, 0, 0, 9, 9, 9, 1, 1, 1, 1};
  EXPECT_EQ(chosen(stump(4, x, y)), Codes{2});
  EXPECT_EQ(chosen(stump(4, x, y, {}, hr::Parts{.criterion = BySize{}})), (Codes{0, 1}));
}

TEST_F(CategorySplits, AllOf65535LevelsCanBeTold) {
  const Codes special = {0, 255, 256, 40000, 65534};
  std::vector<float> x, y;
  for (int row = 0; row < 3 * 65535; ++row) {
    x.push_back(static_cast<float>(row % 65535));
    y.push_back(std::ranges::count(special, row % 65535) > 0 ? 100 : 0);
  }
  const hr::Forest forest = stump(65535, x, y, {.base_score = {0}});
  EXPECT_EQ(chosen(forest), special);
  expect_predicts(forest, x, y);
  EXPECT_EQ(forest.categories[0].back(), "c65534");
}

TEST_F(CategorySplits, BadCodesAndListsAreRefused) {
  for (const float code : {-1.0F, 0.5F, 3.0F})
    EXPECT_REFUSED(stump(3, {0, code}, {0, 1}), "feature 0 in row 1", "0 to 2");
  EXPECT_REFUSED(stump(3, {0, infinite}, {0, 1}), "row 1", "infinite");
  EXPECT_REFUSED(stump(3, {0, 1}, {0, 1}, {.max_cat_threshold = 0}), "max_cat_threshold");
  const std::vector<float> two = {0, 1};
  hr::HistTrainer trainer{context(), hr::SquaredError{}};
  EXPECT_REFUSED(
      trainer.fit({.features = two, .labels = two, .feature_names = {"city"}, .categories = {{"Oslo", "Oslo"}}}, 1),
      "'city'", "'Oslo'");
  EXPECT_REFUSED(trainer.fit({.features = two, .labels = two, .categories = named({2, 2})}, 1), "2 lists");
  EXPECT_REFUSED(trainer.fit({.features = two, .labels = two, .categories = named({2})}, 1,
                             {.validation = {{"v", {.features = two, .labels = two, .categories = {{"c1", "c1"}}}}}}),
                 "'v'", "categories");
}

}  // namespace categories_test
