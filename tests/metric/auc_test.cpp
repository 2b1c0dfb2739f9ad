#include <cmath>
#include <map>
#include <numbers>

#include "support/queries.hpp"

namespace auc_test {

class Areas : public OrderMetrics {};

static_assert(hr::Metric<hr::Auc, Tested> && hr::Metric<hr::AucPr, Tested>);

constexpr QueryLayout binary{.grouped = false}, three_classes{.grouped = false, .outputs = 3},
    two_targets{.grouped = false, .outputs = 2, .targets = 2};

/// A query for each row, so that each has its own weight and is shuffled alone. Half of the scores are tied.
Queries random_rows(Index count, QueryLayout layout) {
  std::mt19937 random(3);
  Queries rows(count);
  for (Query& row : rows) {
    const unsigned classes = layout.outputs > layout.targets ? 3 : 2;
    for (Index i = 0; i < layout.targets; ++i) row.labels.push_back(static_cast<float>(random() % classes));
    for (Index i = 0; i < layout.outputs; ++i) {
      const float noise = random() % 2 == 0 ? 0 : static_cast<float>(random() % 1000) / 1000;
      row.scores.push_back(static_cast<float>(random() % 8) - 4 + row.labels[0] + noise);
    }
    row.weight = static_cast<float>(1 + random() % 100) / 9;
  }
  return rows;
}

struct Point {
  double score, positive, negative;
};

std::vector<Point> points_of(const Queries& rows, Index output) {
  std::vector<Point> points;
  for (const Query& row : rows) {
    const bool classes = row.scores.size() > row.labels.size();
    const double truth = classes ? static_cast<float>(row.labels[0] == static_cast<float>(output)) : row.labels[output];
    points.push_back({row.scores[output], row.weight * truth, row.weight * (1 - truth)});
  }
  return points;
}

double credit(double better, double worse) { return better > worse ? 1 : better == worse ? 0.5 : 0; }

double roc_by_pairs(const std::vector<Point>& points) {
  double right = 0, all = 0;
  for (const Point& a : points) {
    for (const Point& b : points) {
      right += a.positive * b.negative * credit(a.score, b.score);
      all += a.positive * b.negative;
    }
  }
  return right / all;
}

double positives_of(const std::vector<Point>& points) {
  return std::accumulate(points.begin(), points.end(), 0.0, [](double sum, Point p) { return sum + p.positive; });
}

/// By the midpoint rule, between each threshold and the next.
double pr_by_integration(const std::vector<Point>& points) {
  std::map<double, Point, std::greater<>> steps;
  for (const Point& point : points) {
    steps[point.score].positive += point.positive;
    steps[point.score].negative += point.negative;
  }
  constexpr int slices = 2000;
  double area = 0, found = 0, taken = 0;
  for (const auto& [score, step] : steps) {
    for (int slice = 0; slice < slices; ++slice) {
      const double part = (slice + 0.5) / slices;
      area +=
          step.positive / slices * (found + part * step.positive) / (taken + part * (step.positive + step.negative));
    }
    found += step.positive;
    taken += step.positive + step.negative;
  }
  return area / found;
}

TEST_F(Areas, MatchValuesWorkedByHand) {
  EXPECT_EQ(evaluate(hr::Auc{}, {{{1, 4, 3, 8}, {0, 0, 1, 1}}}, binary), 0.75);
  EXPECT_EQ(evaluate(hr::Auc{}, {{{0, -0.0F, 0}, {0, 1, 1}}}, binary), 0.5);
  EXPECT_EQ(evaluate(hr::Auc{}, {{{1}, {0}, 3}, {{2}, {1}, 5}, {{2}, {0}, 1}}, binary), 0.875);
  EXPECT_EQ(evaluate(hr::Auc{}, {{{1, 2}, {0.25, 0.75}}}, binary), 0.75);
  EXPECT_EQ(evaluate(hr::AucPr{}, {{{1, 2, 3}, {0, 1, 1}}}, binary), 1);
  EXPECT_EQ(evaluate(hr::AucPr{}, {{{7, 7, 7, 7}, {0, 1, 0, 0}}}, binary), 0.25);
  EXPECT_DOUBLE_EQ(evaluate(hr::AucPr{}, {{{2, 1}, {0, 1}}}, binary), 1 - std::numbers::ln2);
}

TEST_F(Areas, WeightsOfAnySizeCount) {
  for (const float unit : {0x1p-120F, 0x1p120F}) {
    EXPECT_EQ(evaluate(hr::Auc{}, {{{1}, {0}, 3 * unit}, {{2}, {1}, unit}, {{3}, {0}, unit}}, binary), 0.75);
  }
  EXPECT_EQ(evaluate(hr::Auc{}, {{{1}, {0}, 1e20F}, {{2}, {1}, 1e-20F}}, binary), 1);
}

TEST_F(Areas, OfOneOrSeveralTargetsMatchBruteForce) {
  const Queries one = random_rows(300, binary), two = random_rows(300, two_targets);
  EXPECT_NEAR(evaluate(hr::Auc{}, one, binary), roc_by_pairs(points_of(one, 0)), 1e-9);
  EXPECT_NEAR(evaluate(hr::AucPr{}, one, binary), pr_by_integration(points_of(one, 0)), 1e-8);
  EXPECT_NEAR(evaluate(hr::Auc{}, two, two_targets),
              (roc_by_pairs(points_of(two, 0)) + roc_by_pairs(points_of(two, 1))) / 2, 1e-9);
  EXPECT_NEAR(evaluate(hr::AucPr{}, two, two_targets),
              (pr_by_integration(points_of(two, 0)) + pr_by_integration(points_of(two, 1))) / 2, 1e-8);
}

TEST_F(Areas, OfClassesMatchBruteForce) {
  const Queries rows = random_rows(300, three_classes);
  double roc = 0, weight = 0, pr = 0;
  for (Index output = 0; output < 3; ++output) {
    const std::vector<Point> points = points_of(rows, output);
    roc += positives_of(points) * roc_by_pairs(points);
    weight += positives_of(points);
    pr += pr_by_integration(points);
  }
  EXPECT_NEAR(evaluate(hr::Auc{}, rows, three_classes), roc / weight, 1e-9);
  EXPECT_NEAR(evaluate(hr::AucPr{}, rows, three_classes), pr / 3, 1e-8);
}

TEST_F(Areas, AClassWithNoRowsIsLeftOut) {
  const Queries rows{{{9, 0, 1, 1, 0, 9}, {0, 2}}};
  EXPECT_EQ(evaluate(hr::Auc{}, rows, three_classes), 1);
  EXPECT_EQ(evaluate(hr::AucPr{}, rows, three_classes), 1);
}

TEST_F(Areas, OfGroupsMatchBruteForce) {
  EXPECT_DOUBLE_EQ(evaluate(hr::Auc{}, {{{3, 1, 2}, {7, 5, -1}}, {{1, 2}, {1, 0}}}), 2. / 3);
  const Queries queries = random_queries(2);
  double roc = 0, with_roc = 0, pr = 0, with_pr = 0;
  for (const Query& query : queries) {
    const auto size = static_cast<double>(query.size());
    std::vector<Point> points;
    double right = 0;
    for (Index i = 0; i < query.size(); ++i) {
      points.push_back({query.scores[i], query.labels[i], 1 - query.labels[i]});
      for (Index j = i + 1; j < query.size(); ++j) {
        const double earlier = credit(query.scores[i], query.scores[j]);
        right += query.labels[i] >= query.labels[j] ? earlier : 1 - earlier;
      }
    }
    if (size >= 3) {
      roc += right / (size * (size - 1) / 2);
      ++with_roc;
    }
    if (positives_of(points) > 0 && positives_of(points) < size) {
      pr += pr_by_integration(points);
      ++with_pr;
    }
  }
  EXPECT_NEAR(evaluate(hr::Auc{}, queries), roc / with_roc, 1e-14);
  EXPECT_NEAR(evaluate(hr::AucPr{}, queries), pr / with_pr, 1e-8);
}

TEST_F(Areas, HaveOneValue) {
  for (const char* name : {"auc", "aucpr"}) {
    EXPECT_EQ(named(name).name(), name);
    EXPECT_TRUE(named(name).higher_is_better());
    expect_one_value(named(name), random_rows(10'000, binary), binary);
    expect_one_value(named(name), random_rows(200, two_targets), two_targets);
    expect_one_value(named(name), random_rows(200, three_classes), three_classes, {{NAN, 0, 1}, {9}, 0});
    expect_one_value(named(name), random_queries(2));
  }
}

TEST_F(Areas, RefuseWhatTheyCannotScore) {
  for (const char* name : {"auc", "aucpr"}) {
    const Metric metric = named(name);
    expect_refused_on_all(metric, {{{1, 2}, {1, 1}}, {{3}, {0}, 0}}, binary, "only one class");
    expect_refused_on_all(metric, {{{1, 2}, {1, 1}}}, {}, "no group of positive weight");
    expect_refused_on_all(metric, {{{1, 2}, {0, 2}}}, binary, "from 0 to 1");
    EXPECT_REFUSED(evaluate(metric, {{{1, 2, 3, 4}, {0, 0, 1, 0}}}, two_targets), name, "one class for target 1");
    EXPECT_REFUSED(evaluate(metric, {{{1, 2, 3}, {1}}}, three_classes), "only one class");
    EXPECT_REFUSED(evaluate(metric, {{{1, 2, 3}, {3}}}, three_classes), "from 0 to 2");
    EXPECT_REFUSED(evaluate(metric, {{{1, 2, 3}, {1}}}, {.outputs = 3}), "each group", "3 outputs");
    EXPECT_REFUSED(evaluate(metric, {{{1, 2, 3}, {1, 0}}}, {false, 3, 2}), "3 outputs for 2 targets");
    EXPECT_REFUSED(evaluate(metric, {{{1, NAN}, {0, 1}}}, binary), "row 1", "NaN");
  }
  EXPECT_REFUSED(evaluate(hr::AucPr{}, random_queries(3)), "from 0 to 1");
}

}  // namespace auc_test
